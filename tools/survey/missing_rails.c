// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Hosts with fewer rails than their family. Rails are counted and not matched by
 * name, since one site may call the same adapter HCA-5 here and mlx5_4 there.
 * The names only serve to say which rail is missing, and where it would be.
 */
#include "shape.h"
#include "tools/names/hosts.h"
#include "tools/util/fail.h"

struct gap_search {
	struct shape *shape;
	const struct rail_map *map;
	struct node **nameless; /* adapters whose names tell no host */
	size_t n_nameless;
	bool *is_free; /* by index: nameless, and no host's stand-in yet */
};

static size_t count_with(const struct family *family, size_t n_rails)
{
	size_t n = 0;

	for_each_relative(host, family)
		n += host->n_rails >= n_rails;
	return n;
}

/* The most rails that four in five of the hosts have. */
static size_t usual_rails(const struct family *family)
{
	size_t usual = 1;

	while (is_four_in_five(count_with(family, usual + 1), family->n_hosts))
		usual++;
	return usual;
}

static bool has_model(const struct railed_host *host, uint16_t device)
{
	for_each_rail(rail, host)
		if (rail->port->node->info.device == device)
			return true;
	return false;
}

/* A host with other adapters than any complete one has is another kind of machine. */
static bool is_built_alike(const struct short_host *s)
{
	for_each_relative(peer, s->host->family) {
		if (peer->n_rails < s->usual)
			continue;
		for_each_rail(rail, s->host)
			if (has_model(peer, rail->port->node->info.device))
				return true;
	}
	return false;
}

/* Whether a peer is what the host would be with all its rails. */
static bool is_model_for(const struct railed_host *peer,
			 const struct short_host *s)
{
	size_t more = 0;

	if (peer->family != s->host->family || peer->n_rails != s->usual)
		return false;
	for_each_rail(rail, peer)
		more += !rail_like(s->host, rail);
	return more == s->usual - s->host->n_rails;
}

static const struct railed_host *find_model(const struct gap_search *g,
					    const struct short_host *s)
{
	for_each_port(port, leaf_of(s->host->rails)) {
		const struct rail *rail = rail_behind(g->map, port);

		if (rail && is_model_for(rail->host, s))
			return rail->host;
	}
	for_each_relative(peer, s->host->family)
		if (is_model_for(peer, s))
			return peer;
	return NULL;
}

/* Where one neighbour has the missing rail, and how far that is from its first. */
struct vote {
	struct node *leaf;
	int offset;
};

static size_t collect_votes(const struct gap_search *g,
			    const struct rail *anchor,
			    const struct rail *missing, struct vote *votes)
{
	size_t n = 0;

	for_each_port(port, leaf_of(anchor)) {
		const struct rail *rail = rail_behind(g->map, port), *its;

		if (rail && rail->host->family == anchor->host->family &&
		    !rail_order(rail, anchor) &&
		    (its = rail_like(rail->host, missing)))
			votes[n++] = (struct vote){
				leaf_of(its), its->port->peer->num - port->num
			};
	}
	return n;
}

/* Sets the leaf and the place of a gap, if most neighbours agree on them. */
static void locate(const struct gap_search *g, const struct rail *anchor,
		   struct gap *gap)
{
	struct vote votes[UINT8_MAX + 1];
	size_t n = collect_votes(g, anchor, gap->like, votes);

	for (size_t i = 0; i < n && !gap->place; i++) {
		int num = anchor->port->peer->num + votes[i].offset;
		size_t for_leaf = 0, for_offset = 0;

		for (size_t k = 0; k < n; k++) {
			for_leaf += votes[k].leaf == votes[i].leaf;
			for_offset += votes[k].leaf == votes[i].leaf &&
				      votes[k].offset == votes[i].offset;
		}
		if (2 * for_leaf > n)
			gap->leaf = votes[i].leaf;
		if (2 * for_offset > n && num > 0)
			gap->place = node_port(gap->leaf, (unsigned int)num);
	}
}

static struct node *free_adapter_at(const struct gap_search *g,
				    const struct port *port)
{
	return port_is_cabled(port) && g->is_free[port->peer->node->index] ?
		       port->peer->node :
		       NULL;
}

static size_t count_free_on(const struct gap_search *g, struct node *leaf,
			    struct node **last)
{
	size_t n = 0;

	for_each_port(port, leaf) {
		if (free_adapter_at(g, port)) {
			*last = port->peer->node;
			n++;
		}
	}
	return n;
}

/*
 * The nameless adapter in the rail's place. Where the cables are in no order, or
 * another host has that port, it is the only one on the rail's leaf, unless it
 * may be part of a nameless host, which would be on the host's first leaf too.
 */
static struct node *adapter_in_gap(const struct gap_search *g,
				   const struct rail *anchor,
				   const struct gap *gap)
{
	struct node *only = NULL, *other;

	if (gap->place && !rail_behind(g->map, gap->place))
		return free_adapter_at(g, gap->place);
	if (!gap->leaf || count_free_on(g, gap->leaf, &only) != 1)
		return NULL;
	return gap->leaf == leaf_of(anchor) ||
			       !count_free_on(g, leaf_of(anchor), &other) ?
		       only :
		       NULL;
}

/* The functions of one card have one system GUID. */
static struct node *adapter_of_same_card(const struct gap_search *g,
					 const struct railed_host *host)
{
	for (size_t i = 0; i < g->n_nameless; i++) {
		struct node *node = g->nameless[i];

		if (!g->is_free[node->index] || !node->info.system_guid)
			continue;
		for_each_rail(rail, host)
			if (rail->port->node->info.system_guid ==
			    node->info.system_guid)
				return node;
	}
	return NULL;
}

static bool is_stand_in_of(const struct shape *shape, const struct port *place,
			   const struct railed_host *host)
{
	const struct stand_in *last =
		shape->n_stand_ins ? &shape->stand_ins[shape->n_stand_ins - 1] :
				     NULL;

	return last && place && port_is_cabled(place) &&
	       last->adapter == place->peer->node &&
	       last->sibling == host->rails->port->node;
}

/* Notes a gap of a host, unless a nameless adapter fills it. */
static void add_gap(struct gap_search *g, struct short_host *s,
		    const struct rail *like)
{
	const struct rail *anchor = s->host->rails;
	struct gap gap = { like };
	struct node *adapter;

	if (like)
		locate(g, anchor, &gap);
	/* An adapter with several ports fills several gaps. */
	if (is_stand_in_of(g->shape, gap.place, s->host))
		return;
	adapter = adapter_in_gap(g, anchor, &gap);
	if (!adapter && !gap.place)
		adapter = adapter_of_same_card(g, s->host);
	if (!adapter) {
		*APPEND(s->gaps, s->n_gaps) = gap;
		return;
	}
	g->is_free[adapter->index] = false;
	*APPEND(g->shape->stand_ins, g->shape->n_stand_ins) =
		(struct stand_in){ adapter, anchor->port->node };
}

/* Whether the host's neighbours lack the same rails, so that a leaf is missing. */
static bool shares_cause(const struct short_host *a, const struct short_host *b)
{
	if (leaf_of(a->host->rails) != leaf_of(b->host->rails) ||
	    a->n_gaps != b->n_gaps)
		return false;
	for (size_t i = 0; i < a->n_gaps; i++) {
		const struct gap *x = &a->gaps[i], *y = &b->gaps[i];

		if (x->leaf || y->leaf || !x->like || !y->like ||
		    rail_order(x->like, y->like))
			return false;
	}
	return true;
}

static void check_host(struct gap_search *g, struct short_host s)
{
	const struct railed_host *model = find_model(g, &s);
	struct shape *shape = g->shape;

	if (model) {
		for_each_rail(rail, model)
			if (!rail_like(s.host, rail))
				add_gap(g, &s, rail);
	} else {
		for (size_t n = s.host->n_rails; n < s.usual; n++)
			add_gap(g, &s, NULL);
	}
	if (!s.n_gaps)
		return;
	while (s.leader < shape->n_short_hosts &&
	       !shares_cause(&shape->short_hosts[s.leader], &s))
		s.leader++;
	*APPEND(shape->short_hosts, shape->n_short_hosts) = s;
}

static void check_family(struct gap_search *g, const struct family *family)
{
	struct short_host s = { .usual = usual_rails(family) };

	s.n_usual = count_with(family, s.usual);
	for_each_relative(host, family) {
		s.host = host;
		if (host->is_present && host->n_rails < s.usual &&
		    is_built_alike(&s))
			check_host(g, s);
	}
}

void find_short_hosts(struct shape *shape, const struct fabric *fabric)
{
	struct gap_search g = { shape, &shape->rails,
				.is_free = NEW_ARRAY(bool, fabric->count) };

	for_each_node(node, fabric) {
		if (g.map->by_node[node->index] || !is_adapter(node) ||
		    name_tells_host(node))
			continue;
		*APPEND(g.nameless, g.n_nameless) = node;
		g.is_free[node->index] = true;
	}
	for (size_t i = 0; i < g.map->n_families; i++)
		if (g.map->families[i].n_hosts >= FEWEST_PEERS)
			check_family(&g, &g.map->families[i]);
	free(g.nameless);
	free(g.is_free);
}
