// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "readings.h"

/* After so many passes, a limited member looks again at what was closed to it. */
#define BARRED_PASSES 20
#define NARROW_SIZE 44 /* of PortCounters */

/* The reading of one endpoint's ports, a query at a time. */
struct counter_scan {
	struct readings *readings;
	struct map_port *port, *last;
	struct endpoint *endpoint;
	uint8_t narrow[NARROW_SIZE]; /* this port's first reply */
	bool holds; /* this port's readings */
	bool has_failed; /* for a port before this one */
};

static reply_fn take_identity, take_p_keys, take_abilities, take_narrow,
	take_extended;

static void ask_by_smp(struct counter_scan *s, uint16_t attribute,
		       reply_fn *done)
{
	wire_ask(s->readings->wire, &s->port->node->target,
		 (struct mad_query){ BY_LID, attribute,
				     .address = &s->endpoint->by_lid,
				     .done = done, .owner = s });
}

static void ask_agent(struct counter_scan *s, uint16_t attribute,
		      reply_fn *done)
{
	struct map_node *node = s->port->node;

	wire_ask(s->readings->wire, &node->target,
		 (struct mad_query){ TO_AGENT, attribute, s->port->seen.num,
				     .is_adapter = node->info.kind != SWITCH,
				     .address = &s->endpoint->agent,
				     .done = done, .owner = s });
}

static void suspect(struct counter_scan *s)
{
	s->port->suspect = s->readings->has_suspects = true;
}

static void give_up(struct counter_scan *s)
{
	s->port->node->ports->suspect = true;
	s->endpoint->knows_agent = false;
	suspect(s);
}

static void count_barred(struct counter_scan *s)
{
	for (; s->port <= s->last; s->port++)
		s->readings->ports_barred += s->port->seen.info.port_state >
					     PORT_DOWN;
}

/* Each query would count there as a violation of the partition, and raise a trap. */
static void bar(struct counter_scan *s)
{
	s->endpoint->barred_until = s->readings->pass + BARRED_PASSES;
	count_barred(s);
}

static void read_port(struct counter_scan *s)
{
	while (s->port <= s->last &&
	       !map_port_is_seen(s->readings->map, s->port))
		s->port++;
	if (s->port <= s->last)
		ask_agent(s, IB_GSI_PORT_COUNTERS, take_narrow);
}

/* A node that is silent about two ports in a row is spared the rest. */
static void next_port(struct counter_scan *s, const struct mad_query *q,
		      bool answered)
{
	bool silent = !answered && !q->refused;

	if (silent && (s->has_failed || s->port == s->last)) {
		give_up(s);
		return;
	}
	s->has_failed = silent;
	s->port++;
	read_port(s);
}

/* It is 0 for a port without errors, as for one that has not been read. */
static uint64_t hash_of(const struct reading *r, counter_set set)
{
	uint64_t hash = HASH_SEED;

	if (!counters_nonzero(r->value, set))
		return 0;
	for_each_counter(c, set)
		hash = hash_bytes(hash, &r->value[c], sizeof(r->value[c]));
	return hash;
}

static void pass_on(struct counter_scan *s, struct reading *r)
{
	struct readings *all = s->readings;

	r->guid = s->port->node->info.guid;
	r->num = s->port->seen.num;
	r->time = now_ns();
	if (!s->holds) {
		all->take(all->context, r);
		return;
	}
	suspect(s);
	if (all->n_held == all->held_size) {
		all->held_size = 2 * all->held_size + 64;
		all->held = must(reallocarray(all->held, all->held_size,
					      sizeof(*all->held)));
	}
	all->held[all->n_held++] =
		(struct held){ *r, s->endpoint->address.lid };
}

static void pass_on_port(struct counter_scan *s, const uint8_t *extended)
{
	const struct agent_abilities *a = &s->endpoint->abilities;
	struct map_port *port = s->port;
	struct reading r;

	if (a->has_wide_errors && !port->wide_errors)
		port->wide_errors = must(calloc(1, sizeof(*port->wide_errors)));
	r = errors_decode(a, s->narrow, extended, port->wide_errors);
	s->holds = hash_of(&r, ERROR_COUNTERS) != port->errors;
	port->errors = hash_of(&r, ERROR_COUNTERS);
	port->cable_errors = hash_of(&r, CABLE_COUNTERS);
	port->drops = r.value[LINK_DOWNED];
	pass_on(s, &r);
	r = traffic_decode(a, s->narrow, extended);
	if (r.counters)
		pass_on(s, &r);
}

static void take_narrow(const struct mad_query *q, const uint8_t *data)
{
	struct counter_scan *s = q->owner;
	const struct agent_abilities *a = &s->endpoint->abilities;
	/* A port that is down has no traffic to ask about. */
	bool has_traffic = s->port->seen.info.port_state > PORT_DOWN;

	if (!data) {
		next_port(s, q, false);
		return;
	}
	memcpy(s->narrow, data, sizeof(s->narrow));
	if (a->has_wide_errors || (a->wide_data && has_traffic)) {
		ask_agent(s, IB_GSI_PORT_COUNTERS_EXT, take_extended);
		return;
	}
	pass_on_port(s, NULL);
	next_port(s, q, true);
}

static void take_extended(const struct mad_query *q, const uint8_t *data)
{
	pass_on_port(q->owner, data);
	next_port(q->owner, q, data);
}

static void take_abilities(const struct mad_query *q, const uint8_t *data)
{
	struct counter_scan *s = q->owner;
	struct endpoint *e = s->endpoint;

	if (!data && !q->refused) {
		(s->readings->is_limited ? bar : give_up)(s);
		return;
	}
	/* ClassPortInfo is optional, and an agent without it has only the basics. */
	e->knows_agent = true;
	e->abilities = data ? agent_abilities_decode(data) :
			      (struct agent_abilities){ 0 };
	read_port(s);
}

static void ask_abilities(struct counter_scan *s)
{
	s->endpoint->agent = s->endpoint->by_lid;
	ask_agent(s, CLASS_PORT_INFO, take_abilities);
}

/* A limited member can talk only to full members. */
static void take_p_keys(const struct mad_query *q, const uint8_t *data)
{
	if (data && has_full_membership(data))
		ask_abilities(q->owner);
	else
		bar(q->owner);
}

/* Counters do not say whose they are, and a LID can pass to another node. */
static void take_identity(const struct mad_query *q, const uint8_t *data)
{
	struct counter_scan *s = q->owner;
	struct endpoint *e = s->endpoint;

	e->is_confirmed = data && identity_decode(data).port_guid == e->guid;
	if (!e->is_confirmed)
		give_up(s);
	else if (e->barred_until)
		count_barred(s);
	else if (e->knows_agent)
		read_port(s);
	else if (s->readings->is_limited)
		ask_by_smp(s, IB_ATTR_PKEY_TBL, take_p_keys);
	else
		ask_abilities(s);
}

static void start_scan(struct readings *r, struct map_port *first,
		       struct map_port *last)
{
	struct endpoint *e = first->endpoint;
	struct counter_scan *s;

	if (!is_unicast(e->address.lid))
		return;
	if (!r->is_limited || r->pass >= e->barred_until)
		e->barred_until = 0;
	s = &r->scans[r->n_scans++];
	*s = (struct counter_scan){ r, first, last, e };
	ask_by_smp(s, IB_ATTR_NODE_INFO, take_identity);
}

void readings_start(struct readings *r)
{
	size_t most = 1;

	for (size_t i = 0; i < r->map->count; i++)
		most += r->map->nodes[i]->info.kind == SWITCH ?
				1 :
				r->map->nodes[i]->info.last_port;
	r->scans = must(calloc(most, sizeof(*r->scans)));
	for (size_t i = 0; i < r->map->count; i++) {
		struct map_node *node = r->map->nodes[i];

		if (node->info.kind == SWITCH)
			start_scan(r, node->ports + !node->info.enhanced_port0,
				   node->ports + node->info.last_port);
		else
			for_each_map_port(port, node)
				if (map_port_is_addressable(r->map, port))
					start_scan(r, port, port);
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
	free(r->scans);
}
