// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "whole_fabric.h"

#include "tools/client/health.h"
#include "tools/names/hosts.h"

struct observer {
	struct timeline *timeline;
	const struct status *status;
	struct stamp view; /* the snapshot may not show link events after this */
	int64_t now;
	bool has_counters;
};

static void observe_state(const struct observer *o, const struct known_cable *c,
			  const struct port *port)
{
	struct timeline *t = o->timeline;
	bool was_down =
		span_at(&facts_at(t, c->place)->spans[IS_DOWN], PRESENT);
	/* After a restart, the collector does not know since when it is so. */
	int64_t earliest = was_down ? o->now : c->seen.last;
	const struct time_span span = {
		{ port->state_time ? port->state_time : earliest },
		.onset = port->state_time ? WATCHED : UNWATCHED
	};

	if (port->state == LINK_UNREACHABLE) {
		timeline_begin(t, c->place, IS_HIDDEN, span);
		return;
	}
	timeline_end(t, c->place, IS_HIDDEN, o->now);
	if (port->state == LINK_DOWN) {
		timeline_begin(t, c->place, IS_DOWN, span);
		return;
	}
	timeline_end(t, c->place, IS_DOWN, o->now);
	timeline_set_rate(t, c->place,
			  (struct rate_check){ port->rate_check.reason,
					       link_rate(port),
					       port->rate_check.could_be },
			  (struct stamp){ o->now });
}

static void observe_reading(const struct observer *o, struct place place,
			    int end, const struct port *port)
{
	const struct spans *down =
		&facts_at(o->timeline, place)->spans[IS_DOWN];
	int64_t since = o->now - o->status->sweep_age -
			(port->missed - 1) * o->status->sweep_time;

	if (!port->meter->known ||
	    (o->status->skips_hosts && port->node->info.kind == HOST))
		since = run_start(o->status);
	else if (!port->missed)
		since = ONGOING;
	/* A port whose link is down is not missed. */
	if (port->meter->known && since > run_start(o->status) && down->count)
		since = later(since, down->list[down->count - 1].to);
	if (since == ONGOING)
		timeline_end(o->timeline, place, IS_UNREAD + end, o->now);
	else
		timeline_begin(o->timeline, place, IS_UNREAD + end,
			       (struct time_span){ { since } });
}

static bool came_with_a_drop(const struct rises *all, const struct rise *r)
{
	const struct rises reading = rises_between(all, r->time, r->time);

	for_each_in(other, &reading)
		if (other->counter == LINK_DOWNED)
			return r->amount <
			       (uint64_t)NOISE_LIMIT * other->amount;
	return false;
}

static enum onset onset_of_full(const struct facts *facts, int end,
				const struct port *port, int counter)
{
	const struct rises *rises = &facts->rises[end];
	const struct rise *last = NULL;
	uint64_t while_up = 0;

	for_each_in(r, rises) {
		if (r->counter != counter)
			continue;
		last = r;
		while_up += came_with_a_drop(rises, r) ? 0 : r->amount;
	}
	/* A port's total may be that of the cable before. */
	if (!last && (!port->meter->total[counter] || facts->is_new))
		return UNWATCHED;
	if (counter == LINK_DOWNED || (last && came_with_a_drop(rises, last) &&
				       while_up < NOISE_OF_A_DROP))
		return BY_NOISE;
	return WATCHED;
}

static void observe_full_counters(const struct observer *o, struct place place,
				  int end, const struct port *port)
{
	const struct facts *facts = facts_at(o->timeline, place);
	const struct time_span *was =
		span_at(&facts->spans[IS_FULL + end], PRESENT);
	struct time_span span = { { o->now },
				  .onset = BY_NOISE,
				  .counters = port->meter->full &
					      CABLE_COUNTERS };

	if (span.counters == (was ? was->counters : 0))
		return;
	/* The onsets are in order of how much they say against the cable. */
	for_each_counter(c, span.counters) {
		enum onset onset = was && (was->counters & COUNTER(c)) ?
					   was->onset :
					   onset_of_full(facts, end, port, c);

		if (onset < span.onset)
			span.onset = (uint8_t)onset;
	}
	timeline_end(o->timeline, place, IS_FULL + end, o->now);
	if (span.counters)
		timeline_begin(o->timeline, place, IS_FULL + end, span);
}

static bool has_had_bad_rate(const struct facts *facts, int end)
{
	for_each_in(s, &facts->signals)
		if (s->end == end && s->rate > s->limit)
			return true;
	return false;
}

/* No event tells of a clean reading, and yet only that shows a repair to have worked. */
static void observe_registers(const struct observer *o, struct place place,
			      int end, const struct phy *phy)
{
	const struct facts *facts = facts_at(o->timeline, place);

	if (!phy || !(phy->bits > 0) || isnan(phy->ber[EFFECTIVE_BER]) ||
	    phy->ber[EFFECTIVE_BER] > phy->limit[EFFECTIVE_BER] ||
	    phy->ber[SYMBOL_BER] > phy->limit[SYMBOL_BER] ||
	    !has_had_bad_rate(facts, end) ||
	    spans_after(&facts->spans[READ_CLEAN + end], phy->time - 1).count)
		return;
	timeline_begin(o->timeline, place, READ_CLEAN + end,
		       (struct time_span){ { phy->time - phy->interval_ms } });
	timeline_end(o->timeline, place, READ_CLEAN + end, phy->time);
}

/* The backlog of a large fabric cannot hold all its `baseline` events. */
static void observe_old_counts(const struct observer *o,
			       const struct port *port)
{
	struct event event = { EVENT_BASELINE, .time = run_start(o->status),
			       .port = port_end(port),
			       .peer = port_end(port->peer) };

	/* A cable that has come since the start is younger than these counts. */
	if (!port->meter->baseline || event.time < o->now - DAY_MS ||
	    facts_at(o->timeline, place_of(port))->is_new)
		return;
	memcpy(event.amount, port->meter->baseline, sizeof(event.amount));
	timeline_add(o->timeline, &event);
}

static void observe_cable(const struct observer *o, const struct known_cable *c,
			  const struct port *first)
{
	const struct port *ends[] = { first, first->peer };
	struct stamp news = facts_at(o->timeline, c->place)->link_news;

	/* A snapshot that lags behind the link's latest event must not undo that. */
	if (!news.time || !is_after(o->timeline, news, o->view))
		observe_state(o, c, first);
	for (int end = 0; end < 2 && o->has_counters; end++) {
		if (first->state == LINK_UP)
			observe_reading(o, c->place, end, ends[end]);
		if (ends[end]->node->present && ends[end]->meter->known)
			observe_full_counters(o, c->place, end, ends[end]);
		observe_registers(o, c->place, end, ends[end]->phy);
		observe_old_counts(o, ends[end]);
	}
}

/* Files have no sweeps by which the timeline could find these itself. */
static void observe_unwatched(struct timeline *t, const struct status *status)
{
	for_each_in(range, &status->unwatched) {
		const struct spans *blind =
			&facts_at(t, WHOLE_FABRIC)->spans[IS_BLIND];

		if (spans_after(blind, range->from).count)
			continue;
		/* At that very moment, the earlier run read them. */
		timeline_begin(t, WHOLE_FABRIC, IS_BLIND,
			       (struct time_span){ { range->from + 1 } });
		timeline_end(t, WHOLE_FABRIC, IS_BLIND, range->to);
	}
}

/* Another collector may have told of a change that this one has yet to see. */
static int64_t longest_lag(const struct snapshot *s)
{
	int64_t lag = 0;

	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (s->sources[i])
			lag = later(lag, longest_pause(s->sources[i]));
	return lag;
}

void observe_fabric(struct timeline *t, const struct snapshot *s,
		    const struct inventory *inv, int64_t last_look)
{
	struct fault unused;
	struct observer o = { t, s->status,
			      stamp_after(t, s->now - longest_lag(s),
					  s->status->run, s->status->seq),
			      s->now,
			      counters_are_current(s->status, &unused) };

	observe_unwatched(t, s->status);
	for_each_in(c, &inv->cables) {
		const struct port *first = cable_end(&s->fabric, c, 0);

		if (first)
			observe_cable(&o, c, first);
		else if (!span_at(&facts_at(t, c->place)->spans[IS_DOWN],
				  PRESENT))
			timeline_begin(t, c->place, IS_HIDDEN,
				       (struct time_span){ { c->seen.last } });
	}
	for_each_node(node, &s->fabric)
		timeline_set_start(t, node->info.guid,
				   node->report ? node->report->booted : 0,
				   last_look, s->now);
}
