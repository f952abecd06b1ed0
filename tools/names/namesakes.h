/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds the nodes that their names alone do not tell apart. */
#ifndef IBWATCH_NAMESAKES_H
#define IBWATCH_NAMESAKES_H

#include "fabric.h"

/* Sets has_namesake for all nodes of a fabric, which are given in node_order(). */
void find_namesakes(struct node *const *sorted, size_t n);

#endif
