// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "request.h"

#include <stdio.h>
#include <stdlib.h>

#include "scan.h"
#include "text.h"

struct parser {
	struct request *request;
	const char *object;
	char *pool;
};

/* A member that is a string; NULL if it is something else. */
static const char *word(struct parser *p, const char *key,
			const char *otherwise)
{
	const char *value = scan_member(p->object, key);

	return value ? scan_string(value, &p->pool) : otherwise;
}

/* Passes each string of a member, which must be a list of them, to `add`. */
static bool read_list(struct parser *p, const char *key,
		      bool (*add)(struct request *, const char *))
{
	const char *list = scan_member(p->object, key);

	if (list && *list != '[')
		return false;
	for (const char *at = scan_first(list); at; at = scan_next(at)) {
		const char *text = scan_string(at, &p->pool);

		if (!text || !add(p->request, text))
			return false;
	}
	return true;
}

/* A type that we do not know may be one of a later release. */
static bool add_type(struct request *r, const char *name)
{
	int type = FIND_WORD(event_names, name);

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

static const char *parse_subscribe(struct parser *p, struct request *r)
{
	const char *since = scan_member(p->object, "since");

	r->types = scan_member(p->object, "types") ? 0 : KEPT_EVENTS;
	if (!read_list(p, "types", add_type))
		return "types must be a list of event types";
	r->replay = since;
	if (since && !scan_whole_number(since, &r->since))
		return "since must be a whole number";
	r->run = word(p, "run", NULL);
	if (!r->run && scan_member(p->object, "run"))
		return "run must be a string";
	return NULL;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static const char *parse_listing(struct parser *p, struct request *r)
{
	static const char *const filters[] = { "any", "errors", "down",
					       "degraded", "unread" };
	static const char *const sets[] = { "none", "errors", "all" };
	static const uint32_t counter_sets[] = { 0, ERROR_BANK_COUNTERS,
						 ALL_COUNTERS };
	int only = FIND_WORD(filters, word(p, "only", "any"));
	int set = FIND_WORD(sets, word(p, "counters", "all"));
	const char *raw = scan_member(p->object, "raw");

	if (!read_list(p, "names", add_name))
		return "names must be a list of at most 256 globs";
	if (!read_list(p, "guids", add_guid))
		return "guids must be a list of at most 2048 strings like 0x1f";
	if (only < 0)
		return "only must be any, errors, down, degraded or unread";
	if (set < 0)
		return "counters must be none, errors or all";
	qsort(r->guids, r->n_guids, sizeof(*r->guids), by_value);
	r->all_nodes = !scan_member(p->object, "names") &&
		       !scan_member(p->object, "guids");
	r->only = (enum only)only;
	r->counters = counter_sets[set];
	r->raw = raw && *raw == 't';
	return NULL;
}

const char *request_parse(struct request *r, const char *line, size_t len)
{
	static const char *const ops[N_OPS] = { "subscribe", "status", "ports",
						"nodes" };
	struct parser p = { .request = r };
	const char *id;
	int op;

	*r = (struct request){ .id = "null" };
	if (len > REQUEST_LIMIT)
		return "the request is longer than 65536 bytes";
	/* No string is longer decoded, and none is decoded twice. */
	r->text = calloc(2, len + 1);
	if (!r->text)
		return "out of memory";
	p.pool = r->text + len + 1;
	p.object = scan_object(memcpy(r->text, line, len));
	if (!p.object || strlen(r->text) != len)
		return "the request is not a JSON object, at most 16 deep";
	id = scan_member(p.object, "id");
	if (id && scan_length(id) >= sizeof(r->id))
		return "the id is longer than 128 bytes";
	if (id)
		snprintf(r->id, scan_length(id) + 1, "%s", id);
	text_clean(r->id);
	op = FIND_WORD(ops, word(&p, "op", NULL));
	if (op < 0)
		return "op must be subscribe, status, ports or nodes";
	r->op = (enum op)op;
	if (op == STATUS)
		return NULL;
	return op == SUBSCRIBE ? parse_subscribe(&p, r) : parse_listing(&p, r);
}

void request_free(struct request *r)
{
	free(r->text);
	r->text = NULL;
}

static bool lists_guid(const struct request *r, uint64_t guid)
{
	return bsearch(&guid, r->guids, r->n_guids, sizeof(guid), by_value);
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
	for (size_t i = 0; i < r->n_names; i++)
		if (name_matches(r->names[i], node->name))
			return true;
	return false;
}
