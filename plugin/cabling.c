// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "cabling.h"

#include "linkcheck.h"
#include "lines.h"
#include "nodes.h"

static void tell(struct watch *w, enum link_event event,
		 const struct port *port, const struct port *was)
{
	struct link_change change = { event, port, was, link_rate(port) };

	log_link(&w->log, &change);
	publish_link(&w->events, &change);
}

static void set_state(struct port *port, enum link_state state)
{
	if (port->state != state)
		port->state_time = unix_ms();
	port->state = (uint8_t)state;
}

static bool same_verdict(const struct verdict *a, const struct verdict *b)
{
	return a->reason == b->reason && rate_equal(a->rate, b->rate) &&
	       rate_equal(a->could_be, b->could_be);
}

static void check(struct watch *w, struct port *port)
{
	struct rate rate = link_rate(port);
	struct verdict verdict;

	if (rate_bps(rate) > rate_bps(port->best))
		port->best = port->peer->best = rate;
	verdict = link_check(port, &w->settings);
	if (same_verdict(&verdict, &port->verdict))
		return;
	port->verdict = port->peer->verdict = verdict;
	tell(w, verdict.reason ? DEGRADED : RESTORED, port, NULL);
}

static void attach(struct port *port, struct port *peer)
{
	if (port->peer && port->peer != peer)
		port->moved = BIT(N_BANKS) - 1;
	port->peer = peer;
	port->best = (struct rate){ 0 };
	port->verdict = (struct verdict){ SOUND };
}

/*
 * A link has come up only if one of its ends was seen down. Otherwise it was
 * there all along, out of sight. A move is told from an end that had another
 * peer.
 */
static void connect_ends(struct watch *w, struct port *a, struct port *b)
{
	const struct port *a_was = a->peer == b ? NULL : a->peer;
	const struct port *b_was = b->peer == a ? NULL : b->peer;

	if (a->peer != b || b->peer != a) {
		attach(a, b);
		attach(b, a);
	}
	if (a_was)
		tell(w, MOVED, a, a_was);
	else if (b_was)
		tell(w, MOVED, b, b_was);
	else if (a->was_down || b->was_down)
		tell(w, CAME_UP, a, NULL);
	a->was_down = b->was_down = false;
	a->linked = b->linked = true;
	set_state(a, LINK_UP);
	set_state(b, LINK_UP);
	check(w, a);
}

/* Returns how many nodes have left. */
static size_t copy_ports(struct fabric *fabric, const struct snapshot *snapshot)
{
	size_t left = 0;

	for_each_node(node, fabric) {
		for_each_port(port, node) {
			port->info.port_state = PORT_UNSEEN;
			port->linked = false;
		}
	}
	for (size_t i = 0; i < snapshot->n_nodes; i++) {
		const struct snapshot_node *from = &snapshot->nodes[i];
		struct node *node = fabric_find(fabric, from->info.guid);

		node->seen = snapshot->time;
		for (size_t p = 0; p < from->n_ports; p++) {
			struct port *port = node_port(node, from->ports[p].num);

			if (!port)
				continue;
			port->info = from->ports[p].info;
			port->listed |= port->num || node->info.enhanced_port0;
		}
	}
	for_each_node(node, fabric) {
		left += node->present && node->seen != snapshot->time;
		node->present = node->seen == snapshot->time;
	}
	return left;
}

static void connect_node(struct watch *w, const struct snapshot_node *from)
{
	struct node *node = fabric_find(&w->fabric, from->info.guid);

	for (size_t p = 0; p < from->n_ports; p++) {
		const struct snapshot_port *end = &from->ports[p];
		struct port *port = node_port(node, end->num), *peer;

		if (!port || port->linked || !end->peer_guid)
			continue;
		peer = node_port(fabric_find(&w->fabric, end->peer_guid),
				 end->peer_num);
		if (!peer || peer->linked || peer->info.port_state <= PORT_DOWN)
			continue;
		if (port_leads(port, peer))
			connect_ends(w, port, peer);
		else
			connect_ends(w, peer, port);
	}
}

/*
 * Settles a port that the snapshot gave no peer. Only an end that is seen down
 * makes a link down. Returns whether a link has just dropped out of sight.
 */
static bool settle(struct watch *w, struct port *port)
{
	struct port *peer = port_is_cabled(port) ? port->peer : NULL;
	bool was_up = port->state == LINK_UP;

	if (!port->num) {
		set_state(port,
			  port->node->present ? LINK_UP : LINK_UNREACHABLE);
		return false;
	}
	if (port->info.port_state != PORT_DOWN &&
	    !(peer && peer->info.port_state == PORT_DOWN)) {
		set_state(port, LINK_UNREACHABLE);
		return was_up && peer;
	}
	set_state(port, LINK_DOWN);
	if (peer && !port->was_down && !peer->was_down)
		tell(w, WENT_DOWN, port_leads(port, peer) ? port : peer, NULL);
	port->was_down = true;
	return false;
}

void cabling_update(struct watch *w, const struct snapshot *snapshot)
{
	size_t left = copy_ports(&w->fabric, snapshot);
	bool lost_sight = false;

	w->topology.time = snapshot->time;
	for (size_t i = 0; i < snapshot->n_nodes; i++)
		connect_node(w, &snapshot->nodes[i]);
	for_each_node(node, &w->fabric)
		for_each_port(port, node)
			if (!port->linked)
				lost_sight |= settle(w, port);
	/* A host that left with its own link down has had its line. */
	if (left && lost_sight)
		log_nodes_left(&w->log, left);
	nodes_forget(w);
}

void cabling_recheck(struct watch *w)
{
	w->topology.rules_changed = false;
	for_each_node(node, &w->fabric)
		for_each_port(port, node)
			if (port->state == LINK_UP && port_is_cabled(port) &&
			    port_leads(port, port->peer))
				check(w, port);
}
