// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Follows the cables from one topology to the next, and tells each change. */
#include "linkcheck.h"
#include "private.h"

#define SWEEPS_TO_ACTIVATE 2

static void report_link(struct tracker *t, enum link_change change,
			const struct port *port, const struct port *was)
{
	struct event event = { EVENT_LINK, .change = (uint8_t)change,
			       .port = port_end(port),
			       .peer = port_end(port->peer),
			       .was = port_end(was) };

	if (change == DEGRADED)
		event.rate_check = port->rate_check;
	event.rate_check.rate = link_rate(port);
	t->output.event(t->output.context, &event);
}

static void set_state(struct tracker *t, struct port *port,
		      enum link_state state)
{
	note_change(t, port->state != state);
	if (port->state != state)
		port->state_time = unix_ms();
	port->state = (uint8_t)state;
	if (state != LINK_UP)
		device_note_drop(t, port);
}

static bool same_rate_check(const struct rate_check *a,
			    const struct rate_check *b)
{
	return a->reason == b->reason && rate_equal(a->rate, b->rate) &&
	       rate_equal(a->could_be, b->could_be);
}

static void check(struct tracker *t, struct port *port)
{
	uint16_t here = tracked_node(port->node)->rule;
	uint16_t there = tracked_node(port->peer->node)->rule;
	uint16_t rule = here < there ? here : there;
	const struct settings *s = t->settings;
	struct rate rate = link_rate(port);
	struct rate_check rate_check;
	bool ran_faster;

	if (rate_bps(rate) > rate_bps(tracked(port)->best))
		tracked(port)->best = tracked(port->peer)->best = rate;
	rate_check = link_check(
		port, rule < s->n_expect ? &s->expect[rule].rate : NULL,
		tracked(port)->best, s->check_supported);
	ran_faster = rate_check.reason == TRAINING &&
		     rate_bps(tracked(port)->best) > rate_bps(rate_check.rate);
	note_change(t, port->ran_faster != ran_faster);
	port->ran_faster = port->peer->ran_faster = ran_faster;
	if (same_rate_check(&rate_check, &port->rate_check))
		return;
	note_change(t, true);
	port->rate_check = port->peer->rate_check = rate_check;
	report_link(t, rate_check.reason ? DEGRADED : RESTORED, port, NULL);
}

static void attach(struct tracker *t, struct port *port, struct port *peer)
{
	if (port->peer && port->peer != peer) {
		tracked(port)->moved = BIT(N_BANKS) - 1;
		signal_forget(port);
		device_note_drop(t, port);
	}
	note_change(t, true);
	port->peer = peer;
	tracked(port)->best = (struct rate){ 0 };
	port->rate_check = (struct rate_check){ SOUND };
}

/*
 * A link is reported as up only if one of its ends was seen down; otherwise it
 * was merely out of sight. A move is reported at an end that had another peer.
 */
static void connect_ends(struct tracker *t, struct port *a, struct port *b)
{
	const struct port *a_was = a->peer == b ? NULL : a->peer;
	const struct port *b_was = b->peer == a ? NULL : b->peer;

	if (a->peer != b || b->peer != a) {
		attach(t, a, b);
		attach(t, b, a);
	}
	if (a_was)
		report_link(t, MOVED, a, a_was);
	else if (b_was)
		report_link(t, MOVED, b, b_was);
	else if (tracked(a)->was_down || tracked(b)->was_down)
		report_link(t, CAME_UP, a, NULL);
	tracked(a)->was_down = tracked(b)->was_down = false;
	tracked(a)->linked = tracked(b)->linked = true;
	set_state(t, a, LINK_UP);
	set_state(t, b, LINK_UP);
	check(t, a);
}

static void copy_port(struct tracker *t, struct port *port,
		      const struct port_info *info)
{
	const struct node *node = port->node;
	bool listed = port->listed || port->num || node->info.enhanced_port0;

	t->rules_changed |= !node->present || port->info.lid != info->lid;
	note_change(t, listed != port->listed ||
			       memcmp(&port->info, info, sizeof(*info)) != 0);
	if (!port_is_inactive(info))
		port->settling = 0;
	else if (!port_is_inactive(&port->info))
		port->settling = SWEEPS_TO_ACTIVATE;
	port->info = *info;
	port->listed = listed;
	tracked(port)->seen = true;
}

/* Returns how many nodes have left. */
static size_t copy_ports(struct tracker *t, const struct topology *topology)
{
	size_t left = 0;

	for (size_t i = 0; i < topology->n_nodes; i++) {
		const struct topology_node *from = &topology->nodes[i];
		struct node *node = fabric_find(&t->fabric, from->info.guid);

		tracked_node(node)->seen = topology->time;
		for (size_t p = 0; p < from->n_ports; p++) {
			struct port *port = node_port(node, from->ports[p].num);

			if (port)
				copy_port(t, port, &from->ports[p].info);
		}
	}
	for_each_node(node, &t->fabric) {
		bool present = tracked_node(node)->seen == topology->time;

		left += node->present && !present;
		note_change(t, node->present != present);
		node->present = present;
		for_each_port(port, node) {
			struct tracked_port *own = tracked(port);

			if (!own->seen) {
				note_change(t, port->info.port_state !=
						       PORT_UNSEEN);
				port->info.port_state = PORT_UNSEEN;
			}
			own->seen = own->linked = false;
		}
	}
	return left;
}

static void connect_node(struct tracker *t, const struct topology_node *from)
{
	struct node *node = fabric_find(&t->fabric, from->info.guid);

	for (size_t p = 0; p < from->n_ports; p++) {
		const struct topology_port *end = &from->ports[p];
		struct port *port = node_port(node, end->num), *peer;

		if (!port || tracked(port)->linked || !end->peer_guid)
			continue;
		peer = node_port(fabric_find(&t->fabric, end->peer_guid),
				 end->peer_num);
		if (!peer || tracked(peer)->linked ||
		    peer->info.port_state <= PORT_DOWN)
			continue;
		if (port_leads(port, peer))
			connect_ends(t, port, peer);
		else
			connect_ends(t, peer, port);
	}
}

/*
 * Finds the state of a port that the topology gave no peer. Only an end that is seen down
 * makes a link down. Returns whether a link has just dropped out of sight.
 */
static bool update_unlinked(struct tracker *t, struct port *port)
{
	struct port *peer = port_is_cabled(port) ? port->peer : NULL;
	bool was_up = port->state == LINK_UP;

	if (!port->num) {
		set_state(t, port,
			  port->node->present ? LINK_UP : LINK_UNREACHABLE);
		return false;
	}
	if (port->info.port_state != PORT_DOWN &&
	    !(peer && peer->info.port_state == PORT_DOWN)) {
		set_state(t, port, LINK_UNREACHABLE);
		return was_up && peer;
	}
	set_state(t, port, LINK_DOWN);
	if (peer && !tracked(port)->was_down && !tracked(peer)->was_down)
		report_link(t, WENT_DOWN, port_leads(port, peer) ? port : peer,
			    NULL);
	tracked(port)->was_down = true;
	return false;
}

void cabling_update(struct tracker *t, const struct topology *topology)
{
	size_t left = copy_ports(t, topology);
	bool lost_sight = false;

	t->status.topology_time = topology->time;
	rules_apply(t);
	for (size_t i = 0; i < topology->n_nodes; i++)
		connect_node(t, &topology->nodes[i]);
	for_each_node(node, &t->fabric)
		for_each_port(port, node)
			if (!tracked(port)->linked)
				lost_sight |= update_unlinked(t, port);
	/* A host whose own link went down has been logged as that link. */
	if (left && lost_sight)
		t->output.nodes_left(t->output.context, left);
	nodes_forget(t);
}

void cabling_recheck(struct tracker *t)
{
	rules_apply(t);
	for_each_node(node, &t->fabric)
		for_each_port(port, node)
			if (port->state == LINK_UP && port_is_cabled(port) &&
			    port_leads(port, port->peer))
				check(t, port);
}
