/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Where several collectors see one port, this lets each error and link event
 * count once, from whichever tells it first. Each of the others is then expected
 * to repeat it, and what they tell of the same time is reduced by that much.
 * So none is in charge, and any can fail without a loss.
 */
#ifndef IBWATCH_OVERLAP_H
#define IBWATCH_OVERLAP_H

#include "hash_table.h"
#include "tools/client/snapshot.h"

struct overlap {
	struct hash_table places;
	bool has_several; /* collectors, now */
};

void overlap_init(struct overlap *overlap, bool has_several);
void overlap_free(struct overlap *overlap);

/* Takes from an event what others have told. Returns whether any of it is left. */
bool overlap_filter(struct overlap *overlap, unsigned int source,
		    struct event *event);
/* Expects a stored event again from a set of sources, which have a bit each. */
void overlap_expect(struct overlap *overlap, unsigned int sources,
		    const struct event *event);

#endif
