// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tables.h"

#define FORWARDING_TABLE 0x19
#define NVIDIA_ROUTING_INFO 0xff20
#define BLOCK 64
#define PASSES_FOR_ALL 120

static reply_fn take_block;

static void ask(struct tables *t, struct map_node *node, uint16_t attribute,
		uint16_t block, reply_fn *done)
{
	wire_ask(t->wire, &node->target,
		 (struct query){ BY_PATH, attribute, .modifier = block,
				 .path = node->path, .done = done, .owner = t,
				 .subject = node });
}

static bool same_routes(const struct routes *a, const struct routes *b)
{
	return a && b ? routes_equal(a, b->port, b->count, b->adaptive) :
			a == b;
}

/* With half a table, the switch's routes are unknown. */
static void end_reading(struct tables *t, struct map_node *node, bool whole)
{
	if (!whole) {
		free(node->new_routes);
		node->new_routes = NULL;
	}
	t->changed |= !same_routes(node->routes, node->new_routes);
	free(node->routes);
	node->routes = node->new_routes;
	node->new_routes = NULL;
}

static void take_block(const struct query *q, const uint8_t *data)
{
	struct map_node *node = q->subject;
	struct routes *r = node->new_routes;
	size_t at = q->modifier * (size_t)BLOCK, left = r->count - at;

	if (data)
		memcpy(r->port + at, data, left < BLOCK ? left : BLOCK);
	if (data && left > BLOCK)
		ask(q->owner, node, FORWARDING_TABLE, q->modifier + 1,
		    take_block);
	else
		end_reading(q->owner, node, data);
}

/* A switch that does not know of adaptive routing refuses this, or is silent. */
static void take_routing_info(const struct query *q, const uint8_t *data)
{
	struct map_node *node = q->subject;

	/* A lost reply does not make an adaptive switch a static one. */
	if (data)
		node->is_adaptive = data[3] & 1;
	node->new_routes->adaptive = node->is_adaptive;
	node->lacks_routing_info = !data && !node->is_adaptive;
	ask(q->owner, node, FORWARDING_TABLE, 0, take_block);
}

static void survey(struct tables *t, uint64_t manager)
{
	uint64_t shape = manager;

	t->top = 0;
	for (size_t i = 0; i < t->map->count; i++) {
		for_each_map_port(port, t->map->nodes[i]) {
			const struct port_address *a;
			uint16_t last;

			if (!map_port_is_seen(t->map, port))
				continue;
			a = &port->endpoint->address;
			last = (uint16_t)(a->lid + BIT(a->lmc) - 1);
			if (is_unicast(last) && last > t->top)
				t->top = last;
			shape = ((shape * 31 + port->seen.peer_guid) * 31 +
				 port->seen.info.port_state) *
					65537 +
				last;
		}
	}
	if (shape != t->shape)
		t->passes_due = 2;
	t->shape = shape;
}

void tables_start(struct tables *t, uint32_t pass, uint64_t manager,
		  bool everything)
{
	t->changed =
		!t->shape; /* so that the collector is told at least once */
	survey(t, manager);
	for (size_t i = 0; t->top && i < t->map->count; i++) {
		struct map_node *node = t->map->nodes[i];
		bool has_turn = (node->serial + pass) % PASSES_FOR_ALL == 0;

		if (node->info.kind != SWITCH ||
		    !(everything || t->passes_due || has_turn))
			continue;
		node->new_routes = must(routes_create(node->info.guid, NULL,
						      t->top + 1U, false));
		if (node->info.vendor == NVIDIA &&
		    (!node->lacks_routing_info || has_turn || everything))
			ask(t, node, NVIDIA_ROUTING_INFO, 0, take_routing_info);
		else
			ask(t, node, FORWARDING_TABLE, 0, take_block);
	}
}

bool tables_finish(struct tables *t)
{
	/* Where one table has changed unasked, so have others. */
	if (t->passes_due)
		t->passes_due--;
	else if (t->changed)
		t->passes_due = 1;
	return t->changed;
}
