/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Brings the map up to date. A walk goes out from our own port by directed
 * routes, and trusts a route only once the switch at its end has named itself.
 * On the way it looks closely at cables that are new, suspect or not as the map
 * has them. Only a port that says that it is down makes a link down.
 */
#ifndef IBWATCH_WALK_H
#define IBWATCH_WALK_H

#include "map.h"

enum effort {
	SUSPECTS, /* and nothing else */
	ROUTINE, /* each cable in every second pass, and a close look at a few nodes */
	EVERYTHING,
};

struct walk {
	struct map *map;
	struct wire *wire;
	enum effort effort;
	uint32_t pass;
	struct target own; /* for our own node, which may not be known yet */
};

/* The walk goes on in wire_work(). */
void walk_start(struct walk *walk);
/* When the wire is idle: tries other ways to switches. False if there are none. */
bool walk_go_on(struct walk *walk);

#endif
