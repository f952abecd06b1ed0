/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric as it would look to a collector that had never been restarted. */
#ifndef IBWATCH_WHOLE_FABRIC_H
#define IBWATCH_WHOLE_FABRIC_H

#include "tools/model/inventory.h"
#include "tools/client/snapshot.h"

/* Adds to a snapshot the nodes and cables that only the inventory knows. */
void add_inventory(struct snapshot *snapshot, struct inventory *inv);
/*
 * After that, ends the entries of what has been replaced and takes their cables
 * out, and holds each link to the best rate that it has had.
 */
void learn_from_whole(struct snapshot *snapshot, struct inventory *inv);

/* By a node's index, whether an [expect] rule names it. The caller frees it. */
bool *find_ruled(const struct snapshot *snapshot);

/* Parts the two ends of a link, if they are cabled to each other. */
void uncable(const struct fabric *fabric, const struct place *place);
/* Whether a node is out of sight, and no cable leads to it any more. */
bool node_is_gone(const struct node *node);

/*
 * observe.c: adds to the timeline what a snapshot shows and no event has told: what cannot
 * be seen or read, full counters, uptimes, and changes whose events were lost.
 */

/* The snapshot must be whole; see whole_fabric.h. */
void observe_fabric(struct timeline *t, const struct snapshot *snapshot,
		    const struct inventory *inv, int64_t last_look);

#endif
