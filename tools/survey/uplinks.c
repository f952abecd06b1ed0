// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Compares the uplinks of each leaf and spine with those of its peers. */
#include "shape.h"
#include "tools/names/hosts.h"
#include "tools/names/order.h"
#include "tools/util/fail.h"

#define FEWEST_ALIKE 2

/* What is compared of a switch. Rates are in bits a second. */
struct profile {
	uint32_t n_uplinks;
	double up,
		down; /* all uplinks together; the same for what is below it */
	double fastest_host;
	bool is_for_services;
};

struct peer_search {
	const struct switch_graph *graph;
	struct profile *profiles; /* by switch */
	uint32_t *peers, n_peers; /* of the switch in hand */
	uint32_t *reached_by; /* by switch, how many of those have a link to it */
	/* By switch, the last stamp with which it was visited. */
	uint32_t *visited, stamp;
};

static bool first_visit(struct peer_search *search, uint32_t s)
{
	bool is_first = search->visited[s] != search->stamp;

	search->visited[s] = search->stamp;
	return is_first;
}

/*
 * Whether all its hosts are few of their kind, such as login and management
 * nodes. Their switches often have other uplinks than the compute nodes' by design.
 */
static bool has_only_services(const struct rail_map *map,
			      const struct switch_graph *g, uint32_t s)
{
	const struct vertex *v = &g->switches[s];
	uint32_t services = 0;

	for (uint32_t o = v->first; o < v->end; o++) {
		const struct rail *rail = rail_behind(map, g->outlets[o].port);

		services += rail && rail->host->family->n_hosts < FEWEST_PEERS;
	}
	return services && services == v->n_hosts;
}

static struct profile profile_of(const struct rail_map *map,
				 const struct switch_graph *g, uint32_t s)
{
	const struct vertex *v = &g->switches[s];
	struct profile p = { .is_for_services = v->tier ||
						has_only_services(map, g, s) };

	for_each_trunk(t, g, s) {
		if (is_uplink(g, s, t)) {
			p.n_uplinks++;
			p.up += rate_bps(port_rate(t->port));
		} else if (g->switches[t->to].tier < v->tier) {
			p.down += rate_bps(port_rate(t->port));
			p.is_for_services = p.is_for_services &&
					    has_only_services(map, g, t->to);
		}
	}
	for (uint32_t o = v->first; o < v->end && !v->tier; o++) {
		const struct port *port = g->outlets[o].port;

		if (!port_is_cabled(port) || !is_adapter(port->peer->node))
			continue;
		p.down += rate_bps(port_rate(port));
		p.fastest_host =
			fmax(p.fastest_host, rate_bps(port_rate(port)));
	}
	return p;
}

/*
 * Whether a switch is built for less load than another, and its uplinks suffice for
 * that: a leaf with slower hosts, or a spine of a much smaller group of leaves. One
 * that merely lacks a few of the cables below it is not.
 */
static bool needs_less(const struct profile *p, const struct profile *other)
{
	bool is_lighter = p->fastest_host > 0 ?
				  p->fastest_host < other->fastest_host :
				  4 * p->down <= 3 * other->down;

	return is_lighter && p->down > 0 &&
	       p->up / p->down >= fmin(1, other->up / other->down);
}

static bool is_peer(const struct peer_search *search, uint32_t own,
		    uint32_t other)
{
	const struct profile *a = &search->profiles[own],
			     *b = &search->profiles[other];

	return search->graph->switches[other].tier ==
		       search->graph->switches[own].tier &&
	       a->is_for_services == b->is_for_services && !needs_less(a, b);
}

/* Peers share a switch above; for a spine that has none, one below will do. */
static void find_peers(struct peer_search *search, uint32_t own)
{
	const struct switch_graph *g = search->graph;
	bool looks_down = g->switches[own].tier &&
			  !search->profiles[own].n_uplinks;

	search->stamp++;
	search->n_peers = 0;
	first_visit(search, own);
	for_each_trunk(out, g, own) {
		if (!(looks_down || is_uplink(g, own, out)) ||
		    !first_visit(search, out->to))
			continue;
		for_each_trunk(back, g, out->to)
			if (is_peer(search, own, back->to) &&
			    first_visit(search, back->to))
				search->peers[search->n_peers++] = back->to;
	}
}

/* Sets the number of uplinks that more than half of the peers have, if any. */
static void find_usual(const struct peer_search *search,
		       struct short_switch *result)
{
	size_t having[UINT8_MAX + 1] = { 0 };

	for (uint32_t i = 0; i < search->n_peers; i++) {
		uint32_t n = search->profiles[search->peers[i]].n_uplinks;

		if (2 * ++having[n] > search->n_peers &&
		    having[n] >= FEWEST_ALIKE) {
			result->usual = n;
			result->n_usual = having[n];
		}
	}
}

static int by_node(const void *a, const void *b)
{
	return node_order(*(const struct node *const *)a,
			  *(const struct node *const *)b);
}

static void find_unreached(struct peer_search *search, uint32_t own,
			   struct short_switch *result)
{
	const struct switch_graph *g = search->graph;

	memset(search->reached_by, 0,
	       g->n_switches * sizeof(*search->reached_by));
	for (uint32_t i = 0; i < search->n_peers; i++) {
		search->stamp++;
		for_each_trunk(t, g, search->peers[i])
			if (is_uplink(g, search->peers[i], t) &&
			    first_visit(search, t->to))
				search->reached_by[t->to]++;
	}
	for_each_trunk(t, g, own)
		search->reached_by[t->to] = 0;
	for (uint32_t s = 0; s < g->n_switches; s++)
		if (search->reached_by[s] >= FEWEST_ALIKE &&
		    is_four_in_five(search->reached_by[s], search->n_peers))
			*APPEND(result->unreached, result->n_unreached) =
				g->switches[s].node;
	SORT(result->unreached, result->n_unreached, by_node);
}

static void check_switch(struct shape *shape, struct peer_search *search,
			 uint32_t own)
{
	const struct switch_graph *g = search->graph;
	struct short_switch result = { g->switches[own].node,
				       search->profiles[own].n_uplinks };

	for_each_trunk(t, g, own)
		result.n_up += is_uplink(g, own, t) && t->is_up;
	find_peers(search, own);
	result.n_peers = search->n_peers;
	find_usual(search, &result);
	find_unreached(search, own, &result);
	if (result.n_uplinks < result.usual || result.n_unreached)
		*APPEND(shape->short_switches, shape->n_short_switches) =
			result;
}

void find_short_switches(struct shape *shape, const struct switch_graph *g)
{
	struct peer_search search = {
		g,
		.profiles = NEW_ARRAY(struct profile, g->n_switches),
		.peers = NEW_ARRAY(uint32_t, g->n_switches),
		.reached_by = NEW_ARRAY(uint32_t, g->n_switches),
		.visited = NEW_ARRAY(uint32_t, g->n_switches),
	};

	for (uint32_t s = 0; s < g->n_switches; s++)
		search.profiles[s] = profile_of(&shape->rails, g, s);
	/* What seems to lie above a core switch is mostly a branch without hosts. */
	for (uint32_t s = 0; s < g->n_switches; s++)
		if (g->switches[s].tier <= 1 && g->switches[s].node->present)
			check_switch(shape, &search, s);
	free(search.profiles);
	free(search.peers);
	free(search.reached_by);
	free(search.visited);
}
