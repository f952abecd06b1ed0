// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "route_walk.h"

struct route_walk walk_create(const struct switch_graph *graph,
			      exit_fn *take_exit, void *context)
{
	return (struct route_walk){
		.graph = graph,
		.take_exit = take_exit,
		.context = context,
		.hops = NEW_ARRAY(struct hop, graph->n_switches),
		.path = NEW_ARRAY(uint32_t, graph->n_switches),
		.order = NEW_ARRAY(uint32_t, graph->n_switches),
	};
}

void walk_free(struct route_walk *w)
{
	free(w->hops);
	free(w->path);
	free(w->order);
}

enum fate walk_from(struct route_walk *w, uint32_t start, int32_t senders)
{
	uint32_t at = start;
	enum fate fate;

	/* It stops where the tables end, or at a switch that has been passed before. */
	for (w->length = 0; w->hops[at].round != w->round;) {
		struct hop *hop = &w->hops[at];

		*hop = (struct hop){ .round = w->round };
		w->path[w->length++] = at;
		hop->fate = w->take_exit(w->context, at, &hop->exit);
		hop->is_last = hop->fate == ARRIVES;
		if (hop->fate == ON_THE_WAY)
			at = w->graph->outlets[hop->exit].to;
	}
	fate = w->hops[at].fate == ON_THE_WAY ? LOOPS : w->hops[at].fate;
	for (uint32_t i = w->length; i--;) {
		struct hop *hop = &w->hops[w->path[i]];

		hop->fate = fate;
		if (fate == ARRIVES && !hop->is_last)
			w->order[w->n_ordered++] = w->path[i];
	}
	w->hops[start].senders += senders;
	return fate;
}

const struct hop *walk_next_hop(struct route_walk *w)
{
	const struct hop *hop;

	if (!w->n_ordered)
		return NULL;
	hop = &w->hops[w->order[--w->n_ordered]];
	w->hops[w->graph->outlets[hop->exit].to].senders += hop->senders;
	return hop;
}
