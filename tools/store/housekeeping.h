/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Forgets old events, converts those of schema 1, and gives the room back. */
#ifndef IBWATCH_HOUSEKEEPING_H
#define IBWATCH_HOUSEKEEPING_H

#include "database.h"

/* How long things are kept. The second is never the longer. */
struct keep {
	int64_t events_ms, series_ms;
};

/* Start it zeroed, and again for each new file. */
struct housekeeping {
	int64_t rows; /* in a step; fewer on a full disk */
	int64_t converted; /* the last row, or -1 after all */
	int64_t due; /* monotonic */
};

/*
 * Does one small step, if one is due. Returns whether there is more to do at
 * once. A step that fails is tried again later.
 */
bool keep_house(struct housekeeping *h, struct database *db,
		const struct keep *keep);

#endif
