/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Follows the forwarding tables to one receiver after another. All packets for a
 * receiver leave a switch by the same port, so each switch is looked at once for it.
 */
#ifndef IBWATCH_ROUTE_WALK_H
#define IBWATCH_ROUTE_WALK_H

#include "switch_graph.h"

enum fate { ON_THE_WAY, ARRIVES, IS_UNKNOWN, FAILS, LOOPS };

/* A switch, and what becomes of its packets for the receiver in hand. */
struct hop {
	uint32_t round; /* the receiver for which the members below hold */
	uint32_t exit; /* an outlet */
	int32_t senders; /* whose packets pass it */
	enum fate fate;
	bool is_last; /* the receiver is on this switch */
};

/* Looks the receiver up at a switch. ON_THE_WAY means that *exit is a trunk. */
typedef enum fate exit_fn(void *context, uint32_t at, uint32_t *exit);

struct route_walk {
	const struct switch_graph *graph;
	exit_fn *take_exit;
	void *context;
	struct hop *hops; /* by switch */
	uint32_t round;
	uint32_t *path,
		length; /* the switches that the last walk_from() came to first */
	uint32_t *order,
		n_ordered; /* those that arrive by a trunk, each after its next hop */
};

struct route_walk walk_create(const struct switch_graph *graph,
			      exit_fn *take_exit, void *context);
void walk_free(struct route_walk *w);

static inline void walk_to_next_receiver(struct route_walk *w)
{
	w->round++;
}

/* Follows the route of so many senders on a switch. The number may be negative. */
enum fate walk_from(struct route_walk *w, uint32_t at, int32_t senders);
/*
 * After all senders, gives each hop over a trunk with all the senders that take it,
 * the farthest first. Then it returns NULL.
 */
const struct hop *walk_next_hop(struct route_walk *w);

#endif
