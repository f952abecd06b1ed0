/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Counts the routes among a set of hosts that cross each cable. A pair is a
 * sender and a receiver, on two hosts. Hosts with like rails talk
 * rail to rail, so among them only such pairs count.
 */
#ifndef IBWATCH_FLOWS_H
#define IBWATCH_FLOWS_H

#include "tools/model/routing.h"
#include "tools/client/snapshot.h"
#include "tools/survey/survey.h"

struct flows;

/* For some hosts. `chosen` is by a node's index. All is only lent. */
struct flows *flows_create(const struct fabric *fabric,
			   const struct survey *survey,
			   const struct inventory *inv, const bool *chosen);
void flows_destroy(struct flows *f);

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
	bool is_possible; /* for a pair across rails, or one whose route is not known */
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
