// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "rewind.h"

#include <stdlib.h>

/* The spell that a time lies in. Says whether any began after it. */
static const struct spell *spell_at(const struct spells *spells, int64_t time,
				    bool lasts, bool *later)
{
	const struct spell *found = NULL;

	for_each_spell(s, spells) {
		*later |= s->from > time;
		if (s->from <= time)
			found = (s->to ? s->to > time : lasts) ? s : NULL;
	}
	return found;
}

static void rewind_end(struct port *port, const struct inventory *inv,
		       const struct past *past, int64_t time)
{
	static const struct cable_past nothing;
	const struct cable_past *p = past_at(past, port) ? past_at(past, port) :
							   &nothing;
	bool up = port->state == LINK_UP, fell_later = false,
	     slowed_later = false;
	const struct spell *down =
		spell_at(&p->outages, time, !up, &fell_later);
	const struct spell *slow =
		spell_at(&p->slow, time, port->verdict.reason, &slowed_later);

	if (down) {
		port->state = LINK_DOWN;
		port->state_time = down->from;
	} else if (fell_later || inventory_cable(inv, port)->seen.last > time) {
		port->state = LINK_UP;
	}
	if (slow) {
		port->verdict = slow->verdict;
		port->info.width = slow->verdict.rate.width;
		port->info.speed = slow->verdict.rate.speed;
	} else if (slowed_later) {
		port->verdict = (struct verdict){ SOUND };
	}
}

/* A node was in sight if links that were up led to it from the collector's host. */
static void rewind_sight(struct snapshot *s)
{
	uint64_t own = get_guid(s->status, "sm_guid");
	struct node **queue = NULL;
	size_t n = 0;

	for_each_node(node, &s->fabric)
		for_each_port(port, node)
			if (!n && own && port->info.guid == own)
				*APPEND(queue, n) = node;
	if (!n)
		return;
	for_each_node(node, &s->fabric)
		node->present = node == queue[0];
	for (size_t i = 0; i < n; i++) {
		struct node *node = queue[i];

		for_each_port(port, node) {
			if (!port_is_up(port) || port->peer->node->present)
				continue;
			port->peer->node->present = true;
			*APPEND(queue, n) = port->peer->node;
		}
	}
	free(queue);
}

void rewind_fabric(struct snapshot *s, const struct inventory *inv,
		   const struct past *past, int64_t time)
{
	for_each_node(node, &s->fabric)
		for_each_port(port, node)
			if (port_is_cabled(port))
				rewind_end(port, inv, past, time);
	rewind_sight(s);
}
