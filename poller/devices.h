/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Asks NVIDIA's devices for their uptime, firmware and PSID: at first sight, and
 * again when one of their links has dropped.
 */
#ifndef IBWATCH_DEVICES_H
#define IBWATCH_DEVICES_H

#include "map.h"

/* Start it with the members down to `asks_managing_switch`. */
struct devices {
	struct map *map;
	struct wire *wire;
	void (*take)(void *context, uint64_t guid,
		     const struct general_info *info);
	void *context;
	uint32_t pass;
	/* A query of NVIDIA's class to a subnet manager's port crashes it on ibsim. */
	bool asks_managing_switch;

	size_t next_node;
	int64_t deadline; /* after which the rest wait for the next pass */
};

/* After the counters have been read. The asking goes on in wire_work(). */
void devices_start(struct devices *d);

#endif
