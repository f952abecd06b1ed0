// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "route_check.h"

#include <math.h>

#include "credit_loop.h"
#include "tools/names/hosts.h"
#include "tools/util/fail.h"

/*
 * An uplink is lopsided with this many times its share of the host pairs, if it
 * also has this many destinations too many: a few cannot be spread evenly.
 */
#define LOPSIDED_FACTOR 2
#define LOPSIDED_EXCESS 4

enum fate { ON_THE_WAY, ARRIVES, IS_UNKNOWN, FAILS };

/* A switch, and what becomes of its packets for the destination in hand. */
struct hop {
	const struct routes *table; /* NULL if it is unknown or adaptive */
	uint32_t senders; /* its own hosts' ports */
	uint32_t round; /* the destination for which the members below hold */
	uint32_t exit; /* an outlet */
	uint32_t flow; /* the senders whose packets pass it */
	uint8_t fate;
};

struct load {
	uint64_t pairs;
	uint32_t destinations;
};

struct checker {
	const struct switch_graph *graph;
	struct node **hosts;
	struct route_check *check;
	struct hop *hops; /* by switch */
	struct load *loads; /* by outlet */
	struct turns *turns; /* by outlet */
	const struct port **destinations;
	size_t n_destinations;
	bool loads_are_known;

	uint32_t round, last_outlet;
	/* The switches that reach it by a trunk, each after its next hop. */
	uint32_t *order, n_ordered;
	uint32_t *path, length;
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

	c->hops[s].table = table && !table->adaptive ? table : NULL;
	for (uint32_t o = v->first; o < v->end; o++) {
		const struct outlet *outlet = &c->graph->outlets[o];

		if (!leads_to_active_host(outlet))
			continue;
		c->hops[s].senders++;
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
	f->at = port_key_of(at);
	f->is_local = c->length == 1;
	f->since = at->state_time;
	for (uint32_t i = 0; i < c->length; i++)
		f->since = later(f->since, c->hops[c->path[i]].table->since);
	return FAILS;
}

/* Looks the destination up at one switch. ON_THE_WAY means that it leaves by a trunk. */
static enum fate take_exit(struct checker *c, uint32_t s)
{
	const struct vertex *v = &c->graph->switches[s];
	struct hop *hop = &c->hops[s];
	const struct outlet *outlet;
	const struct port *port;
	unsigned int num;

	if (!hop->table)
		return IS_UNKNOWN;
	num = route_to(hop->table, c->fault.lid);
	if (!num || num == NO_ROUTE || num >= v->end - v->first)
		return fail_at_port(c, ROUTE_IS_MISSING, v->node->ports);
	hop->exit = v->first + num;
	outlet = &c->graph->outlets[hop->exit];
	if (hop->exit == c->last_outlet)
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

/* Follows the tables until they end, or meet a switch whose fate is known. */
static enum fate follow(struct checker *c, uint32_t s)
{
	enum fate fate = ON_THE_WAY;
	const struct outlet *exit = NULL;

	c->length = 0;
	while (fate == ON_THE_WAY && c->hops[s].round != c->round) {
		struct hop *hop = &c->hops[s];

		hop->round = c->round;
		hop->fate = ON_THE_WAY;
		hop->flow = hop->senders;
		c->path[c->length++] = s;
		fate = take_exit(c, s);
		exit = &c->graph->outlets[hop->exit];
		s = fate == ON_THE_WAY ? exit->to : s;
	}
	if (fate == ON_THE_WAY)
		fate = c->hops[s].fate;
	if (fate == ON_THE_WAY && exit)
		fate = fail_at_port(c, ROUTE_LOOPS, exit->port);
	while (c->length) {
		s = c->path[--c->length];
		c->hops[s].fate = (uint8_t)fate;
		if (fate == ARRIVES && c->hops[s].exit != c->last_outlet)
			c->order[c->n_ordered++] = s;
	}
	return fate;
}

static bool arrives(const struct checker *c, uint32_t s)
{
	return c->hops[s].round == c->round && c->hops[s].fate == ARRIVES;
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
			c->hops[s].flow -= arrives(c, s);
			c->check->all_pairs -= arrives(c, s);
		}
	}
}

/* Passes each switch's flow on to the next, the farthest first. */
static void add_flows(struct checker *c)
{
	const struct switch_graph *g = c->graph;

	while (c->n_ordered) {
		const struct hop *hop = &c->hops[c->order[--c->n_ordered]];
		uint32_t to = g->outlets[hop->exit].to;
		struct hop *next = &c->hops[to];

		c->loads[hop->exit].pairs += hop->flow;
		c->loads[hop->exit].destinations++;
		next->flow += hop->flow;
		if (next->exit != c->last_outlet)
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
	c->round++;
	*f = (struct route_fault){ port_key_of(port), .lid = port->info.lid };
	for (uint32_t s = 0; s < g->n_switches; s++) {
		uint32_t senders = c->hops[s].senders - (s == home);
		enum fate fate;

		if (!senders ||
		    g->switches[s].island != g->switches[home].island)
			continue;
		fate = follow(c, s);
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
		uplink = (struct lopsided_uplink){ port_key_of(t->port),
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

	return order ? order : COMPARE(a->port.guid, b->port.guid);
}

static void check_credits(struct checker *c)
{
	size_t length;
	uint32_t *loop = find_credit_loop(c->graph, c->turns, &length);

	for (size_t i = 0; i < length; i++)
		*APPEND(c->check->credit_loop, c->check->credit_loop_length) =
			port_key_of(c->graph->outlets[loop[i]].port);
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
		g,
		hosts,
		check,
		NEW_ARRAY(struct hop, g->n_switches),
		NEW_ARRAY(struct load, g->n_outlets),
		NEW_ARRAY(struct turns, g->n_outlets),
		.loads_are_known = true,
		.order = NEW_ARRAY(uint32_t, g->n_switches),
		.path = NEW_ARRAY(uint32_t, g->n_switches),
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
	free(c.hops);
	free(c.loads);
	free(c.turns);
	free(c.destinations);
	free(c.order);
	free(c.path);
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
