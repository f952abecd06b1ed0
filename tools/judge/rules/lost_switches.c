// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Switches that are out of sight, and links with no answer from behind them. */
#include "rules.h"
#include "tools/client/health.h"

/* Lists the hosts behind a switch that are not claimed yet. Returns how many switches it hides. */
static size_t walk_behind(const struct fabric *fabric, struct symptom *f,
			  bool *claimed)
{
	struct spread reach = spread_create(fabric->count);
	size_t hidden = 0;

	spread_from(&reach, f->port->node->index);
	while (spread_next(&reach)) {
		for_each_port(port, node_at(fabric, reach.at)) {
			struct node *next =
				(port_is_cabled(port) ? port->peer : port)->node;

			*PUSH(&f->also_touched) = next;
			if (next->present || claimed[next->index])
				continue;
			claimed[next->index] = true;
			if (next->info.kind == SWITCH)
				hidden += spread_to(&reach, next->index);
			else if (!is_aggregation_node(next))
				*PUSH(&f->affected) = port->peer;
		}
	}
	spread_free(&reach);
	return hidden;
}

static void say_links(const struct evidence *e, struct symptom *f)
{
	const struct port *seen = NULL;
	size_t down = 0, up = 0;

	for_each_port(port, f->port->node) {
		if (!port_is_cabled(port) || !port->peer->node->present)
			continue;
		if (down_since(e, port) > f->time)
			f->began = f->time = down_since(e, port);
		if (port->state != LINK_DOWN) {
			up += port->peer->node->info.kind == SWITCH;
			continue;
		}
		if (!seen || port->peer->info.physical_state == DISABLED)
			seen = port->peer;
		down++;
	}
	if (up) {
		say(f,
		    "the switch does not answer, though %zu link%s to it %s up",
		    up, plural(up), up > 1 ? "are" : "is");
		advise(f,
		       "Leave the cables; look at the switch's console and its M_Key, and restart it if it hangs.");
		return;
	}
	say(f, "the switch is unreachable");
	if (down > 1)
		say(f, ", and %zu links to it are down", down);
	else if (seen)
		say(f, ", and its link to %s is down", port_text(seen).s);
	if (seen && seen->info.physical_state == DISABLED)
		say_disabled(f, seen);
}

static void say_hosts(const struct evidence *e, struct symptom *f)
{
	bool *counted = NEW_ARRAY(bool, e->snapshot->fabric.count);
	size_t gone = 0, lame = 0;

	for (size_t i = 0; i < f->affected.count; i++) {
		struct node *node = f->affected.list[i]->node;

		if (counted[node->index])
			continue;
		for_each_adapter(adapter, node, e->hosts)
			counted[adapter->index] = true;
		++*(count_rails(e, node).in_sight ? &lame : &gone);
	}
	if (gone + lame && !switch_is_dead(e, f->port->node)) {
		say(f,
		    "; nothing is known of the links of %zu host%s behind it",
		    gone + lame, plural(gone + lame));
		gone = lame = 0;
	}
	if (gone)
		say(f, "; it cuts off %zu host%s", gone, plural(gone));
	if (lame)
		say(f, "; it takes a rail from %zu host%s", lame, plural(lame));
	free(counted);
}

static void report_switch(const struct evidence *e, struct node *node,
			  bool *claimed, struct symptoms *symptoms)
{
	struct symptom *f =
		symptom_add(symptoms, CAUSE_SWITCH_DOWN, CRITICAL, node->ports,
			    "Check the switch's power, then its uplinks.");
	size_t hidden = walk_behind(&e->snapshot->fabric, f, claimed);

	f->is_state = true;
	f->part = PART_SWITCH;
	f->weight = (double)f->affected.count;
	say_links(e, f);
	say_hosts(e, f);
	if (hidden)
		say(f, "; %zu more behind it %s out of sight", hidden,
		    hidden > 1 ? "are" : "is");
	if (!switch_is_dead(e, node))
		doubt_hosts(f,
			    "the switch %s is out of sight, and may be running",
			    node_text(node).s);
}

/* The switch in sight that has the most links to a part. */
static const struct node *nearest_switch(const struct evidence *e,
					 const struct lost_part *part)
{
	size_t *links = NEW_ARRAY(size_t, e->snapshot->fabric.count);
	const struct node *most = part->border.list[0]->node;

	for_each_in(port, &part->border)
		if (++links[(*port)->node->index] > links[most->index])
			most = (*port)->node;
	free(links);
	return most;
}

/* From here, a dead rest of the fabric looks just like a sound one. */
static void report_cut(const struct evidence *e, const struct lost_part *part,
		       struct symptoms *symptoms)
{
	const struct node *own = nearest_switch(e, part);
	struct symptom *f = symptom_add(
		symptoms, CAUSE_SWITCH_DOWN, CRITICAL, own->ports,
		"Check the links that are listed, then the power of the switches that they lead to.");

	f->is_state = true;
	say(f,
	    "%s is cut off here from %zu nodes, which may be running, and sees only %zu; all links to them are down",
	    collector_role(e->scope.status), part->size, part->size_in_sight);
	for_each_in(port, &part->border) {
		*PUSH(&f->affected) = *port;
		f->began = f->time = later(f->time, down_since(e, *port));
	}
	for_each_node(node, &e->snapshot->fabric)
		*PUSH(&f->also_touched) = node;
	doubt_hosts(f, "%s is cut off from most of the fabric at %s",
		    collector_role(e->scope.status), node_text(own).s);
}

void find_lost_switches(const struct evidence *e, struct symptoms *symptoms)
{
	const struct fabric *fabric = &e->snapshot->fabric;
	bool *is_nearest = NEW_ARRAY(bool, fabric->count);
	bool *claimed = NEW_ARRAY(bool, fabric->count);

	for_each_in(part, &e->lost) {
		if (part->loss == IS_BEYOND_A_CUT) {
			report_cut(e, part, symptoms);
			continue;
		}
		for_each_in(port, &part->border) {
			size_t next = (*port)->peer->node->index;

			is_nearest[next] = claimed[next] = true;
		}
	}
	for_each_node(node, fabric)
		if (is_nearest[node->index])
			report_switch(e, node, claimed, symptoms);
	free(is_nearest);
	free(claimed);
}

void find_silent_peers(const struct evidence *e, struct symptoms *symptoms)
{
	for_each_node(node, &e->snapshot->fabric) {
		struct ports silent = { 0 };
		struct symptom *f;

		/* A port that the subnet manager has not activated has its own rule. */
		for_each_port(port, node)
			if (has_unknown_peer(e, port) &&
			    !port_is_inactive(&port->info))
				*PUSH(&silent) = port;
		if (!silent.count)
			continue;
		f = symptom_add(
			symptoms, CAUSE_LINK_DOWN, WARNING, node->ports,
			"Leave the cables; check the devices behind these ports, and whether they have another M_Key or another node's GUID.");
		f->is_state = f->touches_only_listed = true;
		f->drains = false;
		f->affected = silent;
		say(f,
		    "nothing answers behind %zu link%s of this switch that %s up, so any part of the fabric there is not judged",
		    silent.count, plural(silent.count),
		    silent.count > 1 ? "are" : "is");
	}
}
