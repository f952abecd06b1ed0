// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What is down now: a cable, or a switch with all that lies behind it. */
#include <stdlib.h>

#include "rules.h"
#include "tools/client/health.h"

#define DISABLED 3 /* of PortPhysicalState */

/* When the link went down; after a restart, only when it was last seen up. */
static int64_t down_since(const struct evidence *e, const struct port *port)
{
	const struct spans *spans = link_at(e, port)->facts->spans;
	const struct time_span *span = span_at(&spans[IS_DOWN], e->scope.until);

	span = span ? span : span_at(&spans[IS_HIDDEN], e->scope.until);
	return span ? span->from.time : 0;
}

struct rail_count {
	size_t cabled, dead;
	bool in_sight;
};

static struct rail_count count_rails(const struct evidence *e,
				     struct node *node)
{
	struct rail_count rails = { 0 };

	for_each_adapter(adapter, node, e->hosts) {
		rails.in_sight |= adapter->present;
		for_each_port(port, adapter) {
			rails.cabled += port_is_cabled(port);
			rails.dead += port_is_cabled(port) &&
				      (port->state == LINK_DOWN ||
				       switch_is_dead(e, port->peer->node));
		}
	}
	return rails;
}

static void say_of_host(const struct evidence *e, struct symptom *f,
			struct node *node)
{
	struct rail_count rails = count_rails(e, node);

	if (rails.in_sight) {
		say(f, "; %zu of the host's %zu rails %s dead", rails.dead,
		    rails.cabled, rails.dead > 1 ? "are" : "is");
		return;
	}
	/* Hosts are switched off every day, unless someone is asking for one. */
	f->severity = INFO;
	f->blames_cable = false;
	say(f, ", and the host is out of sight");
	advise(f, "If the host is meant to be on, check it, then its cable.");
}

static void say_disabled(struct symptom *f, const struct port *port)
{
	f->blames_cable = false;
	say(f, "; %s is disabled", port_text(port).s);
	advise(f,
	       "Leave the cable; if the port is meant to be in use, enable it "
	       "with \"ibportstate %u %u enable\".",
	       port->info.lid, port->num);
}

static void report_down(const struct evidence *e, const struct link *link,
			struct symptoms *symptoms)
{
	const struct port *a = link->ends[0], *b = link->ends[1];
	struct symptom *f =
		symptom_add(symptoms, CAUSE_LINK_DOWN, WARNING, a,
			    "Check that the cable is in place at both "
			    "ends; if it is, replace it.");

	f->began = f->time = down_since(e, a);
	f->is_state = f->blames_cable = true;
	say(f,
	    a->state_time ? "the link has been down since %s" :
			    "the link is down, and was last seen up at %s",
	    time_text(f->time).s);
	if (e->is_cut_off) {
		f->severity = f->for_its_host = CRITICAL;
		f->blames_cable = false;
		say(f,
		    "; either this cable or %s has failed, and %s can see nothing else",
		    node_text((a->node->present ? b : a)->node).s,
		    collector_role(e->scope.status));
		advise(f, "Check the switch's power, then the cable.");
	} else if (link_has_host(link)) {
		say_of_host(e, f, b->node);
	}
	for (int end = 0; end < 2; end++)
		if (link->ends[end]->node->present &&
		    link->ends[end]->info.physical_state == DISABLED)
			say_disabled(f, link->ends[end]);
}

static bool is_stuck(const struct port *port)
{
	return port && port->num && port_is_inactive(&port->info) &&
	       !port->settling;
}

static void report_stuck(const struct link *link, struct symptoms *symptoms)
{
	const struct port *port = link->ends[!is_stuck(link->ends[0])];
	struct symptom *f =
		symptom_add(symptoms, CAUSE_LINK_DOWN, WARNING, link->ends[0],
			    "Leave the cable; look at the subnet manager "
			    "and its log.");

	f->is_state = true;
	say(f,
	    "the link has trained, but %s stays in %s and carries no traffic",
	    port_text(port).s,
	    port->info.port_state == PORT_INIT ? "Initialize" : "Armed");
}

void judge_link_down(const struct evidence *e, const struct link *link,
		     struct symptoms *symptoms)
{
	const struct port *a = link->ends[0], *b = link->ends[1];

	if (b && (switch_is_dead(e, a->node) || switch_is_dead(e, b->node)))
		return;
	if (b && a->state == LINK_DOWN)
		report_down(e, link, symptoms);
	else if (is_stuck(a) || is_stuck(b))
		report_stuck(link, symptoms);
}

/* Lists the hosts behind a dead switch, and returns how many switches it hides. */
static size_t walk_behind(struct symptom *f, bool *claimed)
{
	struct node **queue = NULL;
	size_t n = 0;

	*APPEND(queue, n) = f->port->node;
	for (size_t i = 0; i < n; i++) {
		struct node *node = queue[i];

		for_each_port(port, node) {
			struct node *next =
				port_is_cabled(port) ? port->peer->node : node;

			*PUSH(&f->also_touched) = next;
			if (next->present || claimed[next->index])
				continue;
			claimed[next->index] = true;
			if (next->info.kind == SWITCH)
				*APPEND(queue, n) = next;
			else if (!is_aggregation_node(next))
				*PUSH(&f->affected) = port->peer;
		}
	}
	free(queue);
	return n - 1;
}

static void say_links(const struct evidence *e, struct symptom *f)
{
	const struct port *seen = NULL;
	size_t down = 0;

	for_each_port(port, f->port->node) {
		if (!port_is_cabled(port) || !port->peer->node->present)
			continue;
		if (down_since(e, port) > f->time)
			f->began = f->time = down_since(e, port);
		if (port->state != LINK_DOWN)
			continue;
		if (!seen || port->peer->info.physical_state == DISABLED)
			seen = port->peer;
		down++;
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
	if (gone)
		say(f, "; it cuts off %zu host%s", gone, plural(gone));
	if (lame)
		say(f, "; it takes a rail from %zu host%s", lame, plural(lame));
	free(counted);
}

void find_dead_switches(const struct evidence *e, struct symptoms *symptoms)
{
	const struct fabric *fabric = &e->snapshot->fabric;
	bool *claimed = NEW_ARRAY(bool, fabric->count);

	for_each_node(node, fabric)
		claimed[node->index] = switch_is_frontier(e, node);
	for_each_node(node, fabric) {
		struct symptom *f;
		size_t hidden;

		if (!switch_is_frontier(e, node))
			continue;
		f = symptom_add(symptoms, CAUSE_SWITCH_DOWN, CRITICAL,
				node_port(node, 0),
				"Check the switch's power, then its uplinks.");
		f->is_state = true;
		hidden = walk_behind(f, claimed);
		f->weight = (double)f->affected.count;
		say_links(e, f);
		say_hosts(e, f);
		if (hidden)
			say(f, "; %zu more behind it %s out of sight", hidden,
			    hidden > 1 ? "are" : "is");
	}
	free(claimed);
}
