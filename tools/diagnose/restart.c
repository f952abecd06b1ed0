// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A switch that restarts takes all its links down at once. That is one finding,
 * and does not count against its cables.
 */
#include "rules.h"

/* The readings and link events of one moment come within this of each other. */
#define SLACK_MS 100

static bool is_drop(const struct incident *i)
{
	return !i->restart && (i->outage || i->amount[LINK_DOWNED]);
}

static bool overlap(const struct incident *a, const struct incident *b)
{
	return a->from < b->to - (a->outage || b->outage ? 0 : SLACK_MS) &&
	       b->from < a->to - (a->outage || b->outage ? 0 : SLACK_MS);
}

/* A link that the subnet manager would see go down if this switch did. */
static bool is_trunk(const struct evidence *e, const struct port *port)
{
	return port_is_up(port) &&
	       (port->peer->node->info.kind == SWITCH ||
		port->peer->info.guid ==
			get_guid(e->snapshot->status, "sm_guid"));
}

/* A restart wipes the switch's own counters, so only its peers count one. */
static bool dropped_by_restart(const struct cable *cable,
			       const struct port *port,
			       const struct incident *moment)
{
	bool dropped = false;

	for_each_incident(i, cable) {
		if (!is_drop(i) || !overlap(i, moment))
			continue;
		if (!i->outage && cable->ends[i->end] == port &&
		    !(i->flags & BIT(FLAG_CLEARED)))
			return false;
		dropped = true;
	}
	return dropped;
}

static bool restarted(const struct evidence *e, const struct node *node,
		      const struct incident *moment)
{
	size_t witnesses = 0;

	for (const struct port *port = node->ports;
	     port < node->ports + node_ports(node); port++) {
		if (dropped_by_restart(cable_at(e, port), port, moment))
			witnesses++;
		else if (is_trunk(e, port))
			return false;
	}
	return witnesses > 1;
}

/* Explains one outage of the cable, and one count at each end. */
static void explain(const struct cable *cable, const struct incident *moment)
{
	unsigned int explained = 0;

	for_each_incident(i, cable) {
		unsigned int witness = i->outage ? BIT(2) : BIT(i->end);

		if (is_drop(i) && overlap(i, moment) &&
		    !(explained & witness)) {
			i->restart = true;
			explained |= witness;
		}
	}
}

static void judge_switch(const struct evidence *e, struct node *node,
			 const struct cable *trunk, struct findings *findings)
{
	size_t restarts = 0;
	struct finding *f;
	int64_t last = 0;
	bool often;

	for_each_incident(moment, trunk) {
		if (!is_drop(moment) || !restarted(e, node, moment))
			continue;
		for_each_port(port, node)
			explain(cable_at(e, port), moment);
		restarts++;
		last = moment->to;
	}
	if (!restarts)
		return;
	often = (double)restarts >= e->limit[DROPS];
	f = finding_add(
		findings, often ? CAUSE_FLAPPING : CAUSE_REBOOT,
		often ? WARNING : INFO, node_port(node, 0),
		often ? "Check the switch's power, temperature and log." :
			"Nothing, if the switch was meant to restart.");
	say(f,
	    "the switch left and came back %s: its links to the rest "
	    "of the fabric were all down together",
	    times_text(restarts).s);
	f->time = last;
}

void find_switch_restarts(const struct evidence *e, struct findings *findings)
{
	for_each_node(node, &e->snapshot->fabric) {
		const struct cable *quietest = NULL;

		if (node->info.kind != SWITCH || !node_is_chosen(e, node))
			continue;
		for_each_port(port, node) {
			const struct cable *cable = cable_at(e, port);

			if (is_trunk(e, port) &&
			    (!quietest ||
			     cable->n_incidents < quietest->n_incidents))
				quietest = cable;
		}
		if (quietest)
			judge_switch(e, node, quietest, findings);
	}
}
