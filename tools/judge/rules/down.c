// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A link that is down now, or that carries no traffic. */
#include <stdlib.h>

#include "rules.h"
#include "tools/client/health.h"

/* The rails of a host that is shutting down go down within this time. */
#define SHUTDOWN_MS 20000

int64_t down_since(const struct evidence *e, const struct port *port)
{
	const struct spans *spans = link_at(e, port)->facts->spans;
	const struct time_span *span = span_at(&spans[IS_DOWN], e->scope.until);

	span = span ? span : span_at(&spans[IS_HIDDEN], e->scope.until);
	return span ? span->from.time : 0;
}

struct rail_count count_rails(const struct evidence *e, struct node *node)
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

/* Whether a rail went down at about that time too, and has only just come up. */
static bool has_just_returned(const struct evidence *e, const struct port *port,
			      int64_t since)
{
	const struct outages *all = &link_at(e, port)->outages;
	const struct outage *first = outages_from(all, since).list;

	return outages_from(all, e->now - HOST_BOOT_MS).count &&
	       (!first || first->earliest <= since + HOST_BOOT_MS);
}

static bool is_booting(const struct evidence *e, struct node *node,
		       int64_t since)
{
	for_each_adapter(adapter, node, e->hosts)
		for_each_port(port, adapter)
			if (port_is_up(port) &&
			    !has_just_returned(e, port, since))
				return false;
	return true;
}

static void say_of_host(const struct evidence *e, struct symptom *f,
			struct node *node)
{
	struct rail_count rails = count_rails(e, node);

	if (rails.in_sight && e->now - f->began >= SHUTDOWN_MS &&
	    !is_booting(e, node, f->began)) {
		say(f, "; %zu of the host's %zu rails %s dead", rails.dead,
		    rails.cabled, rails.dead > 1 ? "are" : "is");
		return;
	}
	/* Hosts are switched off every day, unless someone is asking for one. */
	f->severity = INFO;
	f->blames_cable = false;
	if (rails.in_sight) {
		say(f, ", and the host may be restarting");
		advise(f,
		       "Wait; this becomes a warning if the link stays down.");
	} else {
		say(f, ", and the host is out of sight");
		advise(f,
		       "If the host is meant to be on, check it, then its cable.");
	}
}

void say_disabled(struct symptom *f, const struct port *port)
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
	struct symptom *f = symptom_add(
		symptoms, CAUSE_LINK_DOWN, WARNING, a,
		"Reseat the cable at both ends; it may not be in place.");

	f->began = f->time = down_since(e, a);
	f->is_state = f->blames_cable = true;
	say(f,
	    a->state_time ? "the link has been down since %s" :
			    "the link is down, and was last seen up at %s",
	    time_text(f->time).s);
	if (e->sees_only_itself) {
		f->severity = f->for_its_host = CRITICAL;
		f->blames_cable = false;
		say(f,
		    "; either this cable or %s has failed, and %s can see nothing else",
		    node_text((a->node->present ? b : a)->node).s,
		    collector_role(e->scope.status));
		f->part = PART_SWITCH;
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

	if (b && (loss_of(&e->lost, a->node) || loss_of(&e->lost, b->node)))
		return;
	if (b && a->state == LINK_DOWN)
		report_down(e, link, symptoms);
	else if (is_stuck(a) || is_stuck(b))
		report_stuck(link, symptoms);
}

/* An XDR cable has a link to each of a switch's chips, so one that never came up is missed. */
void judge_planes(const struct evidence *e, const struct link *link,
		  struct symptoms *symptoms)
{
	const struct port *port = link->ends[0], *dead = NULL;
	struct node *const *chips = e->survey->chips;
	size_t planes = 1;
	struct symptom *f;

	if (!link_has_host(link) || !port_is_up(port) ||
	    link->ends[1]->node->info.last_port < 2)
		return;
	for (struct node *chip = chips[port->node->index]; chip != port->node;
	     chip = chips[chip->index]) {
		const struct port *mate = node_port(chip, port->num);

		/* The chip with the lowest GUID speaks for the cable. */
		if (mate && port_is_up(mate) &&
		    chip->info.guid < port->node->info.guid)
			return;
		planes += mate && port_is_cabled(mate);
		if (mate && !port_is_cabled(mate) &&
		    mate->info.port_state == PORT_DOWN)
			dead = mate;
	}
	if (!dead || planes < 2)
		return;
	f = symptom_add(symptoms, CAUSE_LINK_DOWN, WARNING, port, RESEAT);
	f->is_state = f->blames_cable = true;
	say(f,
	    "only %zu planes of this cable are up; the one to %s has never been seen up",
	    planes, port_text(dead).s);
}
