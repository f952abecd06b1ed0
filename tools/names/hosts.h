/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A host is all the adapters whose names share a first word. */
#ifndef IBWATCH_HOSTS_H
#define IBWATCH_HOSTS_H

#include "fabric.h"

/* The part of a switch that does collectives. It looks like an adapter. */
bool is_aggregation_node(const struct node *node);
/* An adapter in a host, whether or not its name tells which. */
bool is_adapter(const struct node *node);

/*
 * For each node's index, the next adapter of its host, in a circle. Any other
 * node is its own next. The caller frees it.
 */
struct node **group_hosts(const struct fabric *fabric);

#define for_each_adapter(a, one, hosts)                         \
	for (struct node *a##_first = (one), *a = a##_first; a; \
	     a = (hosts)[a->index] == a##_first ? NULL : (hosts)[a->index])

#endif
