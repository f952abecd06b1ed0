// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A repair must be shown to have worked. Until the link has been read clean for
 * long enough that one error would have shown, its host stays drained.
 */
#include "marks_of_link.h"
#include "tools/judge/rules/rules.h"
#include "serials.h"

#define CABLE_ERRORS (CABLE_COUNTERS & ~COUNTER(LINK_DOWNED))

/* What is to be proven, and from when on. */
struct claim {
	struct stamp from;
	enum cause cause;
	const char *what;
};

static void claim_if_later(struct claim *c, struct stamp from, enum cause cause,
			   const char *what)
{
	if (from.time > c->from.time)
		*c = (struct claim){ from, cause, what };
}

static struct claim claim_of(const struct evidence *e, const struct link *link)
{
	const struct care *care = link->care;
	const struct mark *repair = care->repair;
	struct claim c = { 0 };

	if (repair && repair->severity > INFO &&
	    repair->cause >= CAUSE_PHYSICAL && repair->cause <= CAUSE_DEGRADED)
		claim_if_later(&c, care->marked, repair->cause, "repair");
	if (care->swapped && failed_before_swap(e, link->ends[0]))
		claim_if_later(&c, (struct stamp){ care->swapped },
			       CAUSE_PHYSICAL, "new cable");
	for (int end = 0; end < 2; end++)
		for_each_in(full, spans_at_end(link, IS_FULL, end))
			if (full->to <= e->scope.until &&
			    was_filled_by_cable(e, link, end, full))
				claim_if_later(&c, (struct stamp){ full->to },
					       CAUSE_PHYSICAL,
					       "clear of its full counter");
	return c;
}

static void note_break(int64_t *end, int64_t time)
{
	*end = *end ? earlier(*end, time) : time;
}

/* The end of the first thing between two times that spoils a clean stretch, or 0. */
static int64_t end_of_break(const struct link *link, int64_t claimed,
			    int64_t from, int64_t to)
{
	const struct outage *outage =
		outages_from(&link->outages, from + 1).list;
	int64_t end = 0;
	int ends_unread = 0;

	if (outage && outage->earliest < to)
		note_break(&end, outage->to);
	for (int side = 0; side < 2; side++) {
		const struct rises rises =
			rises_between(&link->errors[side], from + 1, to);
		const struct time_span *full = span_during(
			spans_at_end(link, IS_FULL, side), from, to);
		const struct time_span *unread = span_during(
			spans_at_end(link, IS_UNREAD, side), from, to);

		if (tally_of(&rises, CABLE_ERRORS).sum)
			note_break(&end, tally_of(&rises, CABLE_ERRORS).last);
		if (full)
			note_break(&end, full->to);
		/* A port that has never been read is not waited for, if its peer is read. */
		if (unread &&
		    (unread->from.time >= claimed || ++ends_unread == 2))
			note_break(&end, unread->to);
	}
	return end;
}

static double seconds_to_prove(const struct evidence *e,
			       const struct link *link)
{
	return 3600 /
	       symbol_errors_allowed(e->limit, rate_to_judge(e, link), NULL);
}

static bool counters_are_clean(const struct evidence *e,
			       const struct link *link, struct stamp claimed)
{
	const struct timeline *t = e->scope.timeline;
	int64_t period = e->scope.status->sweep_time;
	struct stamp from = claimed;

	while (from.time < ONGOING) {
		/* The first reading began too early, so it takes another. */
		int64_t to = end_of_sweep_after(t, from, period), next;

		to = later(to, from.time + llround(1000 *
						   seconds_to_prove(e, link)));
		if (to < ONGOING)
			to = end_of_sweep_after(t, (struct stamp){ to },
						period);
		if (to > e->scope.until)
			break;
		if (!(next = end_of_break(link, claimed.time, from.time, to)))
			return true;
		from = (struct stamp){ next };
	}
	return false;
}

/* Whether registers found a fault, and have not had a whole clean reading since. */
static bool awaits_registers(const struct evidence *e, const struct link *link,
			     int64_t claimed)
{
	for_each_in(s, &link->facts->signals) {
		struct spans clean = spans_after(
			&link->facts->spans[READ_CLEAN + s->end], claimed);
		bool is_read = e->scope.status->reads_phy ||
			       link->ends[s->end ^ link->is_flipped]->phy;

		for_each_in(reading, &clean)
			is_read &= reading->from.time < claimed ||
				   reading->to > e->scope.until;
		if (is_read && s->rate > s->limit && s->at.time <= claimed)
			return true;
	}
	return false;
}

static void judge_claim(const struct evidence *e, const struct link *link,
			struct symptoms *symptoms)
{
	const struct claim c = claim_of(e, link);
	bool lacks_registers;
	struct symptom *s;

	if (!c.what || c.from.time < e->scope.since)
		return;
	lacks_registers = awaits_registers(e, link, c.from.time);
	if (!lacks_registers && counters_are_clean(e, link, c.from))
		return;
	s = symptom_add(symptoms, c.cause, WARNING, link->ends[0],
			"Wait; this ends by itself if the link stays clean.");
	say(s,
	    "the %s at %s is not proven yet: the link must be read clean for %s and a whole sweep%s",
	    c.what, time_text(c.from.time).s,
	    duration_text(seconds_to_prove(e, link)).s,
	    lacks_registers ? ", and in a whole reading of its error rates" :
			      "");
	s->is_proving = true;
	s->began = c.from.time;
}

void add_unproven_repairs(const struct evidence *e, struct symptoms *symptoms)
{
	bool *has_failed = NEW_ARRAY(bool, e->n_links);

	for_each_in(s, symptoms)
		has_failed[link_at(e, s->port) - e->links] |=
			s->severity > INFO && s->drains;
	for_each_link(link, e)
		if (link->ends[1] && port_is_up(link->ends[0]) &&
		    !has_failed[link - e->links])
			judge_claim(e, link, symptoms);
	free(has_failed);
}
