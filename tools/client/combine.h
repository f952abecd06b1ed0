/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One snapshot from those of several collectors, of one subnet or of several. */
#ifndef IBWATCH_COMBINE_H
#define IBWATCH_COMBINE_H

#include "snapshot.h"

#define SOURCE_LIMIT 8

/*
 * Takes a snapshot of the whole fabric from each client that is ready, and gives
 * each port as the freshest of them has it. A client that fails is closed.
 * `wanted` names the counters, as in a query.
 * Returns false, with the first one's fault, if there is no snapshot at all.
 */
bool snapshot_combine(struct snapshot *snapshot, struct client *clients,
		      size_t n, const char *wanted, struct fault *fault);

#endif
