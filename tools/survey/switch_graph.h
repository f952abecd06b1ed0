/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The switches of a fabric and the trunks between them, numbered for searches. */
#ifndef IBWATCH_SWITCH_GRAPH_H
#define IBWATCH_SWITCH_GRAPH_H

#include "fabric.h"
#include "tools/util/spread.h"

#define NO_SWITCH UINT32_MAX
#define NO_TIER UNREACHED

/* A port of a switch. It is one end of a trunk if it is cabled to a switch. */
struct outlet {
	const struct port *port;
	uint32_t to; /* the switch at the other end, or NO_SWITCH */
	uint32_t back; /* that switch's outlet */
	bool is_up;
};

struct vertex {
	const struct node *node;
	uint32_t first, end; /* its outlets, from port 0 on */
	uint32_t n_hosts, n_trunks; /* cables, whether up or down */
	uint32_t tier; /* 0 for a leaf, or else how far the nearest leaf is */
	uint32_t island; /* the same for switches that live trunks connect */
};

struct switch_graph {
	struct vertex *switches;
	struct outlet *outlets;
	uint32_t n_switches, n_outlets;
	uint32_t *by_node; /* the switch for a node's index, or NO_SWITCH */
};

void switch_graph_init(struct switch_graph *graph, const struct fabric *fabric);
void switch_graph_free(struct switch_graph *graph);
/* Takes a search among the switches to its end. */
void spread_over_trunks(struct spread *reach, const struct switch_graph *graph,
			bool only_up);

/* The outlets of a switch that lead to another one, so without loopback cables. */
#define for_each_trunk(t, graph, from)                                 \
	for (const struct outlet *t =                                  \
		     (graph)->outlets + (graph)->switches[from].first; \
	     t < (graph)->outlets + (graph)->switches[from].end; t++)  \
		if (t->to != NO_SWITCH && t->to != (from))

/* The switch that a port is part of, or NO_SWITCH. */
static inline uint32_t switch_of(const struct switch_graph *graph,
				 const struct port *port)
{
	return graph->by_node[port->node->index];
}

/* The number of the outlet, for a port of a switch. */
static inline uint32_t outlet_of(const struct switch_graph *graph,
				 const struct port *port)
{
	return graph->switches[switch_of(graph, port)].first + port->num;
}

/* Whether a trunk of the switch `from` leads away from the leaves. */
static inline bool is_uplink(const struct switch_graph *graph, uint32_t from,
			     const struct outlet *trunk)
{
	return graph->switches[trunk->to].tier > graph->switches[from].tier;
}

static inline bool link_is_up(const struct port *port)
{
	return port_is_cabled(port) && port_is_up(port) &&
	       port_is_up(port->peer);
}

#endif
