// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "walk.h"

#define NODE_DESCRIPTION 0x10
#define SWITCH_INFO 0x12
#define NVIDIA_PORT_INFO 0xff90

/* In how many passes each node has its turn. */
#define PASSES_FOR_NAMES 8
#define PASSES_FOR_ALL 120

static reply_fn take_state, take_peer, take_far_state, take_address, take_fdr10,
	take_description, take_switch_info;

struct identity identity_decode(const uint8_t *data)
{
	return (struct identity){
		{ .kind = data[2] < N_KINDS ? data[2] : 0,
		  .last_port = data[3],
		  .system_guid = big_endian(data + 4, 8),
		  .guid = big_endian(data + 12, 8),
		  .device = (uint16_t)big_endian(data + 30, 2),
		  .vendor = (uint32_t)big_endian(data + 37, 3) },
		.port_guid = big_endian(data + 20, 8),
		.port = data[36],
	};
}

static bool is_switch(const struct map_node *node)
{
	return node->info.kind == SWITCH;
}

static bool has_turn(const struct walk *w, const struct map_node *node,
		     uint32_t passes)
{
	return w->effort == EVERYTHING ||
	       (w->effort == ROUTINE && (node->serial + w->pass) % passes == 0);
}

/* Asks the node that `via` belongs to, or with `across` the one behind it. */
static void ask_via(struct walk *w, struct map_port *via, bool across,
		    struct query q)
{
	struct map_port *peer = across ? map_peer(w->map, via) : NULL;
	struct target *target = &(peer ? peer : via)->node->target;

	/* Waiting for it must not hold up the switch. */
	if (across && via->has_stranger)
		target = &via->stranger;
	q.path = via->node->path;
	q.last_hop = across ? via->seen.num : 0;
	q.owner = w;
	wire_ask(w->wire, target, q);
}

/* An adapter forwards nothing, so each of its ports is asked over its own cable. */
static void ask(struct walk *w, struct map_port *port, uint16_t attribute,
		uint8_t num, reply_fn *done)
{
	bool direct = is_switch(port->node) || port == w->map->own;
	struct map_port *via = direct ? port : map_peer(w->map, port);

	if (via)
		ask_via(w, via, !direct,
			(struct query){ BY_PATH, attribute, num, .done = done,
					.subject = port });
}

static void ask_state(struct walk *w, struct map_port *port, reply_fn *done)
{
	ask(w, port, PORT_INFO, port->seen.num, done);
}

/* Only after the port has said that it is up: at a dead one it counts as a discard. */
static void cross(struct walk *w, struct map_port *port)
{
	if (port->node->path->length < HOP_LIMIT)
		ask_via(w, port, true,
			(struct query){ BY_PATH, NODE_INFO, .done = take_peer,
					.subject = port });
}

static void lose_peer(struct walk *w, struct map_port *port)
{
	struct map_port *peer = map_peer(w->map, port);

	port->seen.peer_guid = 0;
	if (!peer)
		return;
	peer->seen.peer_guid = 0;
	peer->suspect = true;
	/* If the walk has been there already, that end must be looked at again. */
	if (peer->node->reached == w->map->walk &&
	    (is_switch(peer->node) || peer == w->map->own))
		ask_state(w, peer, take_state);
	else
		peer->handled = 0;
}

static void set_address(struct map_port *port, const uint8_t *data)
{
	struct endpoint *e = port->endpoint;
	struct port_address address = port_address_decode(data);

	if (address.lid != e->address.lid)
		*e = (struct endpoint){ e->guid };
	e->address = address;
}

/* Returns whether the link is as it was. */
static bool set_state(struct walk *w, struct map_port *port,
		      const uint8_t *data)
{
	struct port_info *info = &port->seen.info, before = *info;

	if (!is_switch(port->node) || !port->seen.num)
		set_address(port, data);
	*info = port_info_decode(data, &port->endpoint->address,
				 (struct fdr10){ 0 });
	/* A switch's base port 0 need not have a state. */
	if (!port->seen.num && info->port_state == PORT_UNSEEN)
		info->port_state = PORT_ACTIVE;
	if (info->speed == SPEED_QDR && port->seen.num &&
	    port->node->info.vendor == NVIDIA) {
		if (before.speed == SPEED_FDR10)
			info->speed =
				SPEED_FDR10; /* unless the reply says otherwise */
		ask(w, port, NVIDIA_PORT_INFO, port->seen.num, take_fdr10);
	}
	return before.port_state == info->port_state &&
	       before.width == info->width && before.speed == info->speed;
}

static void take_fdr10(const struct query *q, const uint8_t *data)
{
	struct port_info *info = &((struct map_port *)q->subject)->seen.info;

	if (!data || (info->speed != SPEED_QDR && info->speed != SPEED_FDR10))
		return;
	info->speeds_supported |= data[7] & 1 ? BIT(SPEED_FDR10) : 0;
	info->speeds_enabled |= data[7] & data[11] & 1 ? BIT(SPEED_FDR10) : 0;
	info->speed = data[15] & 1 ? SPEED_FDR10 : SPEED_QDR;
}

/* Of a port from which the walk can go on. */
static void take_state(const struct query *q, const uint8_t *data)
{
	struct map_port *port = q->subject;
	struct walk *w = q->owner;

	port->probed = w->map->walk;
	port->suspect |= !data;
	if (!data)
		return;
	port->suspect |= !set_state(w, port, data);
	if (port->seen.info.port_state <= PORT_DOWN) {
		port->suspect = port->has_stranger = false;
		lose_peer(w, port);
	} else {
		cross(w, port);
	}
}

/* Of the port at the far end of a cable that has just been crossed. */
static void take_far_state(const struct query *q, const uint8_t *data)
{
	struct map_port *port = q->subject, *peer;
	struct walk *w = q->owner;

	if (data)
		set_state(w, port, data);
	port->suspect = !data || port->seen.info.port_state <= PORT_DOWN;
	peer = map_peer(w->map, port);
	if (peer && port->suspect)
		peer->suspect = true;
}

static void take_description(const struct query *q, const uint8_t *data)
{
	struct map_node *node = ((struct map_port *)q->subject)->node;

	if (data)
		memcpy(node->description, data, DESCRIPTION_SIZE);
	node->is_described |= !!data;
}

static void take_switch_info(const struct query *q, const uint8_t *data)
{
	if (data)
		((struct map_port *)q->subject)->node->info.enhanced_port0 =
			data[16] & 0x08;
}

/* The node of this port has been reached through it. */
static void reach(struct walk *w, struct map_port *port, bool look)
{
	struct map_node *node = port->node;

	if (node->reached == w->map->walk)
		return;
	node->reached = w->map->walk;
	if (look || !node->is_described || has_turn(w, node, PASSES_FOR_NAMES))
		ask(w, port, NODE_DESCRIPTION, 0, take_description);
}

static void check_cable(struct walk *w, struct map_port *port)
{
	struct map_port *peer = map_peer(w->map, port);
	bool up = port->seen.info.port_state > PORT_DOWN;
	bool even = (port->node->serial + port->seen.num + w->pass) % 2 == 0;
	uint32_t walk = w->map->walk;

	if (port->handled == walk)
		return;
	port->handled = walk;
	port->suspect |= port->seen.info.port_state == PORT_UNSEEN ||
			 (up && !peer) || port_is_inactive(&port->seen.info) ||
			 (peer && peer->suspect) ||
			 (peer && port_is_inactive(&peer->seen.info)) ||
			 has_turn(w, port->node, PASSES_FOR_ALL);
	if (peer)
		peer->handled = walk;
	if (port->suspect || (w->effort == ROUTINE && even) ||
	    (peer && is_switch(peer->node) && peer->node->claimed != walk)) {
		if (peer)
			peer->node->claimed = walk;
		ask_state(w, port, take_state);
	}
}

static void check_cables(struct walk *w, struct map_node *node)
{
	for_each_map_port(port, node)
		if (port->seen.num)
			check_cable(w, port);
}

/* A switch's other ports are read by what its port 0 can do. */
static void take_address(const struct query *q, const uint8_t *data)
{
	struct map_port *port = q->subject;

	if (data)
		set_state(q->owner, port, data);
	port->suspect = !data;
	if (port->seen.info.port_state != PORT_UNSEEN)
		check_cables(q->owner, port->node);
}

static void enter_switch(struct walk *w, struct map_node *node)
{
	struct map_port *zero = node->ports;
	bool look = zero->seen.info.port_state == PORT_UNSEEN ||
		    has_turn(w, node, PASSES_FOR_ALL);

	node->claimed = w->map->walk;
	reach(w, zero, look);
	if (look)
		ask(w, zero, SWITCH_INFO, 0, take_switch_info);
	if (look || zero->suspect || !zero->endpoint->address.lid)
		ask_state(w, zero, take_address);
	else
		check_cables(w, node);
}

/* The port by which a NodeInfo's node was reached, or NULL if it makes no sense. */
static struct map_port *port_of_identity(struct walk *w, const uint8_t *data)
{
	struct identity id = identity_decode(data);
	struct map_node *node = map_find(w->map, id.node.guid);
	struct map_port *port;

	if (!id.node.guid || !id.node.kind || id.port > id.node.last_port)
		return NULL;
	/* Its ports have been split. Once the old node is pruned, it is met anew. */
	if (node && (node->info.kind != id.node.kind ||
		     node->info.last_port != id.node.last_port))
		return NULL;
	port = &(node ? node : map_add(w->map, &id.node))->ports[id.port];
	if (!port->endpoint)
		port->endpoint = must(calloc(1, sizeof(*port->endpoint)));
	port->endpoint->guid = id.port_guid;
	return port;
}

static void set_path(struct map_node *node, const struct map_port *from)
{
	if (!node->path)
		node->path = must(malloc(sizeof(*node->path)));
	*node->path = from ? *from->node->path : (struct path){ 0 };
	if (from)
		node->path->hop[++node->path->length] = from->seen.num;
}

/* Two nodes may have one GUID. Their ports would take it from each other for ever. */
static bool is_taken(const struct walk *w, const struct map_port *peer,
		     const struct map_port *port)
{
	const struct map_port *other = map_peer(w->map, peer);

	return other && other != port &&
	       (peer->joined == w->map->walk || port->has_stranger);
}

static void join(const struct walk *w, struct map_port *port,
		 const struct map_port *peer)
{
	port->joined = w->map->walk;
	port->has_stranger = false;
	port->seen.peer_guid = peer->node->info.guid;
	port->seen.peer_num = peer->seen.num;
}

static void take_peer(const struct query *q, const uint8_t *data)
{
	struct walk *w = q->owner;
	struct map_port *port = q->subject,
			*peer = data ? port_of_identity(w, data) : NULL;
	bool look = port->suspect;

	if (peer &&
	    (!peer->seen.num || peer == port || is_taken(w, peer, port)))
		peer = NULL;
	if (!peer || peer != map_peer(w->map, port)) {
		look = port->suspect = true;
		lose_peer(w, port);
		if (peer)
			lose_peer(w, peer);
	}
	if (!peer) {
		port->has_stranger = true;
		return;
	}
	join(w, port, peer);
	join(w, peer, port);
	port->suspect = false;
	peer->handled = peer->probed = w->map->walk;
	if (is_switch(peer->node) && peer->node->reached != w->map->walk) {
		set_path(peer->node, port);
		enter_switch(w, peer->node);
	}
	reach(w, peer, look);
	if (look)
		ask_state(w, peer, take_far_state);
}

static void take_own_identity(const struct query *q, const uint8_t *data)
{
	struct walk *w = q->owner;
	struct map_port *own = data ? port_of_identity(w, data) : NULL;

	w->map->own = own;
	if (!own)
		return;
	set_path(own->node, NULL);
	own->suspect = true;
	if (is_switch(own->node)) {
		enter_switch(w, own->node);
	} else {
		reach(w, own, false);
		check_cable(w, own);
	}
}

void walk_start(struct walk *w)
{
	static const struct path here;

	w->map->walk++;
	wire_ask(w->wire, &w->own,
		 (struct query){ BY_PATH, NODE_INFO, .path = &here,
				 .done = take_own_identity, .owner = w });
}

bool walk_go_on(struct walk *w)
{
	uint32_t walk = w->map->walk;
	bool more = false;

	for (size_t i = 0; i < w->map->count; i++) {
		struct map_node *node = w->map->nodes[i];

		if (!is_switch(node) || node->reached != walk)
			continue;
		for_each_map_port(port, node) {
			struct map_port *peer = map_peer(w->map, port);

			if (!peer || peer->node->reached == walk)
				continue;
			/* An adapter is taken to be where it was, as nothing speaks against it. */
			if (!is_switch(peer->node))
				reach(w, peer, false);
			else if (port->probed != walk)
				ask_state(w, port, take_state);
			else
				continue;
			more = true;
		}
	}
	return more;
}
