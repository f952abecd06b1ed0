/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What shares one physical part with a port. All that is said of XDR is from
 * descriptions, and has not met hardware.
 */
#ifndef IBWATCH_PARTS_H
#define IBWATCH_PARTS_H

#include "fabric.h"
#include "tools/util/phrases.h"

/* A module has at most eight lanes. */
#define MATES_LIMIT 7

/* Other ports, without the one that was asked about. */
struct mates {
	const struct port *list[MATES_LIMIT];
	size_t count;
};

/*
 * The ports of the same node that use the same module, cabled or not. Two
 * serials decide that, or else the cage does.
 */
struct mates module_mates(const struct port *port);

/*
 * For each node's index, the next chip of its XDR switch, in a circle. Any other
 * node, a director's chip too, is its own next. The caller frees it.
 */
struct node **group_chips(const struct fabric *fabric);

/* What joins two ports, if it is no cable. */
enum inner_link {
	A_CABLE,
	TO_AGGREGATION_NODE,
	DIRECTOR_BACKPLANE,
	MANAGEMENT_RING
};

enum inner_link inner_link_at(const struct port *port);
/* "leaf module 15" or "spine module 2", for a chip of a director. */
struct phrase director_module(const struct node *chip);

/* The other links of an XDR cable, each by its port at the same end as this one. */
struct mates cable_mates(const struct port *port, struct node *const *chips);

#endif
