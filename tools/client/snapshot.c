// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "snapshot.h"

#include <stdlib.h>

#include "node_record.h"
#include "protocol.h"
#include "tools/names/hosts.h"
#include "tools/names/order.h"
#include "tools/names/selection.h"

static json_t *nodes_request(const struct query *query)
{
	return json_pack("{ss ss sb}", "op", "nodes", "counters",
			 query->counters, "raw", query->raw);
}

static bool take_node(const char *line, void *reader)
{
	return node_record_read(reader, line);
}

static bool fetch(struct node_reader *reader, struct client *client,
		  json_t *request)
{
	bool ok = client_ask(client, request, take_node, reader);

	node_reader_connect(reader);
	return ok;
}

static bool fetch_named(struct node_reader *reader, struct client *client,
			const struct query *query,
			const struct selection *selection)
{
	json_t *request = nodes_request(query);

	selection_filter(selection, request);
	/* Without a filter, `only` would hide nodes that the user has named. */
	if (query->only &&
	    (!query->n_nodes || json_object_get(request, "names")))
		json_object_set_new(request, "only", json_string(query->only));
	return fetch(reader, client, request);
}

/* Fetches the peers of the chosen nodes that the first answer did not bring. */
static bool fetch_peers(struct node_reader *reader, struct client *client,
			const struct query *query, const bool *chosen)
{
	uint64_t *guids = NULL;
	size_t n = 0, i = 0;
	bool ok = true;

	for (size_t e = 0; e < reader->n_ends; e++) {
		const struct port *port = reader->ends[e].port;

		if (chosen[port->node->index] &&
		    !(port->peer && port->peer->listed))
			*APPEND(guids, n) = reader->ends[e].guid;
	}
	SORT(guids, n, by_guid);
	while (ok && i < n) {
		json_t *request = nodes_request(query), *list = json_array();

		for (; i < n && json_array_size(list) < FILTER_GUIDS_LIMIT; i++)
			if (!i || guids[i] != guids[i - 1])
				json_array_append_new(list,
						      guid_json(guids[i]));
		json_object_set_new(request, "guids", list);
		ok = fetch(reader, client, request);
	}
	free(guids);
	return ok;
}

static int by_name(const void *a, const void *b)
{
	return node_order(*(struct node *const *)a, *(struct node *const *)b);
}

static bool choose(struct snapshot *s, const struct selection *selection,
		   struct fault *fault)
{
	struct name_index index = { &s->fabric };
	size_t n = 0;

	free(s->chosen);
	free(s->nodes);
	free(s->hosts);
	s->chosen = NEW_ARRAY(bool, s->fabric.count);
	s->nodes = NEW_ARRAY(struct node *, s->fabric.count);
	s->hosts = group_hosts(&s->fabric);
	if (selection->n_words)
		index_names(&index, &s->fabric);
	s->misnamed = !selection_match(selection, &index, s->chosen, fault);
	name_index_free(&index);

	for_each_node(node, &s->fabric)
		s->nodes[n++] = node;
	SORT(s->nodes, n, by_name);
	find_namesakes(s->nodes, n);
	s->n_nodes = 0;
	for (size_t i = 0; i < n; i++)
		if (s->chosen[s->nodes[i]->index])
			s->nodes[s->n_nodes++] = s->nodes[i];
	return !s->misnamed;
}

bool snapshot_choose(struct snapshot *s, char *const *words, size_t n,
		     struct fault *fault)
{
	struct selection selection;

	return selection_parse(&selection, words, n, fault) &&
	       choose(s, &selection, fault);
}

void snapshot_choose_all(struct snapshot *s)
{
	choose(s, &(struct selection){ 0 }, NULL);
}

static bool load_table(struct snapshot *s, struct node_reader *reader,
		       struct client *client, const struct query *query,
		       const struct selection *selection)
{
	size_t before;

	if (!fetch_named(reader, client, query, selection))
		return false;
	/* The collector's filter knows only exact names. */
	if (!choose(s, selection, &client->fault) &&
	    !(fetch(reader, client, nodes_request(query)) &&
	      choose(s, selection, &client->fault)))
		return false;
	before = s->fabric.count;
	return fetch_peers(reader, client, query, s->chosen) &&
	       (s->fabric.count == before ||
		choose(s, selection, &client->fault));
}

static bool load_status(struct snapshot *s, struct client *client,
			const struct query *query)
{
	*s = (struct snapshot){ .status = client_status(client) };
	s->now = s->status ? s->status->time : 0;
	s->fabric.without_counters = !strcmp(query->counters, "none");
	return s->status;
}

bool snapshot_load_part(struct snapshot *s, struct client *client,
			const struct query *query)
{
	struct node_reader reader = { .fabric = &s->fabric };
	bool ok = load_status(s, client, query) &&
		  fetch(&reader, client, nodes_request(query));

	node_reader_free(&reader);
	return ok;
}

bool snapshot_load(struct snapshot *s, struct client *client,
		   const struct query *query)
{
	struct node_reader reader = { .fabric = &s->fabric };
	struct selection selection;
	bool ok;

	if (!load_status(s, client, query))
		return false;
	s->misnamed = !selection_parse(&selection, query->nodes, query->n_nodes,
				       &client->fault);
	ok = !s->misnamed && load_table(s, &reader, client, query, &selection);
	node_reader_free(&reader);
	return ok;
}

void snapshot_free(struct snapshot *s)
{
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (s->sources[i] != s->status)
			status_free(s->sources[i]);
	status_free(s->status);
	texts_free(&s->troubles);
	fabric_free(&s->fabric);
	free(s->chosen);
	free(s->nodes);
	free(s->hosts);
	*s = (struct snapshot){ 0 };
}
