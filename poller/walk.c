// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "walk.h"

#define FDR10 0x1 /* in the speeds of NVIDIA's extended PortInfo */

/* In how many passes each node has its turn. */
#define PASSES_FOR_NAMES 8
#define PASSES_FOR_ALL 120

static reply_fn take_state, take_peer, take_far_state, take_address, take_fdr10,
	take_description, take_switch_info;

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

static void ask(struct walk *w, struct map_port *port, uint16_t attribute,
		uint8_t num, reply_fn *done)
{
	struct mad_query q = { BY_PATH,	     attribute,	 num,
			       .done = done, .owner = w, .subject = port };

	if (map_route(w->map, port, &q))
		wire_ask(w->wire, &port->node->target, q);
}

static void ask_state(struct walk *w, struct map_port *port, reply_fn *done)
{
	port->asked = w->map->walk;
	ask(w, port, IB_ATTR_PORT_INFO, port->seen.num, done);
}

/* Only after the port has said that it is up: at a dead one it counts as a discard. */
static void cross(struct walk *w, struct map_port *port)
{
	struct map_port *peer = map_peer(w->map, port);
	/* Waiting for an unknown node must not hold up the switch. */
	struct target *target = peer		   ? &peer->node->target :
				port->has_stranger ? &port->stranger :
						     &port->node->target;

	if (port->node->path->length < HOP_LIMIT)
		wire_ask(w->wire, target,
			 (struct mad_query){ BY_PATH, IB_ATTR_NODE_INFO,
					     .path = port->node->path,
					     .last_hop = port->seen.num,
					     .done = take_peer, .owner = w,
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
		*e = (struct endpoint){ e->guid, .by_lid.lid = address.lid };
	e->address = address;
	e->by_lid.guid = e->guid;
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
		ask(w, port, IB_ATTR_MLNX_EXT_PORT_INFO, port->seen.num,
		    take_fdr10);
	}
	return before.port_state == info->port_state &&
	       before.width == info->width && before.speed == info->speed;
}

static void take_fdr10(const struct mad_query *q, const uint8_t *data)
{
	struct port_info *info = &((struct map_port *)q->subject)->seen.info;

	if (!data || (info->speed != SPEED_QDR && info->speed != SPEED_FDR10))
		return;
	if (field32(data, IB_MLNX_EXT_PORT_LINK_SPEED_SUPPORTED_F) & FDR10) {
		info->speeds_supported |= BIT(SPEED_FDR10);
		if (field32(data, IB_MLNX_EXT_PORT_LINK_SPEED_ENABLED_F) &
		    FDR10)
			info->speeds_enabled |= BIT(SPEED_FDR10);
	}
	info->speed = field32(data, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) &
				      FDR10 ?
			      SPEED_FDR10 :
			      SPEED_QDR;
}

/* Of a port from which the walk can go on. */
static void take_state(const struct mad_query *q, const uint8_t *data)
{
	struct map_port *port = q->subject;
	struct walk *w = q->owner;

	port->probed = w->map->walk;
	port->suspect |= !data;
	if (!data)
		return;
	if (!set_state(w, port, data)) {
		port->suspect = true;
		/* What was silent behind it may have been restarted or replaced. */
		backoff_forget(wire_backoff(w->wire),
			       (struct addressee){ port->endpoint->guid,
						   port->seen.num });
	}
	if (port->seen.info.port_state <= PORT_DOWN) {
		port->suspect = port->has_stranger = false;
		lose_peer(w, port);
	} else {
		cross(w, port);
	}
}

/* Of the port at the far end of a cable that has just been crossed. */
static void take_far_state(const struct mad_query *q, const uint8_t *data)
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

static void take_description(const struct mad_query *q, const uint8_t *data)
{
	struct map_node *node = ((struct map_port *)q->subject)->node;

	if (data)
		memcpy(node->description, data, DESCRIPTION_SIZE);
	node->is_described |= !!data;
}

static void take_switch_info(const struct mad_query *q, const uint8_t *data)
{
	if (data)
		((struct map_port *)q->subject)->node->info.enhanced_port0 =
			field32(data, IB_SW_ENHANCED_PORT0_F);
}

/* An adapter's cable is crossed in every second pass, so its turn lasts for two. */
static bool is_name_due(const struct walk *w, const struct map_node *node)
{
	return !node->is_described || has_turn(w, node, PASSES_FOR_NAMES) ||
	       (w->effort == ROUTINE && !is_switch(node) &&
		(node->serial + w->pass) % PASSES_FOR_NAMES == 1);
}

/* The node of this port has named itself there, so a description will be its own. */
static void reach(struct walk *w, struct map_port *port, bool look)
{
	struct map_node *node = port->node;

	if (node->reached == w->map->walk)
		return;
	node->reached = w->map->walk;
	if (look || is_name_due(w, node))
		ask(w, port, IB_ATTR_NODE_DESC, 0, take_description);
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
static void take_address(const struct mad_query *q, const uint8_t *data)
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
		ask(w, zero, IB_ATTR_SWITCH_INFO, 0, take_switch_info);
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

static void set_path(const struct map_port *to, const struct map_port *from)
{
	struct map_node *node = to->node;

	if (!node->path)
		node->path = must(malloc(sizeof(*node->path)));
	*node->path = from ? *from->node->path : (struct directed_route){ 0 };
	if (from)
		node->path->hop[++node->path->length] = from->seen.num;
	node->path->guid = to->endpoint->guid;
}

/* Two nodes may have one GUID. Their ports would take it from each other for ever. */
static bool is_taken(const struct walk *w, const struct map_port *peer,
		     const struct map_port *port)
{
	const struct map_port *other = map_peer(w->map, peer);

	return other && other != port &&
	       (peer->joined == w->map->walk || port->has_stranger);
}

static void note_claim(const struct walk *w, struct map_port *port,
		       const struct map_port *claimed)
{
	if (!claimed)
		port->claim = (struct claim){ 0 };
	else if (port->claim.guid != claimed->node->info.guid)
		port->claim = (struct claim){ claimed->node->info.guid,
					      w->map->walk, claimed->seen.num };
}

static void join(const struct walk *w, struct map_port *port,
		 const struct map_port *peer)
{
	port->joined = w->map->walk;
	port->has_stranger = false;
	port->seen.peer_guid = peer->node->info.guid;
	port->seen.peer_num = peer->seen.num;
}

static void take_peer(const struct mad_query *q, const uint8_t *data)
{
	struct walk *w = q->owner;
	struct map_port *port = q->subject,
			*peer = data ? port_of_identity(w, data) : NULL;
	bool look = port->suspect;
	bool is_claimed = peer && peer != port && is_taken(w, peer, port);

	note_claim(w, port, is_claimed ? peer : NULL);
	if (peer && (!peer->seen.num || peer == port || is_claimed))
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
		set_path(peer, port);
		enter_switch(w, peer->node);
	}
	reach(w, peer, look);
	/* Between two switches, the walk may have come from that end too. */
	if (look && (peer->asked != w->map->walk ||
		     peer->seen.info.port_state == PORT_DOWN))
		ask_state(w, peer, take_far_state);
}

static void take_own_identity(const struct mad_query *q, const uint8_t *data)
{
	struct walk *w = q->owner;
	struct map_port *own = data ? port_of_identity(w, data) : NULL;

	w->map->own = own;
	if (!own)
		return;
	set_path(own, NULL);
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
	static const struct directed_route here;

	w->map->walk++;
	wire_ask(w->wire, &w->own,
		 (struct mad_query){ BY_PATH, IB_ATTR_NODE_INFO, .path = &here,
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
				peer->node->reached = walk;
			else if (port->probed != walk)
				ask_state(w, port, take_state);
			else
				continue;
			more = true;
		}
	}
	return more;
}
