// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Compares each leaf's uplinks with those of the leaves that share a spine with it. */
#include "shape.h"
#include "tools/names/order.h"
#include "tools/util/fail.h"

#define FEWEST_ALIKE 2

struct leaf_search {
	const struct switch_graph *graph;
	uint32_t *n_uplinks; /* by switch */
	bool *is_for_services; /* by switch */
	uint32_t *peers, n_peers; /* of the leaf in hand */
	uint32_t *reached_by; /* by switch, how many of those have a link to it */
	/* By switch, the last stamp with which it was visited. */
	uint32_t *visited, stamp;
};

static bool first_visit(struct leaf_search *l, uint32_t s)
{
	bool is_first = l->visited[s] != l->stamp;

	l->visited[s] = l->stamp;
	return is_first;
}

/*
 * Whether all its hosts are few of their kind, such as login and management
 * nodes. Their leaf often has fewer uplinks than the compute nodes' by design.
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

static bool is_peer(const struct leaf_search *l, uint32_t leaf, uint32_t other)
{
	return !l->graph->switches[other].tier &&
	       l->is_for_services[other] == l->is_for_services[leaf];
}

static void find_peers(struct leaf_search *l, uint32_t leaf)
{
	const struct switch_graph *g = l->graph;

	l->stamp++;
	l->n_peers = 0;
	first_visit(l, leaf);
	for_each_trunk(up, g, leaf) {
		if (!is_uplink(g, leaf, up) || !first_visit(l, up->to))
			continue;
		for_each_trunk(down, g, up->to)
			if (is_peer(l, leaf, down->to) &&
			    first_visit(l, down->to))
				l->peers[l->n_peers++] = down->to;
	}
}

/* Sets the number of uplinks that more than half of the peers have, if any. */
static void find_usual(const struct leaf_search *l, struct short_leaf *result)
{
	size_t having[UINT8_MAX + 1] = { 0 };

	for (uint32_t i = 0; i < l->n_peers; i++) {
		uint32_t n = l->n_uplinks[l->peers[i]];

		if (2 * ++having[n] > l->n_peers && having[n] >= FEWEST_ALIKE) {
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

static void find_unreached_spines(struct leaf_search *l, uint32_t leaf,
				  struct short_leaf *result)
{
	const struct switch_graph *g = l->graph;

	memset(l->reached_by, 0, g->n_switches * sizeof(*l->reached_by));
	for (uint32_t i = 0; i < l->n_peers; i++) {
		l->stamp++;
		for_each_trunk(t, g, l->peers[i])
			if (is_uplink(g, l->peers[i], t) &&
			    first_visit(l, t->to))
				l->reached_by[t->to]++;
	}
	for_each_trunk(t, g, leaf)
		l->reached_by[t->to] = 0;
	for (uint32_t s = 0; s < g->n_switches; s++)
		if (l->reached_by[s] >= FEWEST_ALIKE &&
		    is_four_in_five(l->reached_by[s], l->n_peers))
			*APPEND(result->spines, result->n_spines) =
				g->switches[s].node;
	SORT(result->spines, result->n_spines, by_node);
}

static void check_leaf(struct shape *shape, struct leaf_search *l,
		       uint32_t leaf)
{
	const struct switch_graph *g = l->graph;
	struct short_leaf result = { g->switches[leaf].node,
				     l->n_uplinks[leaf] };

	for_each_trunk(t, g, leaf)
		result.n_up += is_uplink(g, leaf, t) && t->is_up;
	find_peers(l, leaf);
	result.n_peers = l->n_peers;
	find_usual(l, &result);
	find_unreached_spines(l, leaf, &result);
	if (result.n_uplinks < result.usual || result.n_spines)
		*APPEND(shape->short_leaves, shape->n_short_leaves) = result;
}

void find_short_leaves(struct shape *shape, const struct switch_graph *g)
{
	struct leaf_search l = {
		g,
		.n_uplinks = NEW_ARRAY(uint32_t, g->n_switches),
		.is_for_services = NEW_ARRAY(bool, g->n_switches),
		.peers = NEW_ARRAY(uint32_t, g->n_switches),
		.reached_by = NEW_ARRAY(uint32_t, g->n_switches),
		.visited = NEW_ARRAY(uint32_t, g->n_switches),
	};

	for (uint32_t s = 0; s < g->n_switches; s++) {
		l.is_for_services[s] = has_only_services(&shape->rails, g, s);
		for_each_trunk(t, g, s)
			l.n_uplinks[s] += is_uplink(g, s, t);
	}
	for (uint32_t s = 0; s < g->n_switches; s++)
		if (!g->switches[s].tier && g->switches[s].node->present)
			check_leaf(shape, &l, s);
	free(l.n_uplinks);
	free(l.is_for_services);
	free(l.peers);
	free(l.reached_by);
	free(l.visited);
}
