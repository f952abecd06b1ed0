// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "suspects.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/history/window.h"
#include "tools/names/selection.h"

struct suspects suspects_of_run(struct call *call, bool baselines)
{
	const struct query query = { call->operands, call->n_operands,
				     .only = "errors", .counters = "errors" };
	const struct snapshot *snapshot = need_snapshot(call, &query);
	struct suspects all = { 0 };

	for_each_chosen_port(port, snapshot) {
		struct suspect s = { .state = state_names[port->state],
				     .last_error = port->error_time,
				     .flags = port->meter->total_flags };
		uint64_t any = 0;

		for_each_counter(c, ERROR_COUNTERS) {
			s.total[c] = port->meter->total[c];
			s.baseline[c] = baselines && port->meter->baseline ?
						port->meter->baseline[c] :
						0;
			any |= s.total[c] | s.baseline[c];
		}
		if (!any)
			continue;
		s.port = port_json(port);
		s.peer = port_json(port->peer);
		*APPEND(all.list, all.count) = s;
	}
	return all;
}

struct gathering {
	struct suspects all;
	json_t *places; /* in the list, by both ends, counted from 1 */
};

static void gather(const struct event *event, void *context)
{
	struct gathering *g = context;
	struct suspect *s;
	char key[96];

	if (event->type != EVENT_ERRORS)
		return;
	sprintf(key, "%" PRIx64 " %u %" PRIx64 " %u", event->port.guid,
		event->port.num, event->peer.guid, event->peer.num);
	if (!get_count(g->places, key)) {
		APPEND(g->all.list, g->all.count);
		json_object_set_new(g->places, key,
				    json_integer((json_int_t)g->all.count));
	}
	s = &g->all.list[get_count(g->places, key) - 1];
	if (event->time >= s->last_error) {
		json_decref(s->port);
		json_decref(s->peer);
		s->port = end_json(event->port);
		s->peer = end_json(event->peer);
		s->last_error = event->time;
	}
	s->flags |= event->flags & ~BIT(FLAG_LINK_DOWN);
	for_each_counter(c, ERROR_COUNTERS)
		s->total[c] += event->amount[c];
}

/* Without the socket, the history's own names are all that NODE can match. */
static void choose_from_history(struct call *call, const struct suspects *all)
{
	struct fabric *fabric = &call->snapshot.fabric;
	json_t *seen = json_object();
	struct selection selection;
	struct fault fault;

	snapshot_free(&call->snapshot);
	for (size_t i = all->count; i--;) {
		const json_t *end = all->list[i].port;
		const struct node_info info = { get_guid(end, "guid"),
						.kind = HOST };
		struct node *node;

		if (json_object_get(seen, get_text(end, "guid")))
			continue;
		json_object_set_new(seen, get_text(end, "guid"), json_true());
		node = must(fabric_add(fabric, &info));
		node->name = must(strdup(get_text(end, "name")));
	}
	json_decref(seen);
	fabric_sort(fabric);
	if (!selection_parse(&selection, call->operands, call->n_operands,
			     &fault) ||
	    !(call->snapshot.chosen =
		      selection_match(&selection, fabric, &fault)))
		die("%s among those with errors in the history", fault.text);
	selection_free(&selection);
}

static void keep_chosen(struct suspects *all, const struct call *call)
{
	size_t kept = 0;

	for (size_t i = 0; i < all->count; i++) {
		struct suspect *s = &all->list[i];
		struct node *node = fabric_find(&call->snapshot.fabric,
						get_guid(s->port, "guid"));
		const struct port *port = node_port(
			node, (unsigned int)get_count(s->port, "num"));

		if (port && port->peer &&
		    port->peer->node->info.guid == get_guid(s->peer, "guid") &&
		    port->peer->num == get_count(s->peer, "num"))
			s->state = state_names[port->state];
		if (!call->n_operands ||
		    (node && call->snapshot.chosen[node->index])) {
			all->list[kept++] = *s;
		} else {
			json_decref(s->port);
			json_decref(s->peer);
		}
	}
	all->count = kept;
}

struct suspects suspects_of_window(struct call *call)
{
	const struct query query = { call->operands, call->n_operands,
				     .counters = "none" };
	struct gathering g = { .places = json_object() };
	struct window window = { option(call, "db"), .take = gather,
				 .context = &g };
	const char *since = option(call, "since");
	json_t *caveats = json_array();

	if (!window.db || option(call, "from") || try_client(call)) {
		window.status = need_snapshot(call, &query)->status;
		window.client = &call->client;
	}
	if ((since &&
	     !window_parse(since,
			   window.status ? call->snapshot.now : unix_ms(),
			   &window.since, &window.fault)) ||
	    !window_read(&window))
		die("%s", window.fault.text);
	if (!window.status)
		choose_from_history(call, &g.all);
	keep_chosen(&g.all, call);
	window_caveats(&window, caveats);
	for (size_t i = 0; i < json_array_size(caveats); i++)
		note("%s", json_string_value(json_array_get(caveats, i)));
	json_decref(caveats);
	json_decref(g.places);
	return g.all;
}

void suspects_free(struct suspects *all)
{
	for (size_t i = 0; i < all->count; i++) {
		json_decref(all->list[i].port);
		json_decref(all->list[i].peer);
	}
	free(all->list);
}
