/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads the switches' forwarding tables. A table is read in blocks of 64 LIDs,
 * and a block from all switches in the same pass, so that the routes to any one
 * LID are of one moment.
 *
 * A host that arrives makes its own block due. A change between switches, a new
 * master, or a route that changes for no known reason makes all blocks due; they
 * are read over several passes, once the manager has had a pass to reroute. When
 * none is due, each pass reads the oldest block, and the oldest that has a dead
 * end, which the manager may have been slow to mend.
 */
#ifndef IBWATCH_TABLES_H
#define IBWATCH_TABLES_H

#include "map.h"

#define BLOCK_SIZE 64
#define N_BLOCKS (LID_LIMIT / BLOCK_SIZE)

/* Start it with the first two members. */
struct tables {
	struct map *map;
	struct wire *wire;

	uint64_t trunks; /* a hash of the links between switches, and of the master */
	/* For each LID, a hash of where it is, which is odd for a host; or 0. */
	uint64_t places[LID_LIMIT];
	uint16_t top; /* the highest LID so far */
	struct block {
		uint64_t may_change; /* a bit for each LID that we expect to */
		uint64_t vanished; /* those whose routes this pass has found removed */
		int64_t read_at; /* monotonic */
		bool is_used, is_due, is_chosen;
		bool has_dead_end; /* on the way to a host */
	} blocks[N_BLOCKS];
	unsigned int restless_passes; /* in a row, in which `trunks` changed */
	bool is_surprised; /* by a route that has changed in this pass */
	bool has_news; /* that the collector does not have yet */
	/* When the oldest block that the collector has was read, or 0. */
	int64_t oldest;
};

/*
 * `terms` changes with the master. With `everything`, all is read at once. The
 * reading goes on in wire_work().
 */
void tables_start(struct tables *t, uint32_t pass, uint64_t terms,
		  bool everything);
/* Returns whether the map now has new tables for the collector. */
bool tables_finish(struct tables *t);
/* Whether the collector's tables are known to be out of date. */
bool tables_are_stale(const struct tables *t);
/* Drops all tables. Returns whether the collector has any. */
bool tables_forget(struct tables *t);

#endif
