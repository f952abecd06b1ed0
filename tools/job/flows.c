// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "flows.h"

#include "tools/names/hosts.h"
#include "tools/survey/route_check.h"
#include "tools/survey/route_walk.h"

#define NONE NO_SWITCH

/* One for each of the graph's switches. */
struct forwarder {
	const struct routes *routes;
	uint32_t leaf; /* its place among the leaves, or NONE */
	uint32_t subnet; /* the same for switches that cables connect */
};

struct member {
	const struct port *port;
	uint32_t leaf,
		link; /* its switch among the leaves, and that one's port */
	uint32_t next_of_host; /* in a circle */
	uint32_t rail; /* its number among its host's, if all hosts have like ones; or else 0 */
	uint16_t lid;
};

struct leaf {
	uint32_t hop;
	uint32_t subnet;
};

struct flows {
	const struct inventory *inv;
	struct node **hosts; /* see group_hosts() */
	const struct switch_graph *graph;
	struct forwarder *switches;
	int32_t *leaving; /* by outlet: the pairs that are counted now */
	struct crossing *crossings; /* by outlet */
	struct member *members;
	struct leaf *leaves;
	size_t n_members, n_leaves;
	int32_t *senders; /* by leaf and rail */
	uint32_t n_rails; /* that are told apart */
	bool has_rails, has_down_trunk;
	struct spread reach;
	struct route_walk walk;
	const struct member *receiver; /* of the walk */
	int64_t pairs, most_pairs, unknown_pairs;
	uint64_t hash; /* of the routes that are counted now */
	bool *unknown; /* for each receiver's leaf and sender's leaf; or NULL */
	bool has_astray;
};

static void add_member(struct flows *f, const struct port *port)
{
	uint32_t hop = switch_of(f->graph, port->peer);

	if (hop == NONE)
		return;
	if (f->switches[hop].leaf == NONE) {
		f->switches[hop].leaf = (uint32_t)f->n_leaves;
		*APPEND(f->leaves, f->n_leaves) =
			(struct leaf){ hop, f->switches[hop].subnet };
	}
	*APPEND(f->members, f->n_members) =
		(struct member){ port, f->switches[hop].leaf,
				 outlet_of(f->graph, port->peer) };
}

static void add_host(struct flows *f, struct node *one, const bool *chosen,
		     bool *done)
{
	size_t first = f->n_members;

	for_each_adapter(adapter, one, f->hosts) {
		done[adapter->index] = true;
		for_each_port(port, adapter)
			if (chosen[adapter->index] && port_is_cabled(port))
				add_member(f, port);
	}
	for (size_t i = first; i < f->n_members; i++)
		f->members[i].next_of_host =
			(uint32_t)(i + 1 < f->n_members ? i + 1 : first);
	f->has_rails |= f->n_members > first + 1;
}

/* The outlet by which a switch sends to a receiver, or NONE. */
static uint32_t exit_of(const struct flows *f, uint32_t s,
			const struct member *to)
{
	const struct vertex *v = &f->graph->switches[s];
	uint32_t exit = v->first + route_to(f->switches[s].routes, to->lid);

	return exit < v->end ? exit : NONE;
}

/* These may be the routes of the past, so it does not matter which links are up now. */
static enum fate take_exit(void *flows, uint32_t s, uint32_t *exit)
{
	const struct flows *f = flows;
	const struct forwarder *at = &f->switches[s];

	if (at->leaf == f->receiver->leaf)
		return ARRIVES;
	if (!at->routes || at->routes->adaptive || !f->receiver->lid)
		return IS_UNKNOWN;
	*exit = exit_of(f, s, f->receiver);
	return *exit == NONE || f->graph->outlets[*exit].to == NONE ?
		       FAILS :
		       ON_THE_WAY;
}

/* Searches anew from one switch. */
static void spread_from_switch(struct flows *f, uint32_t s, bool only_up)
{
	spread_clear(&f->reach);
	spread_from(&f->reach, s);
	spread_over_trunks(&f->reach, f->graph, only_up);
}

/* Numbers the rails, if each host has the same ones as the first. */
static void match_rails(struct flows *f, const struct rail_map *map)
{
	const struct railed_host *first =
		f->n_members ? map->by_node[f->members->port->node->index] :
			       NULL;
	bool are_alike = first;

	for (size_t i = 0; are_alike && i < f->n_members; i++) {
		const struct rail *own =
			rail_behind(map, f->members[i].port->peer);
		const struct rail *like =
			own && own->host->n_rails == first->n_rails ?
				rail_like(first, own) :
				NULL;

		are_alike = like;
		f->members[i].rail = like ? (uint32_t)(like - first->rails) : 0;
	}
	f->n_rails = are_alike ? (uint32_t)first->n_rails : 1;
	f->senders = NEW_ARRAY(int32_t, f->n_leaves * f->n_rails);
	for (struct member *m = f->members;
	     f->n_members && m < f->members + f->n_members; m++) {
		m->rail = are_alike ? m->rail : 0;
		f->senders[m->leaf * f->n_rails + m->rail]++;
	}
}

static void find_subnets(struct flows *f)
{
	for (uint32_t s = 0; s < f->graph->n_switches; s++) {
		f->switches[s].leaf = NONE;
		for_each_trunk(t, f->graph, s)
			f->has_down_trunk |= !t->is_up;
		if (f->switches[s].subnet)
			continue;
		spread_from_switch(f, s, false);
		for_each_in(other, &f->reach)
			f->switches[*other].subnet = s + 1;
	}
}

struct flows *flows_create(const struct fabric *fabric,
			   const struct survey *survey,
			   const struct inventory *inv, const bool *chosen)
{
	const struct switch_graph *g = &survey->graph;
	struct flows *f = must(malloc(sizeof(*f)));
	bool *done = NEW_ARRAY(bool, fabric->count);

	*f = (struct flows){
		.inv = inv,
		.hosts = survey->hosts,
		.graph = g,
		.switches = NEW_ARRAY(struct forwarder, g->n_switches),
		.leaving = NEW_ARRAY(int32_t, g->n_outlets),
		.crossings = NEW_ARRAY(struct crossing, g->n_outlets),
		.reach = spread_create(g->n_switches),
		.walk = walk_create(g, take_exit, f),
	};
	find_subnets(f);
	for (size_t i = 0; i < fabric->count; i++)
		if (chosen[i] && !done[i] && is_adapter(node_at(fabric, i)))
			add_host(f, node_at(fabric, i), chosen, done);
	match_rails(f, &survey->shape.rails);
	free(done);
	return f;
}

void flows_destroy(struct flows *f)
{
	if (!f)
		return;
	free(f->senders);
	free(f->switches);
	free(f->leaving);
	free(f->crossings);
	free(f->members);
	free(f->leaves);
	spread_free(&f->reach);
	walk_free(&f->walk);
	free(f->unknown);
	free(f);
}

static void note_unknown(struct flows *f, uint32_t to, uint32_t from, int32_t n)
{
	if (!f->unknown)
		f->unknown = NEW_ARRAY(bool, f->n_leaves * f->n_leaves);
	f->unknown[to * f->n_leaves + from] = true;
	f->unknown_pairs += n;
	f->pairs += n;
}

/* A receiver that its own switch has no route to was away. */
static bool was_there(const struct flows *f, const struct member *to)
{
	uint32_t s = f->leaves[to->leaf].hop;

	return f->switches[s].routes && exit_of(f, s, to) != NONE;
}

/* Counts n senders of a leaf, which may be negative, if their route arrives. */
static void add_senders(struct flows *f, uint32_t leaf, const struct member *to,
			int32_t n)
{
	uint32_t at = f->leaves[leaf].hop;
	enum fate fate;

	if (f->leaves[leaf].subnet != f->leaves[to->leaf].subnet)
		return;
	fate = walk_from(&f->walk, at, n);
	if (fate == ARRIVES) {
		f->pairs += n;
	} else if (fate == IS_UNKNOWN) {
		note_unknown(f, to->leaf, leaf, n);
	} else {
		f->has_astray |= was_there(f, to);
	}
}

static void count_receiver(struct flows *f, const struct member *to,
			   int32_t sign)
{
	const struct member *own = to;

	f->receiver = to;
	walk_to_next_receiver(&f->walk);
	for (uint32_t leaf = 0; leaf < f->n_leaves; leaf++)
		if (f->senders[leaf * f->n_rails + to->rail])
			add_senders(
				f, leaf, to,
				sign * f->senders[leaf * f->n_rails + to->rail]);
	do {
		if (own->rail == to->rail)
			add_senders(f, own->leaf, to, -sign);
		own = &f->members[own->next_of_host];
	} while (own != to);
	for (const struct hop *hop; (hop = walk_next_hop(&f->walk));) {
		f->leaving[hop->exit] += hop->senders;
		f->hash += (uint64_t)hop->senders * (hop->exit + 1) *
			   (hop->exit + to->link + 1) * (to->link + 1);
	}
}

/* Marks what the other rails of other hosts would use to reach a receiver. */
static void mark_across_rails(struct flows *f, const struct member *to)
{
	f->receiver = to;
	walk_to_next_receiver(&f->walk);
	for (uint32_t leaf = 0; f->n_members > f->n_rails && leaf < f->n_leaves;
	     leaf++)
		if (f->leaves[leaf].subnet == f->leaves[to->leaf].subnet &&
		    walk_from(&f->walk, f->leaves[leaf].hop, 1) == IS_UNKNOWN)
			note_unknown(f, to->leaf, leaf, 0);
	for (const struct hop *hop; (hop = walk_next_hop(&f->walk));)
		f->crossings[hop->exit].is_possible =
			f->crossings[f->graph->outlets[hop->exit].back]
				.is_possible = true;
}

static void bind(struct flows *f, const struct routing *routing)
{
	for (uint32_t s = 0; s < f->graph->n_switches; s++)
		f->switches[s].routes = routing_find(
			routing, f->graph->switches[s].node->info.guid);
}

/* Marks the LIDs whose routes differ. Returns whether all of them may. */
static bool find_changes(const struct flows *f, const struct routing *a,
			 const struct routing *b, bool *changed)
{
	for (uint32_t s = 0; s < f->graph->n_switches; s++) {
		uint64_t guid = f->graph->switches[s].node->info.guid;
		const struct routes *x = routing_find(a, guid);
		const struct routes *y = routing_find(b, guid);

		if (!x && !y)
			continue;
		if (!x || !y || x->adaptive != y->adaptive)
			return true;
		if (x->since == y->since)
			continue;
		for (size_t i = 0; i < f->n_members; i++)
			changed[i] |= route_to(x, f->members[i].lid) !=
				      route_to(y, f->members[i].lid);
	}
	return false;
}

/* Which of its several LIDs a port is reached by is unknown. */
static uint16_t lid_of(const struct flows *f, const struct routing *routing,
		       const struct port *port)
{
	return port->info.lmc ? 0 : routing_lid(routing, f->inv, port);
}

static void keep_most(struct flows *f)
{
	for (uint32_t o = 0; o < f->graph->n_outlets; o++) {
		uint32_t back = f->leaving[o] ? f->graph->outlets[o].back : o;
		uint32_t both = (uint32_t)(f->leaving[o] + f->leaving[back]);

		if (both > f->crossings[o].pairs)
			f->crossings[o].pairs = f->crossings[back].pairs = both;
	}
	f->most_pairs = MAX(f->most_pairs, f->pairs);
}

bool flows_add(struct flows *f, const struct routing *routing,
	       const struct routing *after)
{
	bool *changed = NEW_ARRAY(bool, f->n_members);
	bool all = !after || find_changes(f, routing, after, changed);
	bool was_known = after && !f->unknown_pairs;
	uint64_t hash = f->hash;

	for (size_t i = 0; i < f->n_members; i++) {
		struct member *m = &f->members[i];
		uint16_t lid = lid_of(f, routing, m->port);

		changed[i] |= all || lid != m->lid;
		if (after && changed[i])
			count_receiver(f, m, -1);
		m->lid = lid;
	}
	bind(f, routing);
	for (size_t i = 0; i < f->n_members; i++)
		if (changed[i])
			count_receiver(f, &f->members[i], 1);
	for (size_t i = 0; f->n_rails > 1 && i < f->n_members; i++)
		if (changed[i])
			mark_across_rails(f, &f->members[i]);
	keep_most(f);
	free(changed);
	return was_known && !f->unknown_pairs && f->hash != hash;
}

uint64_t flows_pairs(const struct flows *f)
{
	return (uint64_t)f->most_pairs;
}

/* Goes out from a receiver's leaf, and comes back from the senders' downhill. */
static void mark_shortest(struct flows *f, uint32_t to, bool only_up,
			  bool *wanted)
{
	const uint32_t *distance = f->reach.depth, *queue = f->reach.list;
	size_t n;

	spread_from_switch(f, f->leaves[to].hop, only_up);
	n = f->reach.count;
	for (size_t i = 0; i < n; i++) {
		uint32_t leaf = f->switches[queue[i]].leaf;

		wanted[queue[i]] = leaf != NONE &&
				   f->unknown[to * f->n_leaves + leaf];
	}
	while (n--) {
		if (!wanted[queue[n]])
			continue;
		for_each_trunk(t, f->graph, queue[n]) {
			if ((only_up && !t->is_up) ||
			    distance[t->to] + 1 != distance[queue[n]])
				continue;
			wanted[t->to] = true;
			f->crossings[t - f->graph->outlets].is_possible = true;
			f->crossings[t->back].is_possible = true;
		}
	}
}

void flows_finish(struct flows *f)
{
	bool *wanted = NEW_ARRAY(bool, f->graph->n_switches);

	/* A trunk that is down now may or may not have been then. */
	for (uint32_t to = 0; f->unknown && to < f->n_leaves; to++) {
		mark_shortest(f, to, false, wanted);
		if (f->has_down_trunk)
			mark_shortest(f, to, true, wanted);
	}
	free(wanted);
}

const struct crossing *flows_at(const struct flows *f, size_t node_index)
{
	uint32_t s = f->graph->by_node[node_index];

	return s == NO_SWITCH ? NULL :
				&f->crossings[f->graph->switches[s].first];
}

bool flows_are_known(const struct flows *f)
{
	return !f->unknown;
}

bool flows_all_arrive(const struct flows *f)
{
	return !f->has_astray;
}

const char *flows_unit(const struct flows *f)
{
	return pairs_unit(f->has_rails);
}
