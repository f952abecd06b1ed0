// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The nodes and cables from one run to the next, kept and told as a collector does. */
#include "sequel.h"

static void add_absent_nodes(struct sequel *s)
{
	struct fabric *fabric = &s->run->fabric;

	for_each_node(was, &s->before->fabric)
		if (!fabric_find(fabric, was->info.guid))
			add_noted_node(fabric, &was->info)->name =
				copy_text(was->name);
	fabric_sort(fabric);
}

/* Whether this run itself lists a cable at the port. */
static bool is_linked(const struct port *port)
{
	return port->num && port_notes(port)->line;
}

/* A port that the run does not list, or lists without a peer, keeps what it had. */
static void remember_port(struct sequel *s, const struct port *was)
{
	struct port *port = same_port(s->run, was);

	if (!port || !was->listed)
		return;
	if (!port->listed) {
		port->listed = true;
		port->info = was->info;
		port->info.port_state = PORT_UNSEEN;
	}
	if (!port->peer)
		port->peer = same_port(s->run, was->peer);
}

/* An adapter has its factory's name until its host has booted far enough. */
static void remember_name(struct sequel *s, struct node *node)
{
	const struct node *was =
		fabric_find(&s->before->fabric, node->info.guid);

	if (!was || !name_is_factory_set(node->name) ||
	    name_is_factory_set(was->name))
		return;
	for_each_port(port, node)
		if (has_new_peer(s, port))
			return;
	free(node->name);
	node->name = copy_text(was->name);
}

static struct event *tell_link(struct sequel *s, const struct port *port,
			       enum link_change change)
{
	struct event *event = tell(s, EVENT_LINK, port, s->start);

	event->change = (uint8_t)change;
	if (change == DEGRADED)
		event->rate_check = port->rate_check;
	event->rate_check.rate = link_rate(port);
	return event;
}

static bool was_down(const struct sequel *s, const struct port *port)
{
	const struct port *was = same_port(s->before, port);

	return was && port_notes(was)->was_down;
}

/* Only an end that is seen down makes a link down. Any other is out of sight. */
static void follow_unlinked(struct sequel *s, struct port *port)
{
	const struct port *was = same_port(s->before, port);
	const struct port *peer = port_is_cabled(port) ? port->peer : NULL;
	bool is_down = port->info.port_state == PORT_DOWN ||
		       (peer && peer->info.port_state == PORT_DOWN);

	port_notes(port)->was_down = is_down || was_down(s, port);
	if (!was || !port->peer)
		return;
	port->state = is_down ? LINK_DOWN : LINK_UNREACHABLE;
	port->state_time = port->state == was->state ? was->state_time :
						       s->start;
	port_notes(port)->best = port_notes(was)->best;
	if (is_down && peer && port_leads(port, peer) && !was_down(s, port))
		tell_link(s, port, WENT_DOWN);
}

/* `was` is the same end of the same cable in the run before, or NULL. */
static void check_rate(struct sequel *s, struct port *port,
		       const struct port *was)
{
	struct rate_check *check = &port->rate_check;
	struct rate rate = link_rate(port), best = rate;
	bool was_slow = was && was->rate_check.reason;

	if (was && rate_bps(port_notes(was)->best) > rate_bps(rate)) {
		best = port_notes(was)->best;
		port->ran_faster = port->peer->ran_faster = check->reason;
		if (!check->reason && rate_bps(rate) > 0)
			*check = port->peer->rate_check =
				short_of(rate, best, HISTORY);
	}
	port_notes(port)->best = best;
	if (check->reason &&
	    !(was_slow && rate_equal(was->rate_check.rate, rate)))
		tell_link(s, port, DEGRADED);
	else if (was_slow && !check->reason)
		tell_link(s, port, RESTORED);
}

static void follow_link(struct sequel *s, struct port *port)
{
	const struct port *was = same_port(s->before, port);
	const struct port *moved = has_new_peer(s, port)       ? port :
				   has_new_peer(s, port->peer) ? port->peer :
								 NULL;

	if (moved)
		tell_link(s, moved, MOVED)->was =
			port_end(same_port(s->before, moved)->peer);
	else if (was_down(s, port) || was_down(s, port->peer))
		tell_link(s, port, CAME_UP);
	check_rate(s, port, moved ? NULL : was);
}

void follow_cabling(struct sequel *s)
{
	add_absent_nodes(s);
	for_each_node(node, &s->before->fabric)
		for_each_port(was, node)
			remember_port(s, was);
	for_each_node(node, &s->run->fabric)
		remember_name(s, node);
	for_each_node(node, &s->run->fabric) {
		for_each_port(port, node) {
			if (is_linked(port) && port_leads(port, port->peer))
				follow_link(s, port);
			else if (port->num && !is_linked(port))
				follow_unlinked(s, port);
		}
	}
}
