/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The collector's status and port table at one moment, or a part of the table. */
#ifndef IBWATCH_SNAPSHOT_H
#define IBWATCH_SNAPSHOT_H

#include "client.h"
#include "protocol.h"
#include "tools/names/order.h"

#define SOURCE_LIMIT 8 /* collectors */

struct query {
	char *const *nodes; /* as the user named them; all if there are none */
	size_t n_nodes;
	const char *only; /* a hint that other ports may be left out, or NULL */
	const char *counters; /* "none", "errors" or "all" */
	bool raw;
};

struct snapshot {
	struct status *status;
	int64_t now; /* by the collector's clock, so that a dump does not age */
	struct fabric fabric; /* the chosen nodes, and their peers */
	bool *chosen; /* by a node's index */
	struct node **nodes; /* the chosen ones, in natural order of name */
	size_t n_nodes;
	struct node **hosts; /* see group_hosts() */
	/* Only from snapshots_merge(). `status` is then one of these. */
	struct status *sources[SOURCE_LIMIT]; /* NULL for a client that failed */
	struct {
		size_t list[SOURCE_LIMIT], count;
	} heard; /* those of use, freshest first; or else one that says why not */
	struct texts troubles; /* a sentence for each that is not fresh */
	bool misnamed; /* loading failed because of what the user named */
};

/* Fails with client->fault. Whatever it returns, the snapshot must be freed. */
bool snapshot_load(struct snapshot *snapshot, struct client *client,
		   const struct query *query);
/* The same for a whole table that is to be merged, so none of it is chosen yet. */
bool snapshot_load_part(struct snapshot *snapshot, struct client *client,
			const struct query *query);
/*
 * Chooses nodes anew, or all if there are no words. Either must follow any change of
 * which nodes there are, their names, or whether they are in sight.
 */
bool snapshot_choose(struct snapshot *snapshot, char *const *words, size_t n,
		     struct fault *fault);
void snapshot_choose_all(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* The known ports of the chosen nodes, in order. Do not break. */
#define for_each_chosen_port(p, snapshot)                               \
	for (size_t p##_at = 0; p##_at < (snapshot)->n_nodes; p##_at++) \
		for_each_port(p, (snapshot)->nodes[p##_at])             \
			if (p->listed)

/* Whether this is the end from which to report a cable, so as to do it once. */
static inline bool port_speaks_for_cable(const struct snapshot *snapshot,
					 const struct port *port)
{
	return !port_is_cabled(port) ||
	       !snapshot->chosen[port->peer->node->index] ||
	       port_leads(port, port->peer);
}

#endif
