// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Counters that tell no rise: those that stand full, and what they held at first sight. */
#include <inttypes.h>

#include "tools/judge/marks_of_link.h"
#include "rules.h"
#include "tools/client/health.h"

/* So many drops of a trunk may be reseats, whatever its switches have done. */
#define FEW_DROPS 3
/* A baseline this many sweeps after a cable was first seen is not its first. */
#define SWEEPS_TO_FIRST_READING 10

static bool was_filled_by_cable(const struct evidence *e,
				const struct link *link, int end,
				const struct time_span *full)
{
	const struct spans far =
		spans_after(spans_at_end(link, IS_FULL, !end), full->from.time);
	int64_t soon = earlier(full->from.time + HOUR_MS, e->scope.until);

	/* The restarts of one end fill only the other's count of drops. */
	for_each_in(other, &far)
		if (full->onset == BY_NOISE && other->from.time <= soon &&
		    (full->counters & other->counters & COUNTER(LINK_DOWNED)))
			return true;
	return full->onset == WATCHED;
}

static void report_full(const struct evidence *e, const struct link *link,
			int end, const struct time_span *span,
			struct symptoms *symptoms)
{
	const struct port *port = link->ends[end];
	bool is_guilty = was_filled_by_cable(e, link, end, span);
	counter_set full = span->counters;
	/* What only noise has filled says nothing of the cable, but is as blind. */
	struct symptom *s = symptom_add(
		symptoms,
		is_guilty || span->onset == UNWATCHED ? CAUSE_PHYSICAL :
							CAUSE_CONFIGURATION,
		WARNING, port,
		is_guilty && last_repair(link) < span->from.time ?
			"Reseat the cable at both ends, then clear the counter and mark it repaired." :
			"Clear the counter, so that new errors can be seen.");

	say(s, "%s counts no more, since", port_text(port).s);
	for_each_counter(c, full)
		say(s, "%s its %s", c == counter_next(full, 0) ? "" : " and",
		    counters[c].name);
	if (span->onset == UNWATCHED)
		say(s, " stood full already at the first reading");
	else
		say(s, " had filled up by %s%s", time_text(span->from.time).s,
		    is_guilty ? "" : " with the drops of its link");
	if (port->meter->full)
		say(s, "; \"%s\" clears that", clear_command(port).s);
	s->drains = is_guilty;
	s->part = is_guilty && last_repair(link) < span->from.time ?
			  PART_CABLE :
			  NO_PART;
	s->began = span->from.time;
	s->weight = -1; /* after what was counted */
}

void judge_full_counters(const struct evidence *e, const struct link *link,
			 struct symptoms *symptoms)
{
	for (int end = 0; end < 2 && link->ends[1]; end++) {
		const struct time_span *span = span_at(
			spans_at_end(link, IS_FULL, end), e->scope.until);

		if (span && link->ends[end]->node->present)
			report_full(e, link, end, span, symptoms);
	}
}

static const struct old_counts *old_counts_at(const struct link *link, int end)
{
	return link->facts->old[end ^ link->is_flipped];
}

static uint64_t old_drops_at(const struct evidence *e, const struct port *port)
{
	const struct link *link = link_at(e, port);
	const struct old_counts *old =
		old_counts_at(link, port != link->ends[0]);

	return old ? old->amount[LINK_DOWNED] : 0;
}

/*
 * How many of a port's old drops may have been the restarts of its peer, or its own
 * reseats. A switch's restarts show on its other trunks too.
 */
static uint64_t harmless_drops(const struct evidence *e,
			       const struct port *port)
{
	uint64_t drops = old_drops_at(e, port), restarts = 0;

	if (port->peer->node->info.kind != SWITCH ||
	    port->node->info.kind != SWITCH)
		return drops;
	for_each_port(other, port->peer->node)
		if (other != port->peer && port_is_cabled(other) &&
		    old_drops_at(e, other->peer) > restarts)
			restarts = old_drops_at(e, other->peer);
	return drops < restarts + FEW_DROPS ? drops : restarts + FEW_DROPS;
}

/*
 * A counter may have been cleared since its device started, so its uptime is the
 * longest time that an old count can be of. 0 stands for an age that is not known.
 */
static int64_t greatest_age(const struct port *port,
			    const struct old_counts *old)
{
	const struct device_report *report = port->node->report;

	return report && report->booted && report->booted <= old->time ?
		       later(1, old->time - report->booted) :
		       0;
}

/* How many times its limit an old count is at least. Without an age, `too_many` is that. */
static double times_of_old(double events, int64_t age, struct limit limit,
			   double too_many)
{
	const struct count count = { events, later(age, limit.period),
				     .is_lower_bound = true };

	return age ? times_limit(count, limit) : events / too_many;
}

static struct symptom *add_old(struct symptoms *symptoms, enum cause cause,
			       double times, const struct port *port,
			       const struct old_counts *old)
{
	struct symptom *s = symptom_add(
		symptoms, cause, times < 1 ? INFO : WARNING, port,
		times < 1 ?
			"Watch whether the counts still rise; nothing tells whether they came slowly or all at once." :
			"Reseat the cable at both ends, and then watch whether the counts still rise.");

	if (times >= 1 &&
	    ((port->meter->full | port->peer->meter->full) & CABLE_COUNTERS))
		advise(s,
		       "Reseat the cable at both ends, and then clear the counter that is full, so that new errors can be seen.");
	s->part = times < 1 ? NO_PART : PART_CABLE;
	s->drains = false;
	s->began = s->time = old->time;
	s->weight = times / (1 + times) - 1; /* after what was seen to rise */
	return s;
}

static void say_age(struct symptom *s, int64_t age)
{
	if (age)
		say(s, " at first sight, after at most %s of counting",
		    duration_text((double)age / 1000).s);
	else
		say(s, " of unknown age at first sight");
}

/* What some counters held, less what the harmless drops of their link may have brought. */
static double old_errors(const struct evidence *e, const struct port *port,
			 const struct old_counts *old, counter_set set)
{
	double sum = 0;

	for_each_counter(c, set)
		sum += (double)old->amount[c];
	return sum - (double)harmless_drops(e, port) *
			     (set & BIT_ERRORS ? NOISE_OF_A_DROP : 1);
}

static void say_old_errors(struct symptom *s, const struct old_counts *old)
{
	const char *separator = "";

	say(s, "%s held ", port_text(s->port).s);
	for_each_counter(c, counters_nonzero(old->amount,
					     CABLE_COUNTERS &
						     ~COUNTER(LINK_DOWNED))) {
		say(s, "%s%s%" PRIu64 " %s%s", separator,
		    old->amount[c] == (1ULL << counters[c].bits) - 1 ?
			    "at least " :
			    "",
		    old->amount[c], error_words[c], plural(old->amount[c]));
		separator = " and ";
	}
}

static void judge_old_errors(const struct evidence *e, const struct link *link,
			     int end, struct symptoms *symptoms)
{
	const struct port *port = link->ends[end];
	const struct old_counts *old = old_counts_at(link, end);
	int64_t age = greatest_age(port, old);
	bool may_be_over = false;
	struct symptom *s;
	double times = 0;

	for (int which = 0; which < N_ERROR_LIMITS; which++) {
		const struct limit limit = error_limit(e, link, end, which);
		double events = old_errors(e, port, old, limit.counters);

		times = fmax(times, times_of_old(events, age, limit,
						 which <= SYMBOL_ERROR_LIMIT ?
							 e->limit[ERROR_BURST] :
							 10 * limit.events));
		may_be_over |= events >= limit.events;
	}
	if (times < 1 && !may_be_over)
		return;
	s = add_old(symptoms, CAUSE_PHYSICAL, times, port, old);
	say_old_errors(s, old);
	say_age(s, age);
	if (age)
		say(s, " (on average at least %.2g times the limit)", times);
}

/* Drops that only one end has counted are the other's restarts. */
static void judge_old_drops(const struct evidence *e, const struct link *link,
			    struct symptoms *symptoms)
{
	int end = old_drops_at(e, link->ends[1]) <
		  old_drops_at(e, link->ends[0]);
	const struct old_counts *old = old_counts_at(link, end);
	const struct limit limit = { e->limit[FLAPS], DAY_MS };
	uint64_t drops = old->amount[LINK_DOWNED];
	int64_t age = greatest_age(link->ends[end], old);
	double times =
		times_of_old((double)drops, age, limit, 10 * limit.events);
	struct symptom *s;

	if (times < 1 || drops <= FEW_DROPS)
		return;
	s = add_old(symptoms, CAUSE_FLAPPING, times, link->ends[end], old);
	say(s, "both ends held at least %" PRIu64 " drops", drops);
	say_age(s, age);
}

/* What a port held before this cable came says nothing of this cable. */
static bool is_older_than_its_cable(const struct evidence *e,
				    const struct link *link, int end)
{
	const struct known_node *device = inventory_node(
		e->scope.inventory, link->ends[end]->node->info.guid);

	return device && device->seen.first < first_seen(e, link);
}

/* They count until a repair, or until a whole window has been watched. */
static bool old_counts_hold(const struct evidence *e, const struct link *link,
			    int end)
{
	const struct old_counts *old = old_counts_at(link, end);
	const struct rises *rises = &link->facts->rises[end ^ link->is_flipped];

	return old && old->time >= e->scope.since &&
	       old->time <= e->scope.until &&
	       !(rises->count && rises->list->time <= old->time) &&
	       old->time - first_seen(e, link) <=
		       SWEEPS_TO_FIRST_READING *
			       longest_pause(e->scope.status) &&
	       !last_repair(link) && !is_older_than_its_cable(e, link, end);
}

void judge_old_counts(const struct evidence *e, const struct link *link,
		      struct symptoms *symptoms)
{
	int ends = 0;

	for (int end = 0; end < 2 && link->ends[1]; end++) {
		if (!old_counts_hold(e, link, end))
			continue;
		judge_old_errors(e, link, end, symptoms);
		ends++;
	}
	if (ends == 2)
		judge_old_drops(e, link, symptoms);
}
