/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The order in which people expect nodes and ports. */
#ifndef IBWATCH_ORDER_H
#define IBWATCH_ORDER_H

#include "fabric.h"
#include "tools/util/lists.h"

/* Puts cn9 before cn10. */
int natural_order(const char *a, const char *b);
/* Puts texts in that order, and keeps one of each. */
void sort_unique(struct texts *texts);
/* By name, then by GUID. */
int node_order(const struct node *a, const struct node *b);
int port_order(const struct port *a, const struct port *b);

/* namesakes.c: finds the nodes that their names alone do not tell apart. */

/* Sets has_namesake for all nodes of a fabric, which are given in node_order(). */
void find_namesakes(struct node *const *sorted, size_t n);

#endif
