// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "switch_graph.h"

#include "tools/names/hosts.h"
#include "tools/util/fail.h"

static void add_switches(struct switch_graph *g, const struct fabric *fabric)
{
	g->by_node = NEW_ARRAY(uint32_t, fabric->count);
	for_each_node(node, fabric) {
		uint32_t first = g->n_outlets;

		g->by_node[node->index] = NO_SWITCH;
		if (node->info.kind != SWITCH)
			continue;
		g->by_node[node->index] = g->n_switches;
		g->n_outlets += node_ports(node);
		*APPEND(g->switches, g->n_switches) =
			(struct vertex){ node, first, g->n_outlets,
					 .tier = NO_TIER };
	}
}

static void add_outlets(struct switch_graph *g, struct vertex *v)
{
	for (uint32_t i = v->first; i < v->end; i++) {
		const struct port *port = &v->node->ports[i - v->first];
		struct outlet *outlet = &g->outlets[i];

		*outlet = (struct outlet){ port, NO_SWITCH,
					   .is_up = link_is_up(port) };
		if (!port_is_cabled(port))
			continue;
		outlet->to = switch_of(g, port->peer);
		if (outlet->to == NO_SWITCH) {
			v->n_hosts += is_adapter(port->peer->node);
		} else {
			outlet->back = outlet_of(g, port->peer);
			v->n_trunks += port->peer->node != v->node;
		}
	}
}

/*
 * A spine may have a few hosts, such as the subnet manager's. Most of its
 * neighbours then have over twice as many hosts for each trunk as it has.
 */
static bool is_leaf_with_hosts(const struct switch_graph *g, uint32_t s)
{
	const struct vertex *v = &g->switches[s];
	uint32_t fuller = 0;

	if (!v->n_hosts)
		return false;
	for_each_trunk(t, g, s) {
		const struct vertex *next = &g->switches[t->to];

		fuller += next->n_hosts * v->n_trunks >
			  2 * v->n_hosts * next->n_trunks;
	}
	return 2 * fuller <= v->n_trunks;
}

static bool are_neighbours(const struct switch_graph *g, uint32_t a, uint32_t b)
{
	for_each_trunk(t, g, a)
		if (t->to == b)
			return true;
	return false;
}

static bool has_all_neighbours_of(const struct switch_graph *g, uint32_t leaf,
				  uint32_t s)
{
	for_each_trunk(t, g, s)
		if (!are_neighbours(g, leaf, t->to))
			return false;
	return true;
}

/*
 * A leaf whose hosts are missing is as far from the other leaves as a core
 * switch is. But a core switch joins spines that no leaf joins.
 */
static bool is_empty_leaf(const struct switch_graph *g, uint32_t s)
{
	for_each_trunk(up, g, s) {
		for_each_trunk(down, g, up->to)
			if (!g->switches[down->to].tier &&
			    has_all_neighbours_of(g, down->to, s))
				return true;
		/* Such a leaf would be on every spine, so one is enough to try. */
		break;
	}
	return false;
}

void spread_over_trunks(struct spread *reach, const struct switch_graph *g,
			bool only_up)
{
	while (spread_next(reach))
		for_each_trunk(t, g, reach->at)
			if (t->is_up || !only_up)
				spread_to(reach, t->to);
}

/* Gives the switches that are no leaves their distance from the nearest one. */
static void spread_tiers(struct switch_graph *g)
{
	struct spread reach = spread_create(g->n_switches);

	for (uint32_t s = 0; s < g->n_switches; s++)
		if (!g->switches[s].tier)
			spread_from(&reach, s);
	spread_over_trunks(&reach, g, false);
	for (uint32_t s = 0; s < g->n_switches; s++)
		g->switches[s].tier = reach.depth[s];
	spread_free(&reach);
}

static void find_tiers(struct switch_graph *g)
{
	for (uint32_t s = 0; s < g->n_switches; s++)
		if (is_leaf_with_hosts(g, s))
			g->switches[s].tier = 0;
	spread_tiers(g);
	for (uint32_t s = 0; s < g->n_switches; s++)
		if (g->switches[s].tier == 2 && is_empty_leaf(g, s))
			g->switches[s].tier = 0;
	spread_tiers(g);
}

static void find_islands(struct switch_graph *g)
{
	struct spread reach = spread_create(g->n_switches);

	for (uint32_t s = 0; s < g->n_switches; s++) {
		uint32_t first = reach.count;

		spread_from(&reach, s);
		spread_over_trunks(&reach, g, true);
		while (first < reach.count)
			g->switches[reach.list[first++]].island = s;
	}
	spread_free(&reach);
}

void switch_graph_init(struct switch_graph *g, const struct fabric *fabric)
{
	*g = (struct switch_graph){ 0 };
	add_switches(g, fabric);
	g->outlets = NEW_ARRAY(struct outlet, g->n_outlets);
	for (uint32_t s = 0; s < g->n_switches; s++)
		add_outlets(g, &g->switches[s]);
	find_tiers(g);
	find_islands(g);
}

void switch_graph_free(struct switch_graph *g)
{
	free(g->switches);
	free(g->outlets);
	free(g->by_node);
}
