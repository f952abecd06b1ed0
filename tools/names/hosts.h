/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A host is all the adapters whose names share a first word, in any letter case,
 * and with or without one domain.
 */
#ifndef IBWATCH_HOSTS_H
#define IBWATCH_HOSTS_H

#include "tools/util/phrases.h"

/* The part of a switch that does collectives. It looks like an adapter. */
bool is_aggregation_node(const struct node *node);
/* An adapter in a host, whether or not its name tells which. */
bool is_adapter(const struct node *node);

/*
 * Sets each adapter's `host`, which is what a scheduler calls it. It has a domain
 * only if that tells two hosts apart. A factory's or an installer's name tells no
 * host, and nor does one that several hosts have.
 *
 * Returns, for each node's index, the next adapter of its host, in a circle. Any
 * other node is its own next. The caller frees it.
 */
struct node **group_hosts(const struct fabric *fabric);

/* Whether an adapter's host has more than one cable, so that none can stand for it. */
bool has_several_cables(struct node *one, struct node *const *hosts);

static inline bool name_tells_host(const struct node *node)
{
	return node->host;
}

/* That name, or "" if the node's own does not tell it. */
struct port_phrase host_name(const struct node *node);

#define for_each_adapter(a, one, hosts)                         \
	for (struct node *a##_first = (one), *a = a##_first; a; \
	     a = (hosts)[a->index] == a##_first ? NULL : (hosts)[a->index])

#endif
