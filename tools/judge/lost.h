/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The parts of the fabric that are out of sight, and why. Such a part is a set of
 * absent switches that cables join, with their hosts.
 */
#ifndef IBWATCH_LOST_H
#define IBWATCH_LOST_H

#include "tools/util/lists.h"

enum loss_of_sight {
	NOT_LOST, /* it is in sight, or in a subnet that nobody watches */
	IS_DEAD, /* all links to it are down, seen from a larger part */
	IS_SILENT, /* a link to it is up, but nothing answers there */
	IS_BEYOND_A_CUT, /* all links to it are down, and we are the smaller part */
};

struct lost_part {
	enum loss_of_sight loss;
	struct ports border; /* the switches' ports in sight that lead to it */
	size_t size,
		size_in_sight; /* in nodes; the second is the part next to it */
};

struct lost_parts {
	struct lost_part *list;
	size_t count;
	size_t *of_node; /* by a switch's index, its part counted from 1; or 0 */
};

struct lost_parts find_lost_parts(const struct fabric *fabric);
void lost_parts_free(struct lost_parts *parts);

static inline enum loss_of_sight loss_of(const struct lost_parts *parts,
					 const struct node *node)
{
	size_t n = parts->of_node[node->index];

	return n ? parts->list[n - 1].loss : NOT_LOST;
}

#endif
