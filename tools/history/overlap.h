/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Where several collectors see one port, this lets each thing count once. What
 * one has told is a credit, against which the others' events are set off if they
 * cover the same time. So none is in charge, and any can fail without a loss.
 */
#ifndef IBWATCH_OVERLAP_H
#define IBWATCH_OVERLAP_H

#include "event.h"
#include "tools/client/combine.h"

/* How long a credit keeps its own time, and is recalled after a restart. */
#define OVERLAP_MS 900000

/* A zeroed one is empty. */
struct overlap {
	struct credits **buckets;
};

#define FROM_DATABASE SOURCE_LIMIT

/* Takes from an event what another source has told. Returns whether any is left. */
bool overlap_filter(struct overlap *overlap, unsigned int source,
		    struct event *event);
/* Remembers a stored event. `source` is FROM_DATABASE if it is none of ours. */
void overlap_recall(struct overlap *overlap, unsigned int source,
		    const struct event *event);
void overlap_free(struct overlap *overlap);

#endif
