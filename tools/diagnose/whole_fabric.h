/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric as it would look to a collector that had never been restarted. */
#ifndef IBWATCH_WHOLE_FABRIC_H
#define IBWATCH_WHOLE_FABRIC_H

#include "past.h"
#include "tools/history/memory.h"

/*
 * Adds to a snapshot the nodes, cables and best rates that only the inventory
 * knows, and takes out what has been replaced or retired. Ends the inventory's
 * entries for what has been replaced. All nodes are then chosen. With an
 * `until` other than INT64_MAX, the cabling and the marks are those of that time.
 */
void complete_fabric(struct snapshot *snapshot, struct memory *memory,
		     int64_t until);

#endif
