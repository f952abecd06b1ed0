// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "manager_search.h"

/* Without an answer, a manager is listed only if its port says that it is there. */
static void take_manager_info(const struct mad_query *q, const uint8_t *data)
{
	struct manager_search *s = q->owner;
	const struct map_port *port = q->subject;
	bool answers = data &&
		       field32(data, IB_SMINFO_STATE_F) <= MANAGER_MASTER;
	struct manager *m = &s->found[s->count];

	if (!answers && !endpoint_runs_manager(port->endpoint))
		return;
	*m = (struct manager){ port->endpoint->guid, port->node->info.guid,
			       port->seen.num, MANAGER_SILENT };
	if (answers) {
		m->state = (uint8_t)field32(data, IB_SMINFO_STATE_F);
		m->priority = (uint8_t)field32(data, IB_SMINFO_PRIO_F);
		s->activity[s->count] = field32(data, IB_SMINFO_ACT_F);
	}
	s->count++;
}

/* The port's firmware says whether it may run one, and the manager itself the rest. */
static void take_port_info(const struct mad_query *q, const uint8_t *data)
{
	struct map_port *port = q->subject;
	struct manager_search *s = q->owner;

	if (data)
		endpoint_update(port->endpoint, data);
	if (!endpoint_may_run_manager(port->endpoint) ||
	    s->n_asked == MANAGER_LIMIT)
		return;
	wire_ask(s->wire, &s->targets[s->n_asked++],
		 (struct mad_query){ BY_PATH, IB_ATTR_SMINFO, .path = q->path,
				     .last_hop = q->last_hop,
				     .done = take_manager_info, .owner = s,
				     .subject = port });
}

static void look_at(struct manager_search *s, struct map_port *port)
{
	struct mad_query q = { BY_PATH,	       IB_ATTR_PORT_INFO,
			       port->seen.num, .done = take_port_info,
			       .owner = s,     .subject = port };

	if (map_route(s->map, port, &q))
		wire_ask(s->wire, &port->node->target, q);
}

static bool has_turn(const struct manager_search *s,
		     const struct map_node *node)
{
	return (node->serial + s->pass) % 2 == 0;
}

void manager_search_start(struct manager_search *s, uint32_t pass)
{
	s->count = s->n_asked = 0;
	s->pass = pass;
	for (size_t i = 0; i < s->map->count; i++)
		for_each_map_port(port, s->map->nodes[i])
			if (map_port_is_addressable(s->map, port) &&
			    (endpoint_may_run_manager(port->endpoint) ||
			     (has_turn(s, port->node) &&
			      port->asked != s->map->walk)))
				look_at(s, port);
}

/* Of two masters, the one that was master before. */
static const struct manager *find_master(const struct manager_search *s)
{
	const struct manager *master = NULL;

	for (const struct manager *m = s->found; m < s->found + s->count; m++)
		if (m->state == MANAGER_MASTER &&
		    (!master || m->guid == s->last_master))
			master = m;
	return master;
}

void manager_search_widen(struct manager_search *s)
{
	if (find_master(s))
		return;
	for (size_t i = 0; i < s->map->count; i++)
		for_each_map_port(port, s->map->nodes[i])
			if (map_port_is_addressable(s->map, port) &&
			    !has_turn(s, port->node) &&
			    !endpoint_may_run_manager(port->endpoint))
				look_at(s, port);
}

void manager_search_finish(struct manager_search *s)
{
	const struct manager *master = find_master(s);
	uint32_t activity;

	if (!master) {
		s->master = 0;
		return;
	}
	/* Its count of packets starts again when it does. */
	activity = s->activity[master - s->found];
	s->terms += master->guid != s->master || activity < s->master_activity;
	s->handovers += s->last_master && master->guid != s->last_master;
	s->master = s->last_master = master->guid;
	s->master_activity = activity;
}

bool master_is_out_of_sight(const struct map *map)
{
	uint16_t lid = map->own->endpoint->address.manager_lid;

	for (size_t i = 0; i < map->count; i++)
		for_each_map_port(port, map->nodes[i])
			if (map_port_is_addressable(map, port) &&
			    port->endpoint->address.lid == lid)
				return false;
	return is_unicast(lid);
}
