/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which nodes the port table holds, and what they are called. */
#ifndef IBWATCH_NODES_H
#define IBWATCH_NODES_H

#include "watch.h"

/* Absent nodes may have this many ports, or as many as were ever in sight. */
#define ABSENT_PORTS_FLOOR 4096

/* Adds and renames the nodes of a snapshot. False if memory ran out. */
bool nodes_update(struct watch *w, const struct snapshot *snapshot);
/* Finds each node's [expect] rule again. */
void nodes_match_rules(struct watch *w);
/* Past the limit, forgets the nodes that have been absent longest. */
void nodes_forget(struct watch *w);

#endif
