/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Counts the routes among a set of hosts that cross each cable. A pair is a
 * sender and a receiver, on two hosts. All packets for a receiver leave a switch
 * by the same port, so each switch is looked at once for each receiver.
 */
#ifndef IBWATCH_FLOWS_H
#define IBWATCH_FLOWS_H

#include "tools/model/routing.h"
#include "tools/client/snapshot.h"

struct flows;

struct flows *flows_create(const struct snapshot *snapshot,
			   const struct inventory *inv);
void flows_destroy(struct flows *f);
/* Starts anew for some hosts. `chosen` is by a node's index. */
void flows_choose(struct flows *f, const bool *chosen);

/*
 * Adds the routes of one time. `after` is those that were added last, or NULL.
 * Returns whether both are known, and any pair's route differs between them.
 */
bool flows_add(struct flows *f, const struct routing *routing,
	       const struct routing *after);

/* Ends the adding. */
void flows_finish(struct flows *f);

struct crossing {
	uint32_t pairs; /* the most at any of those times */
	bool is_possible; /* on a shortest path of a pair whose route is not known */
};

/* One for each port of a switch, about its cable; NULL for another node. */
const struct crossing *flows_at(const struct flows *f, size_t node_index);
/* The most in all. */
uint64_t flows_pairs(const struct flows *f);
bool flows_are_known(const struct flows *f);
/* False if a route ended in a loop or a dead end at any of those times. */
bool flows_all_arrive(const struct flows *f);
const char *flows_unit(const struct flows *f);

#endif
