/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads the counters of all ports in the map, and never clears one. */
#ifndef IBWATCH_READINGS_H
#define IBWATCH_READINGS_H

#include "map.h"

/* Start it with the members down to `is_limited`. */
struct readings {
	struct map *map;
	struct wire *wire;
	void (*take)(void *context, const struct reading *reading);
	void *context;
	uint32_t pass;
	bool is_limited; /* our port, as a member of the default partition */

	/*
	 * Readings with new errors wait until a walk has looked at their cable, so
	 * that they are told with the peer that the port has now.
	 */
	struct held {
		struct reading reading;
		uint16_t lid;
	} * held;
	size_t n_held, held_size;
	bool has_suspects; /* so that a walk is due */
	uint64_t ports_barred; /* up, but closed to a limited member */
	struct counter_scan *scans;
	size_t n_scans;
};

/* The reading goes on in wire_work(). */
void readings_start(struct readings *r);
/* Passes on what was held, after that walk. */
void readings_finish(struct readings *r);

#endif
