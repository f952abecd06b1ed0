// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "route_check.h"

#include <math.h>

#include "credit_loop.h"
#include "tools/names/hosts.h"
#include "tools/util/fail.h"
#include "route_walk.h"

/*
 * An uplink is lopsided with this many times its share of the host pairs, if it
 * also has this many destinations too many: a few cannot be spread evenly.
 */
#define LOPSIDED_FACTOR 2
#define LOPSIDED_EXCESS 4

struct forwarder {
	const struct routes *table; /* NULL if it is unknown or adaptive */
	uint32_t senders; /* its own hosts' ports */
};

struct load {
	uint64_t pairs;
	uint32_t destinations;
};

struct checker {
	const struct switch_graph *graph;
	struct node **hosts;
	struct route_check *check;
	struct route_walk walk;
	struct forwarder *switches;
	struct load *loads; /* by outlet */
	struct turns *turns; /* by outlet */
	const struct port **destinations;
	size_t n_destinations;
	bool loads_are_known;

	uint32_t last_outlet; /* that leads to the destination in hand */
	struct route_fault fault; /* if it has senders */
};

/* The subnet manager activates a port after it has routed to it. */
static bool leads_to_active_host(const struct outlet *outlet)
{
	const struct port *peer = outlet->port->peer;

	return outlet->is_up && outlet->to == NO_SWITCH &&
	       is_adapter(peer->node) && peer->info.lid &&
	       peer->info.lid < LID_LIMIT && !port_is_inactive(&peer->info) &&
	       !port_is_inactive(&outlet->port->info);
}

static int by_lid(const void *a, const void *b)
{
	return COMPARE((*(const struct port *const *)a)->info.lid,
		       (*(const struct port *const *)b)->info.lid);
}

static void add_switch(struct checker *c, const struct routing *routing,
		       uint32_t s)
{
	const struct vertex *v = &c->graph->switches[s];
	const struct routes *table = routing_find(routing, v->node->info.guid);

	c->switches[s].table = table && !table->adaptive ? table : NULL;
	for (uint32_t o = v->first; o < v->end; o++) {
		const struct outlet *outlet = &c->graph->outlets[o];

		if (!leads_to_active_host(outlet))
			continue;
		c->switches[s].senders++;
		*APPEND(c->destinations, c->n_destinations) =
			outlet->port->peer;
		/* Senders may then choose among several routes. */
		if (outlet->port->peer->info.lmc)
			c->loads_are_known = false;
	}
}

/* The path so far ends at this port of its last switch. */
static enum fate fail_at_port(struct checker *c, enum route_end end,
			      const struct port *at)
{
	struct route_fault *f = &c->fault;

	if (f->senders)
		return FAILS;
	f->end = (uint8_t)end;
	f->at = place_of_port(at);
	f->is_local = c->walk.length == 1;
	f->since = at->state_time;
	for (uint32_t i = 0; i < c->walk.length; i++)
		f->since = later(f->since,
				 c->switches[c->walk.path[i]].table->since);
	return FAILS;
}

static enum fate take_exit(void *checker, uint32_t s, uint32_t *exit)
{
	struct checker *c = checker;
	const struct vertex *v = &c->graph->switches[s];
	const struct routes *table = c->switches[s].table;
	const struct outlet *outlet;
	const struct port *port;
	unsigned int num;

	if (!table)
		return IS_UNKNOWN;
	num = route_to(table, c->fault.lid);
	if (!num || num == NO_ROUTE || num >= v->end - v->first)
		return fail_at_port(c, ROUTE_IS_MISSING, v->node->ports);
	*exit = v->first + num;
	outlet = &c->graph->outlets[*exit];
	if (*exit == c->last_outlet)
		return ARRIVES;
	if (outlet->is_up && outlet->to != NO_SWITCH)
		return ON_THE_WAY;
	port = outlet->port;
	if (port->state == LINK_DOWN)
		return fail_at_port(c, ROUTE_IS_DOWN, port);
	/* Of two ports with one LID, we cannot tell which is right. */
	if (!outlet->is_up || port->peer->info.lid == c->fault.lid)
		return IS_UNKNOWN;
	return fail_at_port(c, ROUTE_STRAYS, port);
}

/* Only the first sender to meet a loop has a path, whose last hop closes it. */
static enum fate fail_in_loop(struct checker *c)
{
	const struct route_walk *w = &c->walk;

	if (!w->length)
		return FAILS;
	return fail_at_port(
		c, ROUTE_LOOPS,
		c->graph->outlets[w->hops[w->path[w->length - 1]].exit].port);
}

/* A pair is on two hosts, so the destination's other rails are no senders. */
static void leave_out_own_host(struct checker *c, const struct port *to)
{
	const struct switch_graph *g = c->graph;

	for_each_adapter(adapter, to->node, c->hosts) {
		for_each_port(port, adapter) {
			uint32_t s = port != to && port_is_cabled(port) ?
					     switch_of(g, port->peer) :
					     NO_SWITCH;

			if (s == NO_SWITCH ||
			    !leads_to_active_host(
				    &g->outlets[outlet_of(g, port->peer)]))
				continue;
			c->check->has_rails = true;
			if (g->switches[s].island ==
			    g->switches[switch_of(g, to->peer)].island)
				c->check->all_pairs -=
					walk_from(&c->walk, s, -1) == ARRIVES;
		}
	}
}

/* Counts what the walk has found on each trunk. */
static void add_flows(struct checker *c)
{
	const struct switch_graph *g = c->graph;

	for (const struct hop *hop; (hop = walk_next_hop(&c->walk));) {
		uint32_t to = g->outlets[hop->exit].to;
		const struct hop *next = &c->walk.hops[to];

		c->loads[hop->exit].pairs += (uint64_t)hop->senders;
		c->loads[hop->exit].destinations++;
		if (!next->is_last)
			turns_add(&c->turns[hop->exit],
				  next->exit - g->switches[to].first);
	}
}

static void check_destination(struct checker *c, const struct port *port)
{
	const struct switch_graph *g = c->graph;
	uint32_t home = switch_of(g, port->peer);
	struct route_fault *f = &c->fault;

	c->last_outlet = outlet_of(g, port->peer);
	walk_to_next_receiver(&c->walk);
	*f = (struct route_fault){ place_of_port(port), .lid = port->info.lid };
	for (uint32_t s = 0; s < g->n_switches; s++) {
		uint32_t senders = c->switches[s].senders - (s == home);
		enum fate fate;

		if (!senders ||
		    g->switches[s].island != g->switches[home].island)
			continue;
		fate = walk_from(&c->walk, s, (int32_t)senders);
		if (fate == LOOPS)
			fate = fail_in_loop(c);
		f->all_senders += senders;
		if (fate == ARRIVES)
			c->check->all_pairs += senders;
		if (fate == IS_UNKNOWN)
			c->loads_are_known = false;
		if (fate == FAILS) {
			f->is_local &= !f->senders;
			f->senders += senders;
		}
	}
	leave_out_own_host(c, port);
	add_flows(c);
	if (f->senders)
		*APPEND(c->check->faults, c->check->n_faults) = *f;
}

static double trunk_bps(const struct outlet *trunk)
{
	return fmax(rate_bps(port_rate(trunk->port)), 1);
}

static double overload(const struct lopsided_uplink *uplink)
{
	return uplink->carried / uplink->share;
}

static void check_uplinks(struct checker *c, uint32_t s)
{
	const struct switch_graph *g = c->graph;
	struct lopsided_uplink worst = { .share = 1 };
	double pairs = 0, destinations = 0, bps = 0;

	for_each_trunk(t, g, s) {
		if (!t->is_up || !is_uplink(g, s, t))
			continue;
		pairs += (double)c->loads[t - g->outlets].pairs;
		destinations += c->loads[t - g->outlets].destinations;
		bps += trunk_bps(t);
	}
	for_each_trunk(t, g, s) {
		const struct load *load = &c->loads[t - g->outlets];
		struct lopsided_uplink uplink;

		if (!load->pairs || !is_uplink(g, s, t))
			continue;
		uplink = (struct lopsided_uplink){ place_of_port(t->port),
						   (double)load->pairs / pairs,
						   trunk_bps(t) / bps };
		if (load->destinations >=
			    uplink.share * destinations + LOPSIDED_EXCESS &&
		    overload(&uplink) > overload(&worst))
			worst = uplink;
	}
	if (overload(&worst) >= LOPSIDED_FACTOR)
		*APPEND(c->check->lopsided, c->check->n_lopsided) = worst;
}

static int by_overload(const void *x, const void *y)
{
	const struct lopsided_uplink *a = x, *b = y;
	int order = COMPARE(overload(b), overload(a));

	return order ? order : by_place(&a->port, &b->port);
}

static void check_credits(struct checker *c)
{
	size_t length;
	uint32_t *loop = find_credit_loop(c->graph, c->turns, &length);

	for (size_t i = 0; i < length; i++)
		*APPEND(c->check->credit_loop, c->check->credit_loop_length) =
			place_of_port(c->graph->outlets[loop[i]].port);
	free(loop);
}

static void count_both_ways(struct checker *c)
{
	const struct switch_graph *g = c->graph;

	c->check->pairs = NEW_ARRAY(uint64_t, g->n_outlets);
	for (uint32_t s = 0; s < g->n_switches; s++)
		for_each_trunk(t, g, s)
			c->check->pairs[t - g->outlets] =
				c->loads[t - g->outlets].pairs +
				c->loads[t->back].pairs;
}

void route_check_init(struct route_check *check, const struct switch_graph *g,
		      struct node **hosts, const struct routing *routing)
{
	struct checker c = {
		.graph = g,
		.hosts = hosts,
		.check = check,
		.walk = walk_create(g, take_exit, &c),
		.switches = NEW_ARRAY(struct forwarder, g->n_switches),
		.loads = NEW_ARRAY(struct load, g->n_outlets),
		.turns = NEW_ARRAY(struct turns, g->n_outlets),
		.loads_are_known = true,
	};

	*check = (struct route_check){ 0 };
	for (uint32_t s = 0; routing->count && s < g->n_switches; s++)
		add_switch(&c, routing, s);
	/* In this order, the tables are read from beginning to end. */
	SORT(c.destinations, c.n_destinations, by_lid);
	for (size_t i = 0; i < c.n_destinations; i++)
		check_destination(&c, c.destinations[i]);
	for (uint32_t s = 0; c.loads_are_known && s < g->n_switches; s++)
		check_uplinks(&c, s);
	SORT(check->lopsided, check->n_lopsided, by_overload);
	check_credits(&c);
	if (c.loads_are_known && c.n_destinations)
		count_both_ways(&c);
	walk_free(&c.walk);
	free(c.switches);
	free(c.loads);
	free(c.turns);
	free(c.destinations);
}

void route_check_free(struct route_check *check)
{
	free(check->faults);
	free(check->lopsided);
	free(check->credit_loop);
	free(check->pairs);
	*check = (struct route_check){ 0 };
}

static uint64_t mix(uint64_t key, uint64_t value)
{
	key = (key ^ value) * 0x9e3779b97f4a7c15U;
	return key ^ key >> 29;
}

static uint64_t mix_outlet(uint64_t key, const struct outlet *outlet,
			   struct node **hosts)
{
	const struct port *port = outlet->port;

	key = mix(mix(key, port->state), (uint64_t)port->state_time);
	if (!outlet->is_up)
		return key;
	key = mix(mix(key, port->peer->node->info.guid), port->peer->num);
	key = mix(mix(key, port->info.width), port->info.speed);
	key = mix(key, hosts[port->peer->node->index]->info.guid);
	key = mix(mix(key, port->peer->info.lid), port->peer->info.lmc);
	return mix(key, leads_to_active_host(outlet));
}

uint64_t cabling_key(const struct switch_graph *g, struct node **hosts)
{
	uint64_t key = 1;

	for (uint32_t o = 0; o < g->n_outlets; o++)
		key = mix_outlet(key, &g->outlets[o], hosts);
	return key;
}

uint64_t route_check_key(uint64_t cabling, const struct routing *routing)
{
	uint64_t key = cabling;

	for (size_t i = 0; i < routing->count; i++)
		key = mix(mix(key, routing->tables[i]->guid),
			  (uint64_t)routing->tables[i]->since);
	return key;
}
