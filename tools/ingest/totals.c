// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "totals.h"

#include <endian.h>

#include "tools/client/health.h"

void totals_init(struct totals *t)
{
	*t = (struct totals){ { PLACE_KEY_SIZE } };
}

void totals_free(struct totals *t)
{
	items_free(&t->ports);
	status_free(t->last);
	totals_init(t);
}

static struct port_totals *find(const struct totals *t, struct end end)
{
	const struct place key = place_of_ends(end, (struct end){ 0 });

	return hash_find(&t->ports, &key);
}

static bool has_seen_run(const struct totals *t, const char *run)
{
	return t->last && !strcmp(t->last->run, run);
}

/* A port's totals in a run. A new run starts them anew, but keeps `raw`. */
static struct port_totals *totals_of(struct totals *t, struct end end,
				     const char *run)
{
	struct port_totals *p = item_at(
		&t->ports, place_of_ends(end, (struct end){ 0 }), sizeof(*p));

	if (strcmp(p->run, run) != 0) {
		snprintf(p->run, sizeof(p->run), "%s", run);
		memset(p->counts.told, 0, sizeof(p->counts.told));
		p->has_baseline = false;
		p->changed = true;
	}
	return p;
}

void totals_add(struct totals *t, const struct event *event)
{
	struct port_totals *p;

	if (event->type != EVENT_ERRORS ||
	    !counters_nonzero(event->amount, ERROR_COUNTERS))
		return;
	p = totals_of(t, event->port, event->run);
	for (int c = 0; c < N_TOTALS; c++) {
		p->counts.told[c] += event->amount[c];
		if (has_seen_run(t, event->run))
			p->counts.raw[c] += event->amount[c];
	}
	p->changed = true;
}

static void tell(const struct shortfall_search *search, struct event *event,
		 const struct port *port, int64_t from)
{
	const struct facts *facts = facts_at(search->timeline, place_of(port));

	event->at_least = counters_nonzero(event->amount, port->meter->full);
	event->flags |= event->at_least ? BIT(FLAG_SATURATED) : 0;
	if (facts->is_new && facts->first_news > from)
		event->flags |= BIT(FLAG_PEER_CHANGED);
	event->port = port_end(port);
	event->peer = port_end(port->peer);
	event->interval_ms = later(1, event->time - from);
	if (counters_nonzero(event->amount, ERROR_COUNTERS))
		search->take(event, search->context);
}

/* Whether a port was being read at a time, with the peer that it has now. */
static bool was_read(const struct shortfall_search *search,
		     const struct port *port, int64_t time)
{
	const struct known_cable *c = inventory_cable(search->inventory, port);
	const struct spans *spans;

	if (!c || c->seen.first > time || c->seen.ended)
		return false;
	spans = facts_at(search->timeline, c->place)->spans;
	return !span_at(
		&spans[IS_UNREAD + end_of_place(&c->place, port_end(port))],
		time);
}

/* What rose between an earlier run's last reading and this run's first. */
static void compare_baseline(const struct totals *t,
			     const struct port_totals *p,
			     const struct port *port, const struct status *s,
			     const struct shortfall_search *search)
{
	const uint64_t *first = port->meter->baseline, *raw = p->counts.raw;
	const struct device_report *report = port->node->report;
	bool restarted = report && report->booted > t->earlier_run_end;
	/* A port that the last look found unread has answered only now. */
	struct event event = { EVENT_ERRORS, .run = s->run,
			       .time = has_seen_run(t, s->run) ? s->time :
								 run_start(s) };

	if (!first || !t->earlier_run_end ||
	    !was_read(search, port, t->earlier_run_end))
		return;
	for (int c = 0; c < N_TOTALS; c++) {
		bool was_wiped = restarted || first[c] < raw[c];

		event.amount[c] = first[c] - (was_wiped ? 0 : raw[c]);
		event.flags |= was_wiped ? BIT(FLAG_CLEARED) : 0;
	}
	tell(search, &event, port, t->earlier_run_end);
}

static void compare_total(const struct totals *t, struct port_totals *p,
			  const struct port *port, const struct status *s,
			  const struct shortfall_search *search)
{
	struct event event = { EVENT_ERRORS, .run = s->run,
			       .time = port->error_time ? port->error_time :
							  s->time };
	const struct meter *m = port->meter;

	for (int c = 0; c < N_TOTALS; c++) {
		uint64_t *told = &p->counts.told[c], raw;

		event.amount[c] = m->total[c] > *told ? m->total[c] - *told : 0;
		*told += event.amount[c];
		/* Events may have come since the snapshot read this port. */
		raw = (m->cleared & COUNTER(c) ? 0 : meter_raw(m, c)) +
		      (*told - m->total[c]);
		if (m->implausible & COUNTER(c))
			raw = p->counts.raw[c];
		p->changed |= event.amount[c] || raw != p->counts.raw[c];
		p->counts.raw[c] = raw;
	}
	if (has_seen_run(t, s->run))
		tell(search, &event, port, t->last->time - s->sweep_time);
	else if (t->last || run_start(s) >= t->uncounted_until)
		tell(search, &event, port, run_start(s));
}

void totals_compare(struct totals *t, const struct snapshot *snapshot,
		    const struct shortfall_search *search)
{
	const struct status *s = snapshot->status;
	struct fault unused;

	/* The poller reads wider counters than the plugin, with other values. */
	if (t->last && !has_seen_run(t, s->run))
		t->earlier_run_end =
			t->last->collector == s->collector ? t->last->time : 0;
	for_each_node(node, &snapshot->fabric) {
		for_each_port(port, node) {
			const struct meter *m = port->meter;
			struct port_totals *p;

			if (!m->known ||
			    (!m->baseline &&
			     !counters_nonzero(m->total, ERROR_COUNTERS) &&
			     !find(t, port_end(port))))
				continue;
			p = totals_of(t, port_end(port), s->run);
			if (!p->has_baseline)
				compare_baseline(t, p, port, s, search);
			p->changed |= !p->has_baseline;
			p->has_baseline = true;
			compare_total(t, p, port, s, search);
		}
	}
	if (counters_are_current(s, &unused)) {
		status_free(t->last);
		t->last = status_copy(s);
	}
}

struct stored_totals totals_take_changed(struct totals *t)
{
	struct stored_totals changed = {
		.status = t->last ? copy_text(t->last->record) : NULL
	};

	for_each_in_table(struct port_totals, p, &t->ports) {
		if (p->changed)
			*PUSH(&changed) = *p;
		p->changed = false;
	}
	return changed;
}

void totals_resume(struct totals *t, struct database *db, const char *socket)
{
	struct stored_totals stored = totals_load(db, socket);

	/* Totals that are only partly known would make old errors look new. */
	if (!database_recover(db)) {
		t->last = stored.status ? status_read(stored.status) : NULL;
		for_each_in(p, &stored)
			*(struct port_totals *)item_at(&t->ports, p->port,
						       sizeof(*p)) = *p;
	}
	free(stored.list);
	free(stored.status);
}
