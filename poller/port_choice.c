// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "port_choice.h"

void port_choice_remember(struct port_choice *c, const struct map *map)
{
	c->switches = must(reallocarray(c->switches, map->count + 1,
					sizeof(*c->switches)));
	c->n_switches = 0;
	for (size_t i = 0; i < map->count; i++)
		if (map->nodes[i]->info.kind == SWITCH)
			c->switches[c->n_switches++] = map->nodes[i]->info.guid;
}

/* The GUID of the node at the other end of the wire's cable, or 0. */
static uint64_t find_neighbour(struct wire *wire, const struct local_port *port)
{
	static const struct directed_route here;
	struct mad_query q = { BY_PATH, IB_ATTR_NODE_INFO, .path = &here,
			       .last_hop = (uint8_t)port->smi.num };
	uint8_t reply[REPLY_SIZE];

	if (!wire_get(wire, &q, reply))
		return 0;
	return identity_decode(reply).node.guid;
}

static bool leads_to_our_fabric(const struct port_choice *c, struct wire *wire,
				const struct local_port *port)
{
	uint64_t neighbour = find_neighbour(wire, port);

	for (size_t i = 0; i < c->n_switches; i++)
		if (c->switches[i] == neighbour)
			return true;
	return neighbour && !c->n_switches;
}

bool port_choice_revise(struct port_choice *c, struct wire *wire,
			const struct poller_settings *settings)
{
	struct local_ports ports;
	bool has_left = false;

	if (local_ports_find(&ports, settings, 0))
		return false;
	for (size_t i = 0; i < ports.count; i++) {
		const struct local_port *port = &ports.list[i];

		if (!port->has_link || local_port_equal(port, &c->port))
			continue;
		has_left = true;
		if (!wire_open(wire, port) &&
		    leads_to_our_fabric(c, wire, port)) {
			c->port = *port;
			return true;
		}
	}
	/* If this fails, the next packet does, and the poller ends. */
	if (has_left)
		wire_open(wire, &c->port);
	return false;
}

void port_choice_free(struct port_choice *c)
{
	free(c->switches);
}
