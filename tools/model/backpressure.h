/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A port waits because its peer has no room. If that peer is a switch with a
 * waiting port of its own, the cause lies further on, where the back pressure starts.
 */
#ifndef IBWATCH_BACKPRESSURE_H
#define IBWATCH_BACKPRESSURE_H

#include "tools/util/fail.h"

/* A port that waits, or discards. Nodes are numbered from 0. */
struct pressed {
	uint32_t node, peer;
	bool peer_is_switch;
	float excess; /* how many times its limit that is */
	size_t id; /* the caller's */
	const struct pressed
		*root; /* where its back pressure starts, which may be here */
};

/* Sets each one's root. Back pressure that runs in a circle starts at its worst port. */
void find_roots(struct pressed *list, size_t count, size_t n_nodes);

#endif
