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
#define DISCARDED COUNTER(XMIT_DISCARDS)

struct pressure {
	double percent; /* of the time spent waiting */
	bool at_least, lately; /* in the last sweep, or since OpenSM started */
	double daily_discards; /* on the worst day */
};

static double percent_of(const struct port *port, uint64_t ticks, int64_t ms)
{
	double stalled_ms = 1000 * stall_seconds(port_rate(port), ticks);

	return ms > 0 ? fmin(100, 100 * stalled_ms / (double)ms) : 0;
}

/* A port also discards what it cannot send while its link is down. */
static void excuse_outages(const struct cable *cable, const struct rises *rises)
{
	const struct drops *outages = &cable->drops[LINK_EVENTS];

	if (!(rises->counters & DISCARDED))
		return;
	for_each_rise(r, rises) {
		const struct drop *d;

		if (r->counter != XMIT_DISCARDS)
			continue;
		d = drops_from(outages, r->time - r->interval_ms).list;
		r->excused |= r->with_drop ||
			      (r->flags & BIT(FLAG_LINK_DOWN)) ||
			      (d && d->from < r->time);
	}
}

static struct pressure pressure_at(const struct evidence *e,
				   const struct port *port)
{
	const struct meter *m = port->meter;
	struct pressure p = { 0 };

	/* Waiting is not in the history, so it is known only of the present. */
	if (e->until == INT64_MAX && m->last[XMIT_WAIT]) {
		p.percent = percent_of(port, m->last[XMIT_WAIT],
				       m->interval_ms[ERROR_BANK]);
		p.at_least = m->saturated & COUNTER(XMIT_WAIT);
		p.lately = true;
	} else if (e->until == INT64_MAX && m->total[XMIT_WAIT]) {
		int64_t start = run_start(e->snapshot->status);

		if (start >= e->since)
			p.percent = percent_of(port, m->total[XMIT_WAIT],
					       e->snapshot->now - start);
	}
	p.daily_discards = peak_of(rises_at(e, port), DISCARDED, DAY_MS);
	return p;
}

/* How many times its limit the waiting or the discarding reached. */
static double excess(const struct evidence *e, const struct port *port)
{
	struct pressure p;

	if (!port_is_up(port) || !port->num)
		return 0;
	excuse_outages(cable_at(e, port), rises_at(e, port));
	p = pressure_at(e, port);
	return fmax(fmax(p.percent / e->limit[STALL_PERCENT], p.at_least),
		    p.daily_discards / e->limit[DISCARDS]);
}

/* The port that holds this one up, or NULL. */
static const struct port *next_hop(const struct evidence *e,
				   const struct port *port,
				   const double *excesses)
{
	const struct port *worst = NULL;
	double most = 1;

	if (!port->peer || port->peer->node->info.kind != SWITCH)
		return NULL;
	for_each_port(next, port->peer->node) {
		/* Packets do not turn back to the switch that they came from. */
		bool back = next->peer && next->peer->node == port->node;
		double over = back ? 0 : excesses[port_index(e, next)];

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
	struct tally discards = tally_of(rises_at(e, f->port), DISCARDED);
	bool waits = p.percent >= 0.05;

	say(f, "%s ", port_text(f->port).s);
	if (waits)
		say(f, "waited %s%.1f%% of the %s%s",
		    p.at_least ? "at least " : "about ", p.percent,
		    p.lately ? "last sweep" :
			       "time since the collector started",
		    discards.sum ? " and " : "");
	if (discards.sum) {
		say(f, "discarded ");
		say_tally(f, discards, "packet");
	}
	say(f, "; as far as the counters tell, the back pressure starts at %s",
	    node_text(f->port->peer->node).s);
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
	const struct port **next = NEW_ARRAY(const struct port *, e->n_cables);
	double *excesses = NEW_ARRAY(double, e->n_cables);
	size_t *found = NEW_ARRAY(size_t, e->n_cables);
	const struct port **pressed = NULL;
	size_t n = 0, first = findings->count;

	for_each_node(node, &e->snapshot->fabric)
		for_each_port(port, node)
			if ((excesses[port_index(e, port)] = excess(e, port)) >=
			    1)
				*APPEND(pressed, n) = port;
	for (size_t i = 0; i < n; i++)
		next[port_index(e, pressed[i])] =
			next_hop(e, pressed[i], excesses);
	for (size_t i = 0; i < n; i++) {
		const struct port *root = trail_end(e, pressed[i], next);
		size_t *place = &found[port_index(e, root)];
		struct finding *f;

		if (!*place) {
			finding_add(findings, CAUSE_CONGESTION, INFO, root,
				    action_for(root));
			*place = findings->count;
		}
		f = &findings->list[*place - 1];
		f->weight += excesses[port_index(e, pressed[i])];
		if (pressed[i] != root)
			finding_affects(f, pressed[i]);
		if (pressure_at(e, pressed[i]).daily_discards >=
		    e->limit[DISCARDS])
			f->severity = f->for_its_host = WARNING;
	}
	for (size_t i = first; i < findings->count; i++)
		describe(e, &findings->list[i]);
	free(pressed);
	free(found);
	free(excesses);
	free(next);
}
