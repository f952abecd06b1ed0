// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "map.h"

#define IS_MANAGER 0x2 /* of CapabilityMask */

struct map_node *map_find(const struct map *map, uint64_t guid)
{
	return hash_find(&map->by_guid, &guid);
}

static void index_node(struct map *map, struct map_node *node)
{
	map->by_guid.key_size = sizeof(node->info.guid);
	if (!hash_add(&map->by_guid, node))
		must(NULL);
}

struct map_node *map_add(struct map *map, const struct node_info *info)
{
	struct map_node *node =
		must(calloc(1, sizeof(*node) + (info->last_port + 1U) *
						       sizeof(*node->ports)));
	struct endpoint *shared =
		info->kind == SWITCH ? must(calloc(1, sizeof(*shared))) : NULL;

	node->info = *info;
	node->serial = map->serial++;
	for_each_map_port(port, node)
		*port = (struct map_port){
			node, .seen.num = (uint8_t)(port - node->ports),
			.endpoint = shared
		};
	index_node(map, node);
	if (map->count == map->size) {
		map->size = 2 * map->size + 64;
		map->nodes = must(reallocarray(map->nodes, map->size,
					       sizeof(*map->nodes)));
	}
	return map->nodes[map->count++] = node;
}

struct map_port *map_peer(const struct map *map, const struct map_port *port)
{
	struct map_node *node = map_find(map, port->seen.peer_guid);
	struct map_port *peer;

	if (!node || port->seen.peer_num > node->info.last_port)
		return NULL;
	peer = &node->ports[port->seen.peer_num];
	if (peer->seen.peer_guid != port->node->info.guid ||
	    peer->seen.peer_num != port->seen.num)
		return NULL;
	return peer;
}

static void free_node(struct map_node *node)
{
	for_each_map_port(port, node) {
		if (!port->seen.num || node->info.kind != SWITCH)
			free(port->endpoint);
		free(port->wide_errors);
	}
	free(node->path);
	free(node->routes);
	free(node);
}

void map_prune(struct map *map)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->count; i++) {
		if (map->nodes[i]->reached == map->walk)
			map->nodes[kept++] = map->nodes[i];
		else
			free_node(map->nodes[i]);
	}
	if (kept == map->count)
		return;
	map->count = kept;
	hash_free(&map->by_guid);
	for (size_t i = 0; i < kept; i++)
		index_node(map, map->nodes[i]);
}

void map_free(struct map *map)
{
	map->walk++;
	map_prune(map);
	free(map->nodes);
}

bool map_port_is_seen(const struct map *map, const struct map_port *port)
{
	return port->seen.info.port_state != PORT_UNSEEN && port->endpoint &&
	       (port->node->info.kind == SWITCH || port == map->own ||
		(port->handled == map->walk && map_peer(map, port)));
}

bool map_port_is_addressable(const struct map *map, const struct map_port *port)
{
	return (port->node->info.kind == SWITCH) == !port->seen.num &&
	       map_port_is_seen(map, port);
}

bool endpoint_runs_manager(const struct endpoint *endpoint)
{
	return endpoint->address.abilities & IS_MANAGER;
}

bool endpoint_may_run_manager(const struct endpoint *endpoint)
{
	const struct port_address *a = &endpoint->address;

	return endpoint_runs_manager(endpoint) ||
	       (is_unicast(a->lid) && a->lid == a->manager_lid);
}

void endpoint_update(struct endpoint *endpoint, const uint8_t *port_info)
{
	struct port_address address = port_address_decode(port_info);

	endpoint->address.abilities = address.abilities;
	endpoint->address.manager_lid = address.manager_lid;
}

uint64_t map_link_mark(const struct map *map, const struct map_port *port)
{
	const struct map_port *peer = map_peer(map, port);
	const uint64_t facts[] = { port->drops, peer ? peer->drops : 0,
				   port->seen.peer_guid,
				   port->seen.info.port_state > PORT_DOWN };

	return hash_bytes(HASH_SEED, facts, sizeof(facts));
}

/* An adapter forwards nothing, so each of its ports is asked over its own cable. */
bool map_route(const struct map *map, const struct map_port *port,
	       struct mad_query *query)
{
	bool direct = port->node->info.kind == SWITCH || port == map->own;
	const struct map_port *via = direct ? port : map_peer(map, port);

	if (!via)
		return false;
	query->path = via->node->path;
	query->last_hop = direct ? 0 : via->seen.num;
	return true;
}

static struct topology_port copy_port(const struct map *map,
				      const struct map_port *port)
{
	const struct map_port *peer = map_peer(map, port);
	struct topology_port copy = port->seen;

	copy.info.guid = port->endpoint->guid;
	copy.info.lid = port->endpoint->address.lid;
	copy.info.lmc = port->endpoint->address.lmc;
	if (!peer || !map_port_is_seen(map, peer))
		copy.peer_guid = 0;
	return copy;
}

struct topology *map_topology(const struct map *map, rename_fn *rename,
			      void *context)
{
	size_t n_ports = 0;
	struct topology_port *ports;
	struct topology *t;

	for (size_t i = 0; i < map->count; i++)
		n_ports += map->nodes[i]->info.last_port + 1U;
	t = must(malloc(sizeof(*t) + map->count * sizeof(*t->nodes) +
			n_ports * sizeof(*ports)));
	*t = (struct topology){ now_ns(), .has_ports = true,
				.n_nodes = map->count };
	ports = (void *)(t->nodes + map->count);
	for (size_t i = 0; i < map->count; i++) {
		struct map_node *node = map->nodes[i];
		struct topology_node *to = &t->nodes[i];
		const char *name = rename(context, node->info.guid);

		if (!name && node->is_described)
			name = node->description;
		*to = (struct topology_node){ node->info, name,
					      node->description, ports };
		for_each_map_port(port, node)
			if (map_port_is_seen(map, port))
				ports[to->n_ports++] = copy_port(map, port);
		ports += to->n_ports;
		if (node->routes) {
			to->routes = node->routes->port;
			to->n_routes = (uint16_t)node->routes->count;
			to->is_adaptive = node->routes->adaptive;
		}
	}
	return t;
}
