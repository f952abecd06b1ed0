// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "suspects.h"

#include <inttypes.h>
#include <stdlib.h>

#include "command.h"

static void set_end(struct end *end, struct end from)
{
	free((char *)end->name);
	*end = from;
	end->name = from.name ? must(strdup(from.name)) : NULL;
}

static void add_port(struct suspects *all, const struct port *port,
		     bool is_peer)
{
	const struct meter *m = port->meter;
	struct suspect *s;

	if (!m->baseline && !counters_nonzero(m->total, ERROR_COUNTERS))
		return;
	s = APPEND(all->list, all->count);
	*s = (struct suspect){ .is_peer = is_peer,
			       .state = state_names[port->state],
			       .last_error = port->error_time,
			       .flags = m->total_flags };
	set_end(&s->port, port_end(port));
	set_end(&s->peer, port_end(port->peer));
	for_each_counter(c, ERROR_COUNTERS) {
		s->total[c] = m->total[c];
		s->baseline[c] = m->baseline ? m->baseline[c] : 0;
	}
}

struct suspects suspects_of_run(struct call *call)
{
	const struct query query = { call->operands, call->n_operands,
				     .only = call->n_operands ? NULL : "errors",
				     .counters = "errors" };
	const struct snapshot *snapshot = need_snapshot(call, &query);
	struct suspects all = { 0 };

	for_each_chosen_port(port, snapshot) {
		add_port(&all, port, false);
		if (port_is_cabled(port) &&
		    !snapshot->chosen[port->peer->node->index])
			add_port(&all, port->peer, true);
	}
	return all;
}

/* A port and then its peer, with its place in the list counted from 1. */
struct listed {
	struct place ends;
	size_t number;
};

struct gathering {
	const struct call *call;
	struct suspects all;
	struct hash_table listed;
};

static void gather(const struct event *event, void *context)
{
	struct gathering *g = context;
	struct suspect *s;
	struct listed *listed;

	if (event->type != EVENT_ERRORS ||
	    !(end_is_chosen(g->call, event->port) ||
	      end_is_chosen(g->call, event->peer)))
		return;
	listed = item_at(&g->listed,
			 (struct place){ { event->port.guid, event->peer.guid },
					 { event->port.num, event->peer.num } },
			 sizeof(*listed));
	if (!listed->number) {
		PUSH(&g->all)->is_peer = !end_is_chosen(g->call, event->port);
		listed->number = g->all.count;
	}
	s = &g->all.list[listed->number - 1];
	if (event->time >= s->last_error) {
		set_end(&s->port, event->port);
		set_end(&s->peer, event->peer);
		s->last_error = event->time;
	}
	s->flags |= event->flags & ~BIT(FLAG_LINK_DOWN);
	for_each_counter(c, ERROR_COUNTERS)
		s->total[c] += event->amount[c];
}

static void add_present(struct suspect *s, const struct fabric *fabric)
{
	struct node *node = fabric_find(fabric, s->port.guid);
	const struct node *peer = fabric_find(fabric, s->peer.guid);
	const struct port *port = node_port(node, s->port.num);

	s->port.has_namesake = node && node->has_namesake;
	s->peer.has_namesake = peer && peer->has_namesake;
	if (port && port->peer && port->peer->node == peer &&
	    port->peer->num == s->peer.num)
		s->state = state_names[port->state];
}

/* Baselines are in no window, but what they hide is worth a hint. */
static void add_baselines(struct suspects *all, const struct snapshot *snapshot)
{
	for_each_chosen_port(port, snapshot) {
		for (int far = 0; far < 1 + port_is_cabled(port); far++) {
			const struct port *end = far ? port->peer : port;

			if (!end->meter->baseline ||
			    (far && snapshot->chosen[end->node->index]))
				continue;
			add_port(all, end, false);
			memset(all->list[all->count - 1].total, 0,
			       sizeof(all->list->total));
		}
	}
}

struct suspects suspects_of_window(struct call *call)
{
	struct gathering g = { call, .listed = { PLACE_KEY_SIZE } };
	bool whole = read_history(call, gather, &g, false);

	g.all.damaged = !whole;
	for (size_t i = 0; i < g.all.count; i++)
		add_present(&g.all.list[i], &call->snapshot.fabric);
	add_baselines(&g.all, &call->snapshot);
	items_free(&g.listed);
	return g.all;
}

void suspects_free(struct suspects *all)
{
	for (size_t i = 0; i < all->count; i++) {
		free((char *)all->list[i].port.name);
		free((char *)all->list[i].peer.name);
	}
	free(all->list);
}
