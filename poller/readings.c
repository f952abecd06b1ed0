// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "readings.h"

#include "walk.h"

#define CLASS_PORT_INFO 0x01
#define PORT_COUNTERS 0x12
#define PORT_COUNTERS_EXTENDED 0x1d

/* Of the agent's CapabilityMask, and of the last byte of its second one. */
#define HAS_ALL_WIDE 0x200
#define HAS_WIDE_DATA 0x400
#define HAS_XMIT_WAIT 0x1000
#define HAS_WIDE_ERRORS 0x40

#define ERRORS COUNTER_RANGE(SYMBOL_ERRORS, VL15_DROPPED)
#define BASIC_DATA COUNTER_RANGE(XMIT_BYTES, RCV_PACKETS)

/* The reading of one endpoint's ports, a query at a time. */
struct tour {
	struct readings *readings;
	struct map_port *port, *last;
	struct endpoint *endpoint;
	struct agent_address own_lid;
	bool holds; /* this port's readings */
	bool has_failed; /* for a port before this one */
};

static reply_fn take_identity, take_abilities, take_counters, take_extended;

static void ask(struct tour *t, uint16_t attribute, reply_fn *done)
{
	wire_ask(t->readings->wire, &t->port->node->target,
		 (struct query){ TO_AGENT, attribute, t->port->seen.num,
				 .address = &t->endpoint->agent, .done = done,
				 .owner = t });
}

static void suspect(struct tour *t)
{
	t->port->suspect = t->readings->has_suspects = true;
}

static void give_up(struct tour *t)
{
	t->port->node->ports->suspect = true;
	t->endpoint->knows_agent = false;
	suspect(t);
}

static void read_port(struct tour *t)
{
	while (t->port <= t->last &&
	       !map_port_is_seen(t->readings->map, t->port))
		t->port++;
	if (t->port > t->last)
		return;
	t->holds = false;
	if (t->endpoint->has_wide_errors)
		ask(t, PORT_COUNTERS_EXTENDED, take_extended);
	else
		ask(t, PORT_COUNTERS, take_counters);
}

/* A node that is silent about two ports in a row is spared the rest. */
static void next_port(struct tour *t, const struct query *q, bool answered)
{
	bool silent = !answered && !q->refused;

	if (silent && (t->has_failed || t->port == t->last)) {
		give_up(t);
		return;
	}
	t->has_failed = silent;
	t->port++;
	read_port(t);
}

static uint64_t hash_of(const struct reading *r, counter_set set)
{
	uint64_t hash = 0;

	for_each_counter(c, set)
		hash = hash * 31 + r->value[c];
	return hash;
}

static void pass_on(struct tour *t, struct reading *r)
{
	struct readings *all = t->readings;

	r->guid = t->port->node->info.guid;
	r->num = t->port->seen.num;
	r->time = now_ns();
	if (r->bank == ERROR_BANK) {
		t->holds = hash_of(r, ERRORS) != t->port->errors;
		t->port->errors = hash_of(r, ERRORS);
		t->port->cable_errors = hash_of(r, CABLE_COUNTERS);
	}
	if (!t->holds) {
		all->take(all->context, r);
		return;
	}
	suspect(t);
	if (all->n_held == all->held_size) {
		all->held_size = 2 * all->held_size + 64;
		all->held = must(reallocarray(all->held, all->held_size,
					      sizeof(*all->held)));
	}
	all->held[all->n_held++] =
		(struct held){ *r, t->endpoint->address.lid };
}

static void take_counters(const struct query *q, const uint8_t *data)
{
	/* The offset of each counter of the table, in bits. */
	static const uint16_t offsets[] = { 32,	 48,  56,  64,	80,  96,
					    112, 128, 136, 152, 156, 176,
					    320, 192, 224, 256, 288 };
	struct tour *t = q->owner;
	uint16_t abilities = t->endpoint->abilities;
	struct reading r = { .counters = ERRORS | (abilities & HAS_XMIT_WAIT ?
							   COUNTER(XMIT_WAIT) :
							   0) };

	for (int c = 0; data && c <= RCV_PACKETS; c++) {
		unsigned int bits = c < XMIT_BYTES ? counters[c].bits : 32;
		unsigned int end = offsets[c] + bits, size = (bits + 7) / 8;

		r.value[c] = big_endian(data + offsets[c] / 8, size) >>
				     (-end % 8) &
			     (UINT64_MAX >> (64 - bits));
	}
	if (data)
		pass_on(t, &r);
	/* A port that is down has no traffic to ask about. */
	if (data && (abilities & (HAS_ALL_WIDE | HAS_WIDE_DATA))) {
		if (t->port->seen.info.port_state > PORT_DOWN) {
			ask(t, PORT_COUNTERS_EXTENDED, take_extended);
			return;
		}
	} else if (data) {
		r.bank = DATA_BANK;
		r.bits = 32;
		r.counters = BASIC_DATA;
		pass_on(t, &r);
	}
	next_port(t, q, data);
}

static void take_extended(const struct query *q, const uint8_t *data)
{
	struct tour *t = q->owner;
	struct reading r = {
		.counters = COUNTER_RANGE(SYMBOL_ERRORS, XMIT_WAIT), .bits = 64
	};

	if (data && t->endpoint->has_wide_errors) {
		for_each_counter(c, r.counters)
			r.value[c] = big_endian(data + 72 + 8 * c, 8);
		pass_on(t, &r);
	}
	if (data) {
		r.bank = DATA_BANK;
		r.counters = t->endpoint->abilities & HAS_ALL_WIDE ?
				     COUNTER_RANGE(XMIT_BYTES,
						   MULTICAST_RCV_PACKETS) :
				     BASIC_DATA;
		for_each_counter(c, r.counters)
			r.value[c] =
				big_endian(data + 8 + 8 * (c - XMIT_BYTES), 8);
		pass_on(t, &r);
	}
	next_port(t, q, data);
}

static void take_abilities(const struct query *q, const uint8_t *data)
{
	struct tour *t = q->owner;
	struct endpoint *e = t->endpoint;

	if (!data && !q->refused) {
		give_up(t);
		return;
	}
	/* ClassPortInfo is optional, and an agent without it has only the basics. */
	e->knows_agent = true;
	e->abilities = data ? (uint16_t)big_endian(data + 2, 2) : 0;
	e->has_wide_errors = data && (data[7] & HAS_WIDE_ERRORS);
	read_port(t);
}

/* Counters do not say whose they are, and a LID can pass to another node. */
static void take_identity(const struct query *q, const uint8_t *data)
{
	struct tour *t = q->owner;

	if (!data || identity_decode(data).port_guid != t->endpoint->guid) {
		give_up(t);
	} else if (t->endpoint->knows_agent) {
		read_port(t);
	} else {
		t->endpoint->agent = t->own_lid;
		ask(t, CLASS_PORT_INFO, take_abilities);
	}
}

static void plan_tour(struct readings *r, struct map_port *first,
		      struct map_port *last)
{
	uint16_t lid = first->endpoint->address.lid;
	struct tour *t;

	if (!is_unicast(lid))
		return;
	t = &r->tours[r->n_tours++];
	*t = (struct tour){ r, first, last, first->endpoint, { lid } };
	wire_ask(r->wire, &first->node->target,
		 (struct query){ BY_LID, NODE_INFO, .address = &t->own_lid,
				 .done = take_identity, .owner = t });
}

void readings_start(struct readings *r)
{
	size_t most = 1;

	for (size_t i = 0; i < r->map->count; i++)
		most += r->map->nodes[i]->info.kind == SWITCH ?
				1 :
				r->map->nodes[i]->info.last_port;
	r->tours = must(calloc(most, sizeof(*r->tours)));
	for (size_t i = 0; i < r->map->count; i++) {
		struct map_node *node = r->map->nodes[i];

		if (node->info.kind == SWITCH)
			plan_tour(r, node->ports + !node->info.enhanced_port0,
				  node->ports + node->info.last_port);
		else
			for_each_map_port(port, node)
				if (port->seen.num &&
				    map_port_is_seen(r->map, port))
					plan_tour(r, port, port);
	}
}

void readings_finish(struct readings *r)
{
	for (size_t i = 0; i < r->n_held; i++) {
		const struct held *h = &r->held[i];
		struct map_node *node = map_find(r->map, h->reading.guid);

		/* If its LID has changed since, the reply may have been another's. */
		if (!node ||
		    node->ports[h->reading.num].endpoint->address.lid == h->lid)
			r->take(r->context, &h->reading);
	}
	free(r->held);
	free(r->tours);
	*r = (struct readings){ r->map, r->wire, r->take, r->context };
}
