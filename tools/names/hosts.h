/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A host is all the adapters whose names share a first word. */
#ifndef IBWATCH_HOSTS_H
#define IBWATCH_HOSTS_H

#include "tools/util/phrases.h"

/* The part of a switch that does collectives. It looks like an adapter. */
bool is_aggregation_node(const struct node *node);
/* An adapter in a host, whether or not its name tells which. */
bool is_adapter(const struct node *node);

/*
 * Whether this is an adapter whose name tells its host. A factory's or an
 * installer's name does not, and nor does one that several hosts have.
 */
bool name_tells_host(const struct node *node);
/* What a scheduler calls an adapter's host: no domain. "" if the name does not tell. */
struct port_phrase host_name(const struct node *node);
/* Compares the first words of two nodes' names, in any letter case. */
int host_order(const struct node *a, const struct node *b);

/*
 * For each node's index, the next adapter of its host, in a circle. Any other
 * node is its own next. The caller frees it.
 */
struct node **group_hosts(const struct fabric *fabric);

#define for_each_adapter(a, one, hosts)                         \
	for (struct node *a##_first = (one), *a = a##_first; a; \
	     a = (hosts)[a->index] == a##_first ? NULL : (hosts)[a->index])

#endif
