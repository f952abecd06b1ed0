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
	for_each_in_table(struct port_totals, p, &t->ports)
		free(p);
	hash_free(&t->ports);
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

struct changed_totals totals_take_changed(struct totals *t)
{
	struct changed_totals changed = {
		.status = t->last ? copy_text(t->last->record) : NULL
	};

	for_each_in_table(struct port_totals, p, &t->ports) {
		if (p->changed)
			*PUSH(&changed) = *p;
		p->changed = false;
	}
	return changed;
}

/* The counts are stored as little-endian numbers. This converts either way. */
static void swap_counts(struct port_totals *p)
{
	for (int c = 0; c < N_TOTALS; c++) {
		p->counts.told[c] = htole64(p->counts.told[c]);
		p->counts.raw[c] = htole64(p->counts.raw[c]);
	}
}

void totals_store(struct database *db, const char *socket,
		  const struct changed_totals *changed)
{
	for_each_in(one, changed) {
		struct port_totals p = *one;

		swap_counts(&p);
		sql_run(db, "REPLACE INTO totals VALUES (?, ?, ?, ?, ?, ?)",
			"tgitib", socket, p.port.guid[0],
			(int64_t)p.port.num[0], p.run, (int64_t)p.has_baseline,
			(const char *)&p.counts, sizeof(p.counts));
	}
	if (changed->status)
		sql_run(db, "REPLACE INTO notes VALUES ('status of ' || ?, ?)",
			"tt", socket, changed->status);
}

void totals_load(struct totals *t, struct database *db, const char *socket)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT json FROM notes WHERE subject = 'status of ' || ?",
		"t", socket);

	while (sql_next_row(db, row))
		t->last = status_read(column_text(row, 0));
	row = sql_query(
		db,
		"SELECT guid, num, run, has_baseline, counts FROM totals WHERE socket = ?",
		"t", socket);
	while (sql_next_row(db, row)) {
		struct end end = { column_guid(row, 0),
				   .num = (uint8_t)sqlite3_column_int(row, 1) };
		struct port_totals *p = totals_of(t, end, column_text(row, 2));

		p->has_baseline = sqlite3_column_int(row, 3);
		p->changed = false;
		if (sqlite3_column_bytes(row, 4) == sizeof(p->counts))
			memcpy(&p->counts, sqlite3_column_blob(row, 4),
			       sizeof(p->counts));
		swap_counts(p);
	}
	/* Totals that are only partly known would make old errors look new. */
	if (database_recover(db))
		totals_free(t);
}
