/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads the switches' forwarding tables: all of them in the two passes from a
 * change on, since rerouting takes time, and otherwise a few in each pass.
 */
#ifndef IBWATCH_TABLES_H
#define IBWATCH_TABLES_H

#include "map.h"

/* Start it with the first two members. */
struct tables {
	struct map *map;
	struct wire *wire;
	uint64_t shape; /* a hash of the cabling, the LIDs and the manager */
	unsigned int passes_due;
	uint16_t top; /* the highest LID */
	bool changed;
};

/* The reading goes on in wire_work(). */
void tables_start(struct tables *t, uint32_t pass, uint64_t manager,
		  bool everything);
/* Returns whether any has changed. */
bool tables_finish(struct tables *t);

#endif
