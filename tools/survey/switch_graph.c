// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "switch_graph.h"

#include "tools/names/hosts.h"
#include "tools/util/fail.h"
#include "tools/names/parts.h"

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
		/* No job's packets cross the ring inside an XDR switch. */
		if (!port_is_cabled(port) ||
		    inner_link_at(port) == MANAGEMENT_RING)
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

/* Compares two switches' hosts for each trunk, the second's times a factor. */
static int compare_density(const struct vertex *a, const struct vertex *b,
			   uint32_t factor)
{
	return COMPARE(a->n_hosts * MAX(b->n_trunks, 1U),
		       factor * b->n_hosts * MAX(a->n_trunks, 1U));
}

static int densest_first(const void *a, const void *b)
{
	return compare_density(*(const struct vertex *const *)b,
			       *(const struct vertex *const *)a, 1);
}

/* Whether at least half of its trunks lead to switches without hosts. */
static bool has_plain_spines(const struct switch_graph *g, uint32_t s)
{
	uint32_t plain = 0;

	for_each_trunk(t, g, s)
		plain += !g->switches[t->to].n_hosts;
	return 2 * plain >= g->switches[s].n_trunks;
}

/*
 * A leaf hangs below a neighbour that has far fewer hosts for each trunk. If its
 * other neighbours show that the fabric is a tree, any fewer will do.
 */
static bool hangs_below(const struct switch_graph *g, uint32_t leaf, uint32_t s)
{
	const struct vertex *v = &g->switches[leaf];

	return !v->tier &&
	       compare_density(v, &g->switches[s],
			       has_plain_spines(g, leaf) ? 1 : 2) > 0;
}

/*
 * A spine may have a few hosts, such as the subnet manager's. It is known by the
 * leaves below it: there are several, or they take most of its trunks.
 */
static bool is_above_leaves(const struct switch_graph *g, uint32_t s)
{
	uint32_t leaf = NO_SWITCH, trunks = 0;

	for_each_trunk(t, g, s) {
		if (!hangs_below(g, t->to, s))
			continue;
		if (trunks++ && t->to != leaf)
			return true;
		leaf = t->to;
	}
	return 2 * trunks > g->switches[s].n_trunks;
}

/* The densest come first, so the leaves below a switch are known before it. */
static void find_leaves_with_hosts(struct switch_graph *g)
{
	struct vertex **order = NEW_ARRAY(struct vertex *, g->n_switches);

	for (uint32_t s = 0; s < g->n_switches; s++)
		order[s] = &g->switches[s];
	SORT(order, g->n_switches, densest_first);
	for (uint32_t i = 0; i < g->n_switches && order[i]->n_hosts; i++)
		if (!is_above_leaves(g, (uint32_t)(order[i] - g->switches)))
			order[i]->tier = 0;
	free(order);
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
	find_leaves_with_hosts(g);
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
