/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Counts the routes among a set of hosts that cross each cable. A pair is a
 * sender and a receiver, on two hosts. All packets for a receiver leave a switch
 * by the same port, so each switch is looked at once for each receiver.
 */
#ifndef IBWATCH_FLOWS_H
#define IBWATCH_FLOWS_H

#include "tools/history/routing.h"

struct flows;

/* `chosen` is by a node's index, or NULL for all adapters that are up. */
struct flows *flows_create(const struct fabric *fabric,
			   const struct inventory *inv, const bool *chosen);
void flows_destroy(struct flows *f);
/* Starts anew for other hosts of the same fabric. */
void flows_choose(struct flows *f, const bool *chosen);

/*
 * Adds the routes of one time. `after` is those that were added last, or NULL.
 * Returns whether both are known, and any pair's route differs between them.
 */
bool flows_add(struct flows *f, const struct routing *routing,
	       const struct routing *after);

/*
 * The flows among all adapters that are up. It takes over the last such, or NULL,
 * and counts anew only if the cabling or the tables have changed.
 */
struct flows *flows_of_all(struct flows *last, const struct fabric *fabric,
			   const struct inventory *inv,
			   const struct shared_routing *routing);

/* The most at any of those times: in all, and across the cable at a port. */
uint64_t flows_pairs(const struct flows *f);
uint64_t flows_across(const struct flows *f, const struct port *port);
/* Whether that cable is on a shortest path of a pair whose route is not known. */
bool flows_may_cross(struct flows *f, const struct port *port);
/* Whether either is so at a switch's port, without a look at the port itself. */
bool flows_touch(struct flows *f, const struct node *node, unsigned int num);
bool flows_are_known(const struct flows *f);
/* False if a route ended in a loop or a dead end at any of those times. */
bool flows_all_arrive(const struct flows *f);
/* "host pairs", or where hosts have several ports, "pairs of host ports". */
const char *flows_unit(const struct flows *f);

#endif
