// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A port waits because its peer has no room. If that peer is a switch with a
 * waiting port of its own, the cause lies further on; the finding goes to the
 * port at which this trail ends.
 */
#include <math.h>
#include <stdlib.h>

#include "rules.h"

#define HOP_LIMIT 64

struct pressure {
	double percent; /* of the time spent waiting */
	bool at_least, lately; /* in the last sweep, or since OpenSM started */
	struct tally discards;
};

static double percent_of(const struct port *port, uint64_t ticks, int64_t ms)
{
	double stalled_ms = 1000 * stall_seconds(port_rate(port), ticks);

	return ms > 0 ? fmin(100, 100 * stalled_ms / (double)ms) : 0;
}

static struct pressure pressure_at(const struct evidence *e,
				   const struct port *port)
{
	const struct meter *m = port->meter;
	const struct cable *cable = cable_at(e, port);
	int64_t start = run_start(e->snapshot->status);
	struct pressure p = {
		.percent = percent_of(port, m->last[XMIT_WAIT],
				      m->interval_ms[ERROR_BANK]),
		.at_least = m->saturated & COUNTER(XMIT_WAIT),
		.lately = true,
	};

	if (!m->last[XMIT_WAIT] && start >= e->since)
		p = (struct pressure){ percent_of(port, m->total[XMIT_WAIT],
						  e->snapshot->now - start) };
	/* A port also discards what it cannot send while its link is down. */
	for_each_incident(i, cable)
		if (i->outage || i->amount[LINK_DOWNED])
			return p;
	p.discards = tally_at(cable, port, COUNTER(XMIT_DISCARDS));
	return p;
}

/* How many times its limit the waiting or the discarding reached. */
static double excess(const struct evidence *e, const struct port *port)
{
	struct pressure p;

	if (port->state != LINK_UP || !port->num)
		return 0;
	p = pressure_at(e, port);
	return fmax(fmax(p.percent / e->limit[STALL_PERCENT], p.at_least),
		    (double)p.discards.sum / e->limit[DISCARDS]);
}

/* The port that holds this one up, or NULL. */
static const struct port *next_hop(const struct evidence *e,
				   const struct port *port)
{
	const struct port *worst = NULL;
	double most = 1;

	if (!port->peer || port->peer->node->info.kind != SWITCH)
		return NULL;
	for_each_port(next, port->peer->node) {
		/* Packets do not turn back to the switch that they came from. */
		bool back = next->peer && next->peer->node == port->node;
		double over = back ? 0 : excess(e, next);

		if (over >= most) {
			most = over;
			worst = next;
		}
	}
	return worst;
}

/* A trail that runs in a circle ends at the circle's first port. */
static const struct port *trail_end(const struct evidence *e,
				    const struct port *port,
				    const struct port *const *next)
{
	const struct port *first = NULL;

	for (int hop = 0; hop < 2 * HOP_LIMIT; hop++) {
		if (!next[port_index(e, port)])
			return port;
		port = next[port_index(e, port)];
		if (hop >= HOP_LIMIT && (!first || port_order(port, first) < 0))
			first = port;
	}
	return first;
}

static void describe(const struct evidence *e, struct finding *f)
{
	struct pressure p = pressure_at(e, f->port);
	bool waits = p.percent >= 0.05;

	say(f, "%s ", port_text(f->port).s);
	if (waits)
		say(f, "waited %s%.1f%% of the %s%s",
		    p.at_least ? "at least " : "about ", p.percent,
		    p.lately ? "last sweep" : "time since OpenSM started",
		    p.discards.sum ? " and " : "");
	if (p.discards.sum) {
		say(f, "discarded ");
		say_tally(f, p.discards, "packet");
	}
	say(f,
	    "; as far as the counters tell, the back pressure starts at \"%s\"",
	    f->port->peer->node->name);
	if (f->n_affected)
		say(f, " and holds up %zu other port%s", f->n_affected,
		    plural(f->n_affected));
}

static const char *action_for(const struct port *port)
{
	return port->peer->node->info.kind == SWITCH ?
		       "Leave the cable; look at the routing and the jobs "
		       "that cross that switch." :
		       "Leave the cable; look at the host's job, load and "
		       "PCIe link.";
}

void find_congestion(const struct evidence *e, struct findings *findings)
{
	const struct port **next = must(calloc(e->n_cables + 1, sizeof(*next)));
	size_t *found = must(calloc(e->n_cables + 1, sizeof(*found)));
	const struct port **pressed = NULL;
	size_t n = 0, first = findings->count;

	for_each_node(node, &e->snapshot->fabric) {
		for_each_port(port, node) {
			if (excess(e, port) < 1)
				continue;
			*APPEND(pressed, n) = port;
			next[port_index(e, port)] = next_hop(e, port);
		}
	}
	for (size_t i = 0; i < n; i++) {
		const struct port *root = trail_end(e, pressed[i], next);
		size_t *place = &found[port_index(e, root)];
		struct finding *f;

		if (!root->peer) /* the trail leaves what was asked about */
			continue;
		if (!*place) {
			finding_add(findings, CAUSE_CONGESTION, INFO, root,
				    action_for(root));
			*place = findings->count;
		}
		f = &findings->list[*place - 1];
		f->weight += excess(e, pressed[i]);
		if (pressed[i] != root)
			finding_affects(f, pressed[i]);
		if ((double)pressure_at(e, pressed[i]).discards.sum >=
		    e->limit[DISCARDS])
			f->severity = WARNING;
	}
	for (size_t i = first; i < findings->count; i++)
		describe(e, &findings->list[i]);
	free(pressed);
	free(found);
	free(next);
}
