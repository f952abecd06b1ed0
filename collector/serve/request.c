// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "request.h"

#include <stdio.h>
#include <stdlib.h>

#include "event.h"
#include "text.h"

/* A member that is a string; NULL if it is something else. */
static const char *word(struct request *r, const char *key,
			const char *otherwise)
{
	return seek_member(&r->json, key) ? take_string(&r->json) : otherwise;
}

static bool is_true(struct request *r, const char *key)
{
	return seek_member(&r->json, key) && peek_value(&r->json) == 't';
}

/* Passes each string of a member, which must be a list of them, to `add`. */
static bool read_list(struct request *r, const char *key,
		      bool (*add)(struct request *, const char *))
{
	if (!seek_member(&r->json, key))
		return true;
	if (peek_value(&r->json) != '[')
		return false;
	for_each_element(&r->json) {
		const char *text = take_string(&r->json);

		if (!text || !add(r, text))
			return false;
	}
	return true;
}

/* A type that we do not know may be one of a later release. */
static bool add_type(struct request *r, const char *name)
{
	int type = find_word(event_names, N_SUBSCRIBABLE, name);

	r->types |= type < 0 ? 0 : BIT(type);
	return true;
}

static bool add_name(struct request *r, const char *glob)
{
	if (r->n_names == FILTER_NAMES_LIMIT || strlen(glob) > NAME_LIMIT)
		return false;
	r->names[r->n_names++] = glob;
	return true;
}

static bool add_guid(struct request *r, const char *text)
{
	return r->n_guids < FILTER_GUIDS_LIMIT &&
	       guid_parse(text, &r->guids[r->n_guids++]);
}

static bool read_lids(struct request *r)
{
	if (!seek_member(&r->json, "lids"))
		return true;
	if (peek_value(&r->json) != '[')
		return false;
	for_each_element(&r->json)
		if (r->n_lids == FILTER_NAMES_LIMIT ||
		    !take_whole_number(&r->json, &r->lids[r->n_lids++]))
			return false;
	return true;
}

static const char *parse_subscribe(struct request *r)
{
	r->types = seek_member(&r->json, "types") ? 0 : NUMBERED_EVENTS;
	if (!read_list(r, "types", add_type))
		return "types must be a list of event types";
	r->replay = seek_member(&r->json, "since");
	if (r->replay && !take_whole_number(&r->json, &r->since))
		return "since must be a whole number";
	r->run = word(r, "run", NULL);
	if (!r->run && seek_member(&r->json, "run"))
		return "run must be a string";
	return NULL;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool is_listed(const struct port *port)
{
	return port->listed;
}

static bool has_errors(const struct port *port)
{
	return port->error_time || port->meter->baseline;
}

static bool is_down(const struct port *port)
{
	return port->state == LINK_DOWN;
}

static bool is_degraded(const struct port *port)
{
	return port->state == LINK_UP && port->rate_check.reason;
}

static bool is_unread(const struct port *port)
{
	return port_is_missed(port);
}

static const char *parse_filters(struct request *r)
{
	static const char *const filters[] = { "any", "errors", "down",
					       "degraded", "unread" };
	static bool (*const tests[])(const struct port *) = {
		is_listed, has_errors, is_down, is_degraded, is_unread,
	};
	static const char *const sets[] = { "none", "errors", "all" };
	static const counter_set counter_sets[] = {
		0, ERROR_COUNTERS | COUNTER(XMIT_WAIT), ALL_COUNTERS
	};
	int only = FIND_WORD(filters, word(r, "only", "any"));
	int set = FIND_WORD(sets, word(r, "counters", "all"));

	if (!read_list(r, "names", add_name))
		return "names must be a list of at most 256 globs";
	if (!read_list(r, "guids", add_guid))
		return "guids must be a list of at most 2048 strings like 0x1f";
	if (!read_lids(r))
		return "lids must be a list of at most 256 whole numbers";
	if (only < 0)
		return "only must be any, errors, down, degraded or unread";
	if (set < 0)
		return "counters must be none, errors or all";
	qsort(r->guids, r->n_guids, sizeof(*r->guids), by_value);
	r->all_nodes = !seek_member(&r->json, "names") &&
		       !seek_member(&r->json, "guids") &&
		       !seek_member(&r->json, "lids");
	r->only_some_ports = only;
	r->options = (struct record_options){ r->id, tests[only],
					      counter_sets[set],
					      is_true(r, "raw"),
					      is_true(r, "only_counters") };
	return NULL;
}

static bool copy_id(struct request *r)
{
	const char *id;
	size_t len;

	if (!seek_member(&r->json, "id"))
		return true;
	id = r->json.at;
	skip_value(&r->json);
	len = (size_t)(r->json.at - id);
	if (len >= sizeof(r->id))
		return false;
	*(char *)mempcpy(r->id, id, len) = '\0';
	text_clean(r->id);
	return true;
}

static const char *parse(struct request *r, const char *text, size_t len)
{
	static const char *const ops[N_OPS] = { "subscribe", "status", "ports",
						"nodes", "routes" };
	bool is_object;
	int op;

	json_reader_start(&r->json, text);
	if (r->json.failed)
		return "out of memory";
	is_object = peek_value(&r->json) == '{';
	skip_value(&r->json);
	if (!is_object || !json_reader_done(&r->json) || strlen(text) != len)
		return "the request is not a JSON object, at most 16 deep";
	if (!copy_id(r))
		return "the id is longer than 128 bytes";
	op = FIND_WORD(ops, word(r, "op", NULL));
	if (op < 0)
		return "op must be subscribe, status, ports, nodes or routes";
	r->op = (enum op)op;
	if (op == STATUS)
		return NULL;
	return op == SUBSCRIBE ? parse_subscribe(r) : parse_filters(r);
}

const char *request_parse(struct request *r, const char *line, size_t len)
{
	struct buf text = { 0 };
	const char *fault;

	*r = (struct request){ .id = "null" };
	if (len > REQUEST_LIMIT)
		return "the request is longer than 65536 bytes";
	buf_add(&text, line, len);
	fault = text.failed ? "out of memory" : parse(r, buf_text(&text), len);
	buf_free(&text);
	return fault;
}

void request_free(struct request *r)
{
	json_reader_free(&r->json);
}

static bool lists_guid(const struct request *r, uint64_t guid)
{
	return bsearch(&guid, r->guids, r->n_guids, sizeof(guid), by_value);
}

static bool has_lid(const struct node *node, uint64_t lid)
{
	for (unsigned int i = 0; node->present && i < node_ports(node); i++)
		if (node->ports[i].info.lid == lid)
			return true;
	return false;
}

bool request_selects(const struct request *r, const struct node *node)
{
	if (r->all_nodes || lists_guid(r, node->info.guid))
		return true;
	/* A host's ports have GUIDs of their own, which people know them by. */
	if (r->n_guids && node->info.kind != SWITCH)
		for (unsigned int i = 0; i < node_ports(node); i++)
			if (lists_guid(r, node->ports[i].info.guid))
				return true;
	for (size_t i = 0; i < r->n_lids; i++)
		if (has_lid(node, r->lids[i]))
			return true;
	for (size_t i = 0; i < r->n_names; i++)
		if (name_matches(r->names[i], node->name))
			return true;
	return false;
}
