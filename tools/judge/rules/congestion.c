// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Ports that wait or discard. The finding goes to the port where that starts. */
#include "rules.h"
#include "tools/model/backpressure.h"

#define DISCARDED COUNTER(XMIT_DISCARDS)

struct pressure {
	double percent; /* of the time spent waiting */
	bool at_least,
		lately; /* in the last sweep, or since the collector started */
	double daily_discards; /* on the worst day */
};

/* What is known of each port, by port_index(). */
struct blame {
	size_t symptom; /* its own, counted from 1 */
	const struct port *root; /* under which it is listed */
};

static double percent_of(const struct port *port, uint64_t ticks, int64_t ms)
{
	return ms > 0 ? fmin(100,
			     1e5 * stall_seconds(port, ticks) / (double)ms) :
			0;
}

static struct pressure pressure_at(const struct evidence *e,
				   const struct port *port)
{
	const struct meter *m = port->meter;
	struct pressure p = { 0 };

	if (m->last[XMIT_WAIT]) {
		p.percent = percent_of(port, m->last[XMIT_WAIT],
				       m->interval_ms[ERROR_BANK]);
		p.at_least = m->saturated & COUNTER(XMIT_WAIT);
		p.lately = true;
	} else if (m->total[XMIT_WAIT]) {
		int64_t start = run_start(e->scope.status);

		if (start >= e->scope.since)
			p.percent = percent_of(port, m->total[XMIT_WAIT],
					       e->snapshot->now - start);
		p.at_least = m->wait_was_full;
	}
	p.daily_discards = worst_day(errors_at(e, port), DISCARDED);
	return p;
}

/* What the history has of a port's waiting, in the window; or NULL. */
static const struct stalls *stalls_at(const struct evidence *e,
				      const struct port *port)
{
	size_t end = e->digest->n_stalls ?
			     port_end_index(e->scope.inventory, port) :
			     NO_END;

	return end < e->digest->n_stalls ? &e->digest->stalls[end] : NULL;
}

static bool is_in_window(const struct evidence *e, const struct stall *s)
{
	return s->last > e->scope.since;
}

/* How many times its limit the waiting or the discarding reached. */
static double excess(const struct evidence *e, const struct port *port)
{
	struct pressure p;

	if (!port_is_up(port) || !port->num)
		return 0;
	p = pressure_at(e, port);
	/* The history tells better when and where than a mean does. */
	if (!p.lately && e->digest->n_stalls)
		p.percent = 0;
	return fmax(fmax(p.percent / e->limit[STALL_PERCENT],
			 p.at_least && p.lately),
		    p.daily_discards / e->limit[DISCARDS]);
}

static void say_waiting(const struct evidence *e, struct symptom *f,
			struct pressure p, const struct stall *s)
{
	/* The history rounds down to a thousandth. */
	if (s && (!p.lately || 100 * s->peak > p.percent)) {
		say(f, "waited %s%.1f%% of its worst sweep, soon after %s",
		    s->at_least ? "at least " : "about ", 100 * s->peak,
		    time_text(s->worst).s);
		if (!p.lately || p.percent < e->limit[STALL_PERCENT])
			f->time = s->last;
	} else {
		say(f, "waited %s%.1f%% of the %s",
		    p.at_least ? "at least " : "about ", p.percent,
		    p.lately ? "last sweep" :
			       "time since the collector started");
	}
	f->began = s ? s->first : 0;
	say(f, " (a tick taken as %u bytes)", wait_tick_bytes(f->port));
}

static void describe(const struct evidence *e, struct symptom *f)
{
	struct pressure p = pressure_at(e, f->port);
	struct tally discards = tally_of(errors_at(e, f->port), DISCARDED);
	const struct stalls *s = stalls_at(e, f->port);
	bool stalled = s && is_in_window(e, &s->as_root);

	say(f, "%s ", port_text(f->port).s);
	if (stalled || p.percent >= 0.05 || !discards.sum) {
		say_waiting(e, f, p, stalled ? &s->as_root : NULL);
		say(f, "%s", discards.sum ? " and " : "");
	}
	if (discards.sum) {
		say(f, "discarded ");
		say_tally(f, discards, "packet");
	}
	say(f, "; as far as the counters tell, the back pressure starts at %s",
	    node_text(f->port->peer->node).s);
	if (f->affected.count)
		say(f, " and holds up %zu other port%s", f->affected.count,
		    plural(f->affected.count));
}

/* When a port waited or discarded. */
static void add_moments(const struct evidence *e, struct symptom *f,
			const struct port *port)
{
	const struct stalls *s = stalls_at(e, port);

	if (s)
		moments_add_all(&f->when, &s->when);
	if (port->meter->last[XMIT_WAIT] && excess(e, port) >= 1)
		moments_add(&f->when, e->now, e->now);
	else if (!s && port->meter->total[XMIT_WAIT])
		moments_add(&f->when, run_start(e->scope.status), e->now);
	for_each_in(r, errors_at(e, port))
		if (r->counter == XMIT_DISCARDS)
			moments_add(&f->when, r->time - r->interval_ms,
				    r->time);
}

static struct symptom *blame(const struct evidence *e, struct symptoms *all,
			     struct blame *blames, const struct port *port,
			     const struct port *root, double weight)
{
	struct blame *b = &blames[port_index(e, root)];
	struct symptom *f;

	if (!b->symptom) {
		symptom_add(
			all, CAUSE_CONGESTION, INFO, root,
			root->peer->node->info.kind == SWITCH ?
				"Leave the cable; look at the routing and the jobs "
				"that cross that switch." :
				"Leave the cable; look at the host's job, load and "
				"PCIe link.");
		b->symptom = all->count;
	}
	f = &all->list[b->symptom - 1];
	f->weight += weight;
	add_moments(e, f, port);
	if (port != root && blames[port_index(e, port)].root != root) {
		blames[port_index(e, port)].root = root;
		*PUSH(&f->affected) = port;
	}
	return f;
}

/* What held a port up when it discarded, if the history tells; or NULL. */
static const struct port *root_of_discards(const struct evidence *e,
					   const struct port *port)
{
	struct tally t = tally_of(errors_at(e, port), DISCARDED);
	const struct stalls *s = stalls_at(e, port);

	return s && t.last >= s->held_up.first && t.first <= s->held_up.last ?
		       e->ends[s->root] :
		       NULL;
}

static void blame_present(const struct evidence *e, struct symptoms *symptoms,
			  struct blame *blames)
{
	const struct port **ports = NULL;
	struct pressed *list = NULL;
	size_t n = 0, n_ports = 0;

	for_each_node(node, &e->snapshot->fabric) {
		for_each_port(port, node) {
			double over = excess(e, port);

			if (over < 1)
				continue;
			*APPEND(list, n) = (struct pressed){
				(uint32_t)node->index,
				(uint32_t)port->peer->node->index,
				port->peer->node->info.kind == SWITCH,
				(float)over, n_ports
			};
			*APPEND(ports, n_ports) = port;
		}
	}
	find_roots(list, n, e->snapshot->fabric.count);
	for (size_t i = 0; i < n; i++) {
		bool discards = pressure_at(e, ports[i]).daily_discards >=
				e->limit[DISCARDS];
		const struct port *root =
			discards ? root_of_discards(e, ports[i]) : NULL;
		struct symptom *f = blame(e, symptoms, blames, ports[i],
					  root ? root : ports[list[i].root->id],
					  list[i].excess);

		if (discards)
			f->severity = f->for_its_host = WARNING;
	}
	free(list);
	free(ports);
}

static void blame_past(const struct evidence *e, struct symptoms *symptoms,
		       struct blame *blames)
{
	const struct port *const *ends = e->ends;
	double limit = e->limit[STALL_PERCENT] / 100;

	for (size_t at = 0; at < e->digest->n_stalls; at++) {
		const struct stalls *s = &e->digest->stalls[at];

		if (ends[at] && is_in_window(e, &s->as_root))
			blame(e, symptoms, blames, ends[at], ends[at],
			      s->as_root.peak / limit);
		if (ends[at] && is_in_window(e, &s->held_up) && ends[s->root] &&
		    is_in_window(e, &e->digest->stalls[s->root].as_root))
			blame(e, symptoms, blames, ends[at], ends[s->root],
			      s->held_up.peak / limit);
	}
}

void find_congestion(const struct evidence *e, struct symptoms *symptoms)
{
	struct blame *blames = NEW_ARRAY(struct blame, e->n_ports);
	size_t first = symptoms->count;

	blame_present(e, symptoms, blames);
	blame_past(e, symptoms, blames);
	for (size_t i = first; i < symptoms->count; i++)
		describe(e, &symptoms->list[i]);
	free(blames);
}
