// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "past_meters.h"

#include "tools/store/store.h"

#define WINDOW_LIMIT_MS (49 * DAY_MS) /* what a meter's interval holds */

struct loader {
	struct past_meters *meters;
	struct fabric *fabric;
	int64_t from, to; /* of the steps */
	int64_t ms;
};

static void take_step(const struct step *step, void *context)
{
	struct loader *l = context;

	l->from = l->from ? l->from : step->from;
	l->to = step->to;
	l->ms += step->to - step->from;
	for (size_t end = 0; end < 2 * l->meters->intake.inventory.n_slots;
	     end++) {
		struct traffic_sample t = traffic_at(step, end);
		struct past_end *sum = &l->meters->ends[end];

		if (t.rate.width)
			traffic_add(&sum->traffic, &sum->ms, &t,
				    (double)(step->to - step->from));
	}
}

static void take_event(const struct event *event, void *context)
{
	struct port *port =
		node_port(fabric_find(((struct loader *)context)->fabric,
				      event->port.guid),
			  event->port.num);

	if (event->type != EVENT_ERRORS || !port || !port->peer ||
	    port->peer->node->info.guid != event->peer.guid)
		return;
	for_each_counter(c, ERROR_COUNTERS)
		port->meter->last[c] += event->amount[c];
	port->meter->saturated |= event->at_least;
}

static const struct past_end *end_of(const struct past_meters *m,
				     const struct port *port)
{
	static const struct past_end nothing;
	size_t end = port ? port_end_index(&m->intake.inventory, port) : NO_END;

	return end == NO_END ? &nothing : &m->ends[end];
}

struct traffic_sample past_traffic(const struct past_meters *m,
				   const struct port *port)
{
	return end_of(m, port)->traffic;
}

static uint64_t bytes_of(const struct traffic_sample *t, double seconds)
{
	return t->rate.width ?
		       (uint64_t)(t->load * rate_bps(t->rate) / 8 * seconds) :
		       0;
}

/* Packets are not kept, so they are left unknown. */
static void fill_meter(const struct past_meters *m, struct port *port)
{
	const struct past_end *own = end_of(m, port),
			      *far = end_of(m, port->peer);
	double seconds = own->ms / 1000, tick = stall_seconds(port, 1);
	struct meter *meter = port->meter;

	free(port->phy);
	port->phy = NULL;
	port->missed = 0;
	*meter = (struct meter){ (meter->known & ERROR_COUNTERS) |
					 COUNTER(XMIT_BYTES) |
					 (far->ms > 0 ? COUNTER(RCV_BYTES) : 0),
				 own->traffic.at_least ? COUNTER(XMIT_WAIT) : 0,
				 .baseline = meter->baseline };
	for (int bank = 0; bank < N_BANKS; bank++)
		meter->interval_ms[bank] = (uint32_t)own->ms;
	meter->last[XMIT_BYTES] = bytes_of(&own->traffic, seconds);
	meter->last[RCV_BYTES] = bytes_of(&far->traffic, seconds);
	if (isnan(own->traffic.stall) || tick <= 0)
		return;
	meter->known |= COUNTER(XMIT_WAIT);
	meter->last[XMIT_WAIT] =
		(uint64_t)(own->traffic.stall * seconds / tick);
}

void past_meters_load(struct past_meters *m, struct call *call)
{
	struct snapshot *s = need_snapshot(
		call, &(struct query){ call->operands, call->n_operands,
				       .counters = "all" });
	struct loader l = { m, &s->fabric };
	struct intake *in = &m->intake;
	struct event_filter f = { 0 };
	struct fault fault;

	if (!window_parse(&f.window, option(call, "since"),
			  option(call, "until"), s->now, DAY_MS, &fault))
		die("%s", fault.text);
	need_past(call, in, "past traffic is");
	m->ends = NEW_ARRAY(struct past_end, 2 * m->intake.inventory.n_slots);
	steps_read(&in->db, &(struct step_filter){
				    TRAFFIC_SERIES, f.window.since,
				    f.window.until, NULL, 0, take_step, &l });
	if (in->db.failed)
		die("%s", in->db.fault.text);
	if (!l.ms || l.ms > WINDOW_LIMIT_MS)
		die(l.ms ? "the window may have 49 days" :
			   "%s has no traffic of that time",
		    in->db.path);
	for_each_node(node, &s->fabric)
		for_each_port(port, node)
			fill_meter(m, port);
	f.window.since = l.from;
	f.window.until = l.to;
	intake_divert(in, take_event, &l);
	intake_load_window(in, f, NULL);
	intake_close(in);
	note("this is of %s with samples, from %s to %s",
	     duration_text((double)l.ms / 1000).s, time_text(l.from).s,
	     time_text(l.to).s);
}

void past_meters_free(struct past_meters *m)
{
	intake_free(&m->intake);
	free(m->ends);
}
