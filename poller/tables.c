// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tables.h"

#define NVIDIA_ROUTING_INFO 0xff20
#define QUERIES_IN_A_PASS 8192
/* A link that never stops flapping holds the reading up for so many passes. */
#define LONGEST_WAIT 10
/* A switch that lacks NVIDIA's routing info is asked again after so many. */
#define PASSES_FOR_ROUTING_INFO 120

enum { IS_HOST = 1, IS_USED = 2 }; /* the low bits of a LID's place */

static reply_fn take_block;

#define for_each_block(b, t) \
	for (struct block *b = (t)->blocks; b < (t)->blocks + N_BLOCKS; b++)

static uint64_t bit_of(size_t lid)
{
	return (uint64_t)1 << lid % BLOCK_SIZE;
}

static void expect_change(struct tables *t, size_t lid)
{
	t->blocks[lid / BLOCK_SIZE].may_change |= bit_of(lid);
	t->blocks[lid / BLOCK_SIZE].is_due = true;
}

static void expect_all_to_change(struct tables *t)
{
	for_each_block(b, t) {
		b->may_change = UINT64_MAX;
		b->is_due = true;
	}
}

/* By LID where the switch answers there, as a directed route costs each hop's CPU. */
static void ask(struct tables *t, struct map_node *node, uint16_t attribute,
		uint16_t block, reply_fn *done)
{
	struct endpoint *e = node->ports->endpoint;

	wire_ask(t->wire, &node->target,
		 (struct mad_query){ e->is_confirmed ? BY_LID : BY_PATH,
				     attribute, .modifier = block,
				     .path = node->path, .address = &e->by_lid,
				     .done = done, .owner = t,
				     .subject = node });
}

static void ask_from(struct tables *t, struct map_node *node, uint16_t block)
{
	for (; block < N_BLOCKS; block++) {
		const struct block *b = &t->blocks[block];

		if (node->reads_whole_table ? b->is_used : b->is_chosen) {
			ask(t, node, IB_ATTR_LINEARFORWTBL, block, take_block);
			return;
		}
	}
}

static bool leads_nowhere(const struct map_node *node, uint8_t port)
{
	return port > node->info.last_port ||
	       node->ports[port].seen.info.port_state == PORT_DOWN;
}

static void take_route(struct tables *t, struct map_node *node, size_t lid,
		       uint8_t port)
{
	struct block *b = &t->blocks[lid / BLOCK_SIZE];
	uint8_t before = node->routes->port[lid];

	b->has_dead_end |= (t->places[lid] & IS_HOST) &&
			   leads_nowhere(node, port);
	if (port == before)
		return;
	node->routes->port[lid] = port;
	t->has_news = true;
	if (node->reads_whole_table || !t->places[lid] ||
	    (b->may_change & bit_of(lid)))
		return;
	/* The manager may know before us that a host has left. Then look again. */
	if (port == NO_ROUTE)
		b->vanished |= bit_of(lid);
	else
		t->is_surprised = true;
}

static void take_block(const struct mad_query *q, const uint8_t *data)
{
	struct map_node *node = q->subject;
	struct tables *t = q->owner;
	size_t first = q->modifier * (size_t)BLOCK_SIZE;

	/* With a part of its table missing, the switch's routes are unknown. */
	if (!data) {
		t->has_news |= !node->reads_whole_table;
		free(node->routes);
		node->routes = NULL;
		return;
	}
	for (size_t i = 0; i < BLOCK_SIZE && first + i <= t->top; i++)
		take_route(t, node, first + i, data[i]);
	ask_from(t, node, q->modifier + 1);
}

/* A switch that does not know of adaptive routing refuses this, or is silent. */
static void take_routing_info(const struct mad_query *q, const uint8_t *data)
{
	struct map_node *node = q->subject;
	struct tables *t = q->owner;

	/* A lost reply does not make an adaptive switch a static one. */
	if (data)
		node->is_adaptive = data[3] & 1;
	t->has_news |= node->routes->adaptive != node->is_adaptive;
	node->routes->adaptive = node->is_adaptive;
	node->lacks_routing_info = !data && !node->is_adaptive;
	ask_from(t, node, 0);
}

static uint64_t place_of(const struct map_port *port)
{
	const uint64_t facts[] = { port->endpoint->guid, port->seen.num,
				   port->seen.peer_guid, port->seen.peer_num };

	return hash_bytes(HASH_SEED, facts, sizeof(facts));
}

/* The manager makes a link Active only after it has set the routes over it. */
static bool is_routed(const struct map *map, const struct map_port *port)
{
	return map_port_is_seen(map, port) &&
	       (!port->seen.num || port->seen.info.port_state == PORT_ACTIVE);
}

static void add_lids(uint64_t *places, const struct map_port *port)
{
	const struct port_address *a = &port->endpoint->address;

	for (unsigned int lid = a->lid;
	     a->lid && lid < a->lid + BIT(a->lmc) && lid < LID_LIMIT; lid++)
		places[lid] = place_of(port) << 2 | IS_USED |
			      (port->seen.num ? IS_HOST : 0);
}

static void take_places(struct tables *t, const uint64_t *places)
{
	for_each_block(b, t)
		b->is_used = false;
	for (uint16_t lid = 0; lid < LID_LIMIT; lid++) {
		if (places[lid] && places[lid] != t->places[lid])
			expect_change(t, lid);
		if (places[lid] && lid > t->top)
			t->top = lid;
		t->blocks[lid / BLOCK_SIZE].is_used |= !!places[lid];
		t->places[lid] = places[lid];
	}
}

/* Makes the blocks due that the map's changes since the last pass touch. */
static void survey(struct tables *t, uint64_t terms)
{
	uint64_t *places = must(calloc(LID_LIMIT, sizeof(*places)));
	uint64_t trunks = terms;

	for (size_t i = 0; i < t->map->count; i++) {
		for_each_map_port(port, t->map->nodes[i]) {
			const struct map_port *peer = map_peer(t->map, port);

			if (!is_routed(t->map, port))
				continue;
			if (map_port_is_addressable(t->map, port))
				add_lids(places, port);
			else if (peer && peer->node->info.kind == SWITCH)
				trunks += place_of(port);
		}
	}
	take_places(t, places);
	free(places);
	t->restless_passes = trunks == t->trunks ? 0 : t->restless_passes + 1;
	t->trunks = trunks;
	if (t->restless_passes) {
		expect_all_to_change(t);
		t->has_news = true;
	}
}

static void choose(struct block *b)
{
	if (!b)
		return;
	b->is_chosen = true;
	b->is_due = b->has_dead_end = false;
}

static struct block *older(struct block *a, struct block *b)
{
	return a && a->read_at <= b->read_at ? a : b;
}

/* Of those that are due, at least one and otherwise at most `most`. */
static void choose_blocks(struct tables *t, size_t most)
{
	struct block *oldest = NULL, *oldest_dead_end = NULL;
	size_t chosen = 0;

	for_each_block(b, t) {
		if (!b->is_used)
			continue;
		oldest = older(oldest, b);
		if (b->has_dead_end)
			oldest_dead_end = older(oldest_dead_end, b);
		if (b->is_due && (!chosen || chosen < most)) {
			choose(b);
			chosen++;
		}
	}
	if (chosen)
		return;
	choose(oldest);
	choose(oldest_dead_end);
}

/* Gives a switch a table that reaches the highest LID. */
static void extend_table(const struct tables *t, struct map_node *node)
{
	struct routes *old = node->routes;

	if (old && old->count > t->top)
		return;
	node->routes = must(routes_create(node->info.guid, NULL, t->top + 1U,
					  node->is_adaptive));
	memset(node->routes->port, NO_ROUTE, node->routes->count);
	if (old)
		memcpy(node->routes->port, old->port, old->count);
	free(old);
}

static size_t count_switches(const struct map *map)
{
	size_t n = 0;

	for (size_t i = 0; i < map->count; i++)
		n += map->nodes[i]->info.kind == SWITCH;
	return n;
}

/* Adaptive routing is asked about with a whole table, and with the first block. */
static bool wants_routing_info(const struct tables *t,
			       const struct map_node *node, uint32_t pass)
{
	const struct block *first = t->blocks;

	if (node->info.vendor != NVIDIA)
		return false;
	if (node->lacks_routing_info)
		return (node->serial + pass) % PASSES_FOR_ROUTING_INFO == 0;
	while (!first->is_used && first < t->blocks + N_BLOCKS - 1)
		first++;
	return node->reads_whole_table || first->is_chosen;
}

void tables_start(struct tables *t, uint32_t pass, uint64_t terms,
		  bool everything)
{
	size_t budget = everything ? SIZE_MAX : QUERIES_IN_A_PASS;
	size_t switches = count_switches(t->map), whole_tables;

	survey(t, terms);
	if (everything)
		expect_all_to_change(t);
	else if (t->restless_passes % LONGEST_WAIT)
		return;
	if (!switches || !t->top)
		return;
	choose_blocks(t, budget / switches);
	whole_tables = budget / (t->top / BLOCK_SIZE + 1U);
	for (size_t i = 0; i < t->map->count; i++) {
		/* From another node each time, so that those that fail starve none. */
		struct map_node *node =
			t->map->nodes[(i + pass) % t->map->count];

		if (node->info.kind != SWITCH ||
		    (!node->routes && !whole_tables))
			continue;
		node->reads_whole_table = !node->routes;
		whole_tables -= node->reads_whole_table;
		extend_table(t, node);
		if (everything)
			node->lacks_routing_info = false;
		if (wants_routing_info(t, node, pass))
			ask(t, node, NVIDIA_ROUTING_INFO, 0, take_routing_info);
		else
			ask_from(t, node, 0);
	}
}

bool tables_are_stale(const struct tables *t)
{
	for (size_t i = 0; i < N_BLOCKS; i++)
		if (t->blocks[i].is_used && t->blocks[i].is_due)
			return true;
	return false;
}

bool tables_finish(struct tables *t)
{
	int64_t now = now_ns();
	bool has_news = t->has_news;

	for_each_block(b, t) {
		if (!b->is_chosen)
			continue;
		b->read_at = now;
		b->may_change = b->vanished;
		b->is_due = b->vanished;
		b->vanished = 0;
		b->is_chosen = false;
	}
	if (t->is_surprised)
		expect_all_to_change(t);
	t->is_surprised = false;
	if (tables_are_stale(t))
		return false;
	t->oldest = 0;
	for_each_block(b, t)
		if (b->is_used && (!t->oldest || b->read_at < t->oldest))
			t->oldest = b->read_at;
	t->has_news = false;
	return has_news;
}

bool tables_forget(struct tables *t)
{
	if (!t->top)
		return false;
	for (size_t i = 0; i < t->map->count; i++) {
		free(t->map->nodes[i]->routes);
		t->map->nodes[i]->routes = NULL;
	}
	memset(t->places, 0, sizeof(t->places));
	memset(t->blocks, 0, sizeof(t->blocks));
	t->top = 0;
	t->oldest = 0;
	return true;
}
