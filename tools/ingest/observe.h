/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Adds to the timeline what a snapshot shows and no event has told: what cannot
 * be seen or read, full counters, uptimes, and changes whose events were lost.
 */
#ifndef IBWATCH_OBSERVE_H
#define IBWATCH_OBSERVE_H

#include "tools/model/inventory.h"
#include "tools/client/snapshot.h"

/* The snapshot must be whole; see whole_fabric.h. */
void observe_fabric(struct timeline *t, const struct snapshot *snapshot,
		    const struct inventory *inv, int64_t last_look);

#endif
