/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Fabrics built in memory. Each node's LID is its GUID, which counts from 1. */
#ifndef IBWATCH_CLUSTER_H
#define IBWATCH_CLUSTER_H

#include "tools/names/hosts.h"
#include "tools/survey/switch_graph.h"
#include "unit.h"

struct cluster {
	struct fabric fabric;
	struct switch_graph graph;
	struct node **hosts;
	struct node *leaves[16], *spines[16];
};

/* It takes the name over. */
static inline struct node *add_node(struct cluster *c, enum node_kind kind,
				    char *name)
{
	const struct node_info info = { c->fabric.count + 1,
					.kind = (uint8_t)kind,
					.last_port = kind == SWITCH ? 64 : 1 };
	struct node *node;

	c->fabric.without_counters = true;
	node = must(fabric_add(&c->fabric, &info));
	node->name = name;
	node->present = true;
	for_each_port(port, node) {
		port->info.lid = (uint16_t)info.guid;
		port->state = LINK_DOWN;
	}
	return node;
}

static inline struct port *free_port(struct node *node)
{
	for_each_port(port, node)
		if (port->num && !port->peer)
			return port;
	abort();
}

static inline void set_link(struct port *port, enum link_state state,
			    enum width width)
{
	port->state = port->peer->state = (uint8_t)state;
	port->info.width = port->peer->info.width = (uint16_t)width;
	port->info.speed = port->peer->info.speed = SPEED_HDR;
}

/* Returns the end at `a`. */
static inline struct port *join(struct node *a, struct node *b)
{
	struct port *port = free_port(a);

	/* So that a loopback cable gets another port for its second end. */
	port->peer = port;
	port->peer = free_port(b);
	port->peer->peer = port;
	set_link(port, LINK_UP, WIDTH_4X);
	return port;
}

static inline void uncable(struct port *port)
{
	set_link(port, LINK_DOWN, WIDTH_4X);
	port->peer->peer = NULL;
	port->peer = NULL;
}

/* Returns the adapter's port. */
static inline struct port *add_adapter(struct cluster *c, struct node *leaf,
				       char *name)
{
	return join(add_node(c, HOST, name), leaf);
}

/* Each leaf has its port n on spine n - 1, and no hosts yet. */
static inline void add_tree(struct cluster *c, int n_leaves, int n_spines)
{
	for (int s = 0; s < n_spines; s++)
		c->spines[s] = add_node(c, SWITCH, format("spine%d", s));
	for (int l = 0; l < n_leaves; l++) {
		c->leaves[l] = add_node(c, SWITCH, format("leaf%d", l));
		for (int s = 0; s < n_spines; s++)
			join(c->leaves[l], c->spines[s]);
	}
}

static inline void add_hosts(struct cluster *c, int n_leaves, int on_each)
{
	for (int i = 0; i < n_leaves * on_each; i++)
		add_adapter(c, c->leaves[i / on_each],
			    format("cn%d mlx5_0", i));
}

static inline struct node *any_node(const struct cluster *c, size_t among_first)
{
	return c->fabric.entries[below(among_first)].node;
}

/*
 * Switches that are joined at random, and come first in the fabric. Some trunks
 * are down or narrow, and some hosts have several rails.
 */
static inline size_t add_random_fabric(struct cluster *c)
{
	size_t n = 2 + below(7);

	for (size_t s = 0; s < n; s++)
		add_node(c, SWITCH, format("switch%zu", s));
	for (size_t i = n - 1 + below(3 * n); i; i--)
		set_link(join(any_node(c, n), any_node(c, n)),
			 below(8) ? LINK_UP : LINK_DOWN,
			 below(6) ? WIDTH_4X : WIDTH_2X);
	for (size_t i = 2 + below(12); i; i--)
		add_adapter(c, any_node(c, n),
			    format("cn%d mlx5_%zu", (int)below(8), i));
	return n;
}

/* To be called when the cabling is done, and again after each change. */
static inline void index_cluster(struct cluster *c)
{
	switch_graph_free(&c->graph);
	free(c->hosts);
	fabric_sort(&c->fabric);
	c->hosts = group_hosts(&c->fabric);
	switch_graph_init(&c->graph, &c->fabric);
}

static inline void cluster_free(struct cluster *c)
{
	switch_graph_free(&c->graph);
	free(c->hosts);
	fabric_free(&c->fabric);
}

#endif
