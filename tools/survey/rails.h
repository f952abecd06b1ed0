/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The rails of each host, and which hosts are alike by their names. */
#ifndef IBWATCH_RAILS_H
#define IBWATCH_RAILS_H

#include "fabric.h"

/* Fewer like hosts or links than this do not show what is usual. */
#define FEWEST_PEERS 8

/* A cabled port of a host, whether up or down. */
struct rail {
	const struct port *port;
	const char *label; /* what follows the host's name, such as "mlx5_2" */
	const struct railed_host *host;
};

struct railed_host {
	char *pattern; /* its name with # for each number, such as "gpu#" */
	const struct rail *rails; /* in rail_order() */
	size_t n_rails;
	const struct family *family;
	bool is_present;
};

/* The hosts that have one pattern. */
struct family {
	const struct railed_host *hosts;
	size_t n_hosts;
};

/* Hosts whose names do not tell which they are have no part in it. */
struct rail_map {
	struct family *families;
	struct railed_host *hosts;
	struct rail *rails;
	size_t n_families, n_hosts, n_rails;
	const struct railed_host **by_node; /* for an adapter's index, or NULL */
};

/* `hosts` is from group_hosts(). */
void rail_map_init(struct rail_map *map, const struct fabric *fabric,
		   struct node **hosts);
void rail_map_free(struct rail_map *map);

/* By label, then by port number. Rails of two hosts that are equal correspond. */
int rail_order(const struct rail *a, const struct rail *b);
/* The rail of a host that corresponds to another host's, or NULL. */
const struct rail *rail_like(const struct railed_host *host,
			     const struct rail *other);
/* The rail that is cabled to a switch's port, or NULL. */
const struct rail *rail_behind(const struct rail_map *map,
			       const struct port *port);

static inline struct node *leaf_of(const struct rail *rail)
{
	return rail->port->peer->node;
}

#define for_each_rail(r, host)                     \
	for (const struct rail *r = (host)->rails; \
	     r < (host)->rails + (host)->n_rails; r++)
#define for_each_relative(h, family)                        \
	for (const struct railed_host *h = (family)->hosts; \
	     h < (family)->hosts + (family)->n_hosts; h++)

/* Whether so many of a group are enough to say what is usual in it. */
static inline bool is_four_in_five(size_t part, size_t all)
{
	return 5 * part >= 4 * all;
}

#endif
