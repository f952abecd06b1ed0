/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A port waits because its peer has no room. If that peer is a switch with a
 * waiting port of its own, the cause lies further on, where this trail ends.
 */
#ifndef IBWATCH_TRAIL_H
#define IBWATCH_TRAIL_H

#include "tools/util/fail.h"

/* A port that waits, or discards. Nodes are numbered from 0. */
struct pressed {
	uint32_t node, peer;
	bool peer_is_switch;
	float excess; /* how many times its limit that is */
	size_t id; /* the caller's */
	const struct pressed
		*root; /* the end of its trail, which may be itself */
};

/* Sets each one's root. A trail that runs in a circle ends at its worst port. */
void follow_trails(struct pressed *list, size_t count, size_t n_nodes);

#endif
