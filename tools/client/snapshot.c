// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "snapshot.h"

#include <stdlib.h>

#include "node_record.h"
#include "protocol.h"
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

static int by_guid(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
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
	s->chosen = selection_match(selection, &s->fabric, fault);
	s->misnamed = !s->chosen;
	for_each_node(node, &s->fabric)
		if (s->chosen && s->chosen[node->index])
			*APPEND(s->nodes, s->n_nodes) = node;
	SORT(s->nodes, s->n_nodes, by_name);
	return s->chosen;
}

static void read_limits(struct snapshot *s)
{
	const json_t *limits = json_object_get(
		json_object_get(s->status, "settings"), "diagnose");

	for (int i = 0; i < N_TOLERANCES; i++) {
		double limit = get_real(limits, tolerances[i].name);

		s->limit[i] = limit > 0 ? limit : tolerances[i].standard;
	}
}

bool snapshot_load(struct snapshot *s, struct client *client,
		   const struct query *query)
{
	struct node_reader reader = { .fabric = &s->fabric };
	struct selection selection;
	bool ok;

	*s = (struct snapshot){ .status = client_status(client) };
	if (!s->status)
		return false;
	s->now = get_ms(s->status, "time");
	s->fabric.without_counters = !strcmp(query->counters, "none");
	read_limits(s);
	s->misnamed = !selection_parse(&selection, query->nodes, query->n_nodes,
				       &client->fault);
	ok = !s->misnamed && fetch_named(&reader, client, query, &selection) &&
	     choose(s, &selection, &client->fault) &&
	     fetch_peers(&reader, client, query, s->chosen);
	selection_free(&selection);
	node_reader_free(&reader);

	/* The peers have moved the chosen nodes to other indexes. */
	free(s->chosen);
	s->chosen = NEW_ARRAY(bool, s->fabric.count);
	for (size_t i = 0; i < s->n_nodes; i++)
		s->chosen[s->nodes[i]->index] = true;
	return ok;
}

void snapshot_free(struct snapshot *s)
{
	json_decref(s->status);
	fabric_free(&s->fabric);
	free(s->chosen);
	free(s->nodes);
	*s = (struct snapshot){ 0 };
}
