/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* How hosts, switches and links differ from their peers, with no plan to go by. */
#ifndef IBWATCH_SHAPE_H
#define IBWATCH_SHAPE_H

#include "rails.h"
#include "switch_graph.h"

/* One rail that a host lacks. */
struct gap {
	/* A peer's rail that it would correspond to, or NULL if names do not tell. */
	const struct rail *like;
	/* Where its neighbours have theirs, and the port in their order; or NULL. */
	struct node *leaf;
	const struct port *place;
};

/* A host with fewer rails than four in five of its family. */
struct short_host {
	const struct railed_host *host;
	struct gap *gaps;
	size_t n_gaps;
	size_t usual, n_usual; /* so many rails, and the hosts that have them */
	/*
	 * The first short host with the same cause, which is its own index unless
	 * no host on its leaf has the rails that it lacks.
	 */
	size_t leader;
};

/* An adapter whose name tells no host, in the place of a rail that one lacks. */
struct stand_in {
	struct node *adapter;
	struct node *sibling; /* an adapter of that host */
};

/* A rail on a leaf where the host's peers have another. */
struct crossed_rail {
	const struct rail *rail, *usual;
	size_t n_usual; /* the peers that have `usual` there */
};

/* A leaf or spine with fewer uplinks than its peers, or none to a switch above them. */
struct short_switch {
	const struct node *node;
	size_t n_uplinks, n_up; /* cabled, and up */
	size_t usual, n_usual, n_peers; /* `usual` is 0 if the peers differ */
	const struct node **unreached; /* that it has no link to */
	size_t n_unreached;
};

/* Links of one switch that run at the same rate, below that of their like. */
struct slow_links {
	const struct port **ports; /* the leading ends */
	size_t n_ports;
	struct rate usual;
	size_t n_usual, n_alike;
};

/* Devices of one model that have the same unusual firmware. */
struct odd_firmware {
	const struct node **nodes;
	size_t n_nodes;
	const char *usual;
	size_t n_usual, n_alike;
};

/* It points into the fabric. */
struct shape {
	struct rail_map rails;
	struct short_host *short_hosts;
	struct stand_in *stand_ins;
	struct crossed_rail *crossed; /* those of one host are together */
	struct short_switch *short_switches;
	struct slow_links *slow;
	struct odd_firmware *firmware;
	size_t n_short_hosts, n_stand_ins, n_crossed, n_short_switches, n_slow,
		n_firmware;
};

/* `hosts` is from group_hosts(). */
void shape_init(struct shape *shape, const struct fabric *fabric,
		const struct switch_graph *graph, struct node **hosts);
void shape_free(struct shape *shape);

/* Makes each stand-in an adapter of its host, in the circles of group_hosts(). */
void adopt_stand_ins(const struct shape *shape, struct node **hosts);

/* The steps of shape_init(). */
void find_short_hosts(struct shape *shape, const struct fabric *fabric);
void find_crossed_rails(struct shape *shape);
void find_short_switches(struct shape *shape, const struct switch_graph *graph);
void find_slow_links(struct shape *shape, const struct switch_graph *graph);
void find_odd_firmware(struct shape *shape, const struct fabric *fabric);

#endif
