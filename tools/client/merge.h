/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * One snapshot from those of several collectors, of one subnet or of several.
 *
 * One rule holds wherever several tell of the same thing: it counts once, from the
 * first that has it. For what is so now, such as a port, a forwarding table or a
 * subnet's managers, they are heard in order of freshness, which is set here. For
 * events they are heard as they come, and history/overlap.h finds the repeats.
 */
#ifndef IBWATCH_MERGE_H
#define IBWATCH_MERGE_H

#include "snapshot.h"

/*
 * Loads the whole fabric from each client that is ready. A client that fails is
 * closed, and its part is left without a status.
 */
void snapshots_load(struct snapshot *parts, struct client *clients, size_t n,
		    const struct query *query);

/*
 * Uses up the parts, and chooses no nodes. Returns false, with the first client's
 * fault, if none of them has a status.
 */
bool snapshots_merge(struct snapshot *all, struct snapshot parts[SOURCE_LIMIT],
		     const struct client *clients, size_t n,
		     struct fault *fault);

#endif
