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

bool was_filled_by_cable(const struct evidence *e, const struct link *link,
			 int end, const struct time_span *full)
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
			"Reseat the cable at both ends, clear the counter, "
			"and mark it repaired." :
			"Clear the counter, so that new errors can be seen.");

	say(s, "%s counts no more, since", port_text(port).s);
	for_each_counter(c, full)
		say(s, "%s its %s", c == counter_next(full, 0) ? "" : " and",
		    counters[c].name);
	if (span->onset == UNWATCHED)
		say(s, " stood full already at the first reading");
	else
		say(s, " filled up at %s%s", time_text(span->from.time).s,
		    is_guilty ? "" : " with the drops of its link");
	if (port->meter->full)
		say(s, "; \"%s\" clears that", clear_command(port).s);
	s->drains = is_guilty;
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

/* The hours for which a device had run when it was first read, or 0. */
static double hours_up(const struct port *port, const struct old_counts *old)
{
	const struct device_report *report = port->node->report;

	if (!report || !report->booted || report->booted > old->time)
		return 0;
	/* The limits hold for an hour, so a shorter time is not scaled up. */
	return fmax(1, (double)(old->time - report->booted) / HOUR_MS);
}

static struct symptom *add_old(struct symptoms *symptoms, enum cause cause,
			       double over, const struct port *port,
			       const struct old_counts *old)
{
	struct symptom *s = symptom_add(
		symptoms, cause, over < 1 ? INFO : WARNING, port,
		over < 1 ?
			"Watch it; on average this is within the limit." :
			"Watch whether the counts still rise. If they do, or if in doubt, "
			"reseat the cable at both ends.");

	s->drains = false;
	s->began = s->time = old->time;
	s->weight = over / (1 + over) - 1; /* after what was seen to rise */
	return s;
}

static void say_age(struct symptom *s, double hours)
{
	if (hours > 0)
		say(s, " at first sight, after at most %s of counting",
		    duration_text(3600 * hours).s);
	else
		say(s, " of unknown age at first sight");
}

static void judge_old_errors(const struct evidence *e, const struct link *link,
			     int end, struct symptoms *symptoms)
{
	const struct port *port = link->ends[end];
	const struct old_counts *old = old_counts_at(link, end);
	double symbols = (double)old->amount[SYMBOL_ERRORS];
	double all = symbols + (double)old->amount[RCV_ERRORS];
	double noise = NOISE_OF_A_DROP * (double)harmless_drops(e, port);
	double hours = hours_up(port, old),
	       over = (all - noise) / e->limit[ERROR_BURST];
	struct rate rate = rate_to_judge(e, link);
	const char *separator = "";
	struct symptom *s;

	if (hours > 0)
		over = fmax((all - noise) / bit_errors_allowed(e->limit, rate),
			    (symbols - noise) /
				    symbol_errors_allowed(e->limit, rate,
							  port->phy)) /
		       hours;
	if (over < 1 && all - noise < e->limit[ERROR_BURST])
		return;
	s = add_old(symptoms, CAUSE_PHYSICAL, over, port, old);
	say(s, "%s held ", port_text(port).s);
	for_each_counter(c, counters_nonzero(old->amount,
					     COUNTER(SYMBOL_ERRORS) |
						     COUNTER(RCV_ERRORS))) {
		say(s, "%s%s%" PRIu64 " %s errors", separator,
		    old->amount[c] == UINT16_MAX ? "at least " : "",
		    old->amount[c], c == SYMBOL_ERRORS ? "symbol" : "receive");
		separator = " and ";
	}
	say_age(s, hours);
	if (hours > 0)
		say(s, " (on average at least %.2g times the limit)", over);
}

/* Drops that only one end has counted are the other's restarts. */
static void judge_old_drops(const struct evidence *e, const struct link *link,
			    struct symptoms *symptoms)
{
	int end = old_drops_at(e, link->ends[1]) <
		  old_drops_at(e, link->ends[0]);
	const struct old_counts *old = old_counts_at(link, end);
	uint64_t drops = old->amount[LINK_DOWNED];
	double hours = hours_up(link->ends[end], old);
	double over = (double)drops / e->limit[FLAPS] /
		      (hours > 0 ? fmax(1, hours / 24) : 10);
	struct symptom *s;

	if (over < 1 || drops <= FEW_DROPS)
		return;
	s = add_old(symptoms, CAUSE_FLAPPING, over, link->ends[end], old);
	say(s, "both ends held at least %" PRIu64 " drops", drops);
	say_age(s, hours);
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
	       old->time - inventory_cable(e->scope.inventory, link->ends[0])
				       ->seen.first <=
		       SWEEPS_TO_FIRST_READING *
			       longest_pause(e->scope.status) &&
	       !last_repair(link);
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
