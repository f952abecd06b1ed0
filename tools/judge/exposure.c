// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "exposure.h"

#include <math.h>

/*
 * A look that is shorter than the period fails at this many times the limit's rate,
 * so that a bad link is found in a minute. But one burst must not do that, so it
 * takes a share of what the whole period allows, and some events.
 */
#define SHORT_LOOK_FACTOR 10
#define SHORT_LOOK_SHARE (1.0 / 6)
#define SHORT_LOOK_EVENTS 10

static double periods_in(struct limit limit, int64_t exposure)
{
	return (double)exposure / (double)limit.period;
}

double events_to_fail(struct limit limit, int64_t exposure)
{
	double periods = periods_in(limit, exposure);

	if (periods >= 1)
		return limit.events * periods;
	return fmin(limit.events,
		    fmax(SHORT_LOOK_EVENTS,
			 limit.events * fmax(SHORT_LOOK_SHARE,
					     SHORT_LOOK_FACTOR * periods)));
}

/* The shortest time in which E events are within the limit. We can vouch only for the rate of E + 1. */
static int64_t exposure_to_pass(struct limit limit, double events)
{
	return (int64_t)fmin(
		ceil((events + 1) / limit.events * (double)limit.period),
		(double)(1000 * MONTH_MS));
}

enum verdict test_count(struct count count, struct limit limit)
{
	if (count.events >= events_to_fail(limit, count.exposure))
		return OVER;
	return !count.is_lower_bound &&
			       count.exposure >=
				       exposure_to_pass(limit, count.events) ?
		       WITHIN :
		       NOT_YET_KNOWN;
}

double times_limit(struct count count, struct limit limit)
{
	return count.events / limit.events /
	       fmax(1, periods_in(limit, count.exposure));
}

struct rate known_rate(const struct evidence *e, const struct link *link)
{
	struct rate rate = port_rate(link->ends[0]);

	if (rate_bps(rate) <= 0 && link->ends[1])
		return inventory_cable(e->scope.inventory, link->ends[0])->best;
	return rate;
}

struct limit error_limit(const struct evidence *e, const struct link *link,
			 int end, int which)
{
	struct rate rate = known_rate(e, link);

	/* A link of unknown rate gets the benefit of the doubt: the laxest limits. */
	if (rate_bps(rate) <= 0)
		rate = (struct rate){ WIDTH_12X, SPEED_EDR };
	switch (which) {
	case BIT_ERROR_LIMIT:
		return (struct limit){ bit_errors_allowed(e->limit, rate),
				       HOUR_MS, BIT_ERRORS };
	case SYMBOL_ERROR_LIMIT:
		return (struct limit){
			symbol_errors_allowed(
				e->limit, rate,
				link->ends[end] ? link->ends[end]->phy : NULL),
			HOUR_MS, COUNTER(SYMBOL_ERRORS)
		};
	case RETRAINING_LIMIT:
		return (struct limit){ e->limit[RECOVERIES], HOUR_MS,
				       COUNTER(LINK_RECOVERIES) };
	default:
		return (struct limit){ 1, DAY_MS, SEVERE_ERRORS };
	}
}

/* Of a reading that covers more than the period, only its share is certain. */
static double share_of(const struct rise *r, struct limit limit)
{
	if (!(limit.counters & COUNTER(r->counter)))
		return 0;
	return r->interval_ms <= limit.period ?
		       r->amount :
		       ceil(r->amount * (double)limit.period / r->interval_ms);
}

static void note_over(struct excess *x, const struct rise *r)
{
	if (x->last)
		x->longest_gap = later(x->longest_gap, r->time - x->last);
	x->first = x->first ? x->first : r->time;
	x->last = r->time;
	moments_add(&x->when, r->time - r->interval_ms, r->time);
}

struct excess test_rises(const struct rises *rises, struct limit limit,
			 int64_t exposure)
{
	struct excess x = { .worst.exposure = earlier(exposure, limit.period) };
	const struct rise *oldest = rises->list;
	double sum = 0, too_many;

	if (!(rises->counters & limit.counters))
		return x;
	/* The first reading can reach further back than the window. */
	if (rises->count)
		x.worst.exposure =
			earlier(later(exposure, rises->list->interval_ms),
				limit.period);
	too_many = events_to_fail(limit, x.worst.exposure);
	for_each_in(r, rises) {
		if (!(limit.counters & COUNTER(r->counter)))
			continue;
		sum += share_of(r, limit);
		while (oldest < r && oldest->time <= r->time - limit.period)
			sum -= share_of(oldest++, limit);
		x.worst.events = fmax(x.worst.events, sum);
		x.worst.is_lower_bound |= (r->flags & (BIT(FLAG_SATURATED) |
						       BIT(FLAG_CLEARED))) ||
					  r->interval_ms > limit.period;
		if (sum >= too_many)
			note_over(&x, r);
	}
	x.verdict = test_count(x.worst, limit);
	return x;
}

static void note_lapse(struct standing *s, const char *why, int64_t end)
{
	if (s->lapse && s->lapse_end <= end)
		return;
	s->lapse = why;
	s->lapse_end = end;
}

static void note_span(struct standing *s, const struct spans *spans,
		      int64_t from, int64_t to, const char *why)
{
	const struct time_span *span = span_during(spans, from, to);

	if (span)
		note_lapse(s, why, span->to);
}

static void find_lapse(struct standing *s, const struct evidence *e,
		       const struct link *link, int64_t from, int64_t to)
{
	const struct outage *outage =
		outages_from(&link->outages, from + 1).list;
	const struct facts *all = facts_at(e->scope.timeline, WHOLE_FABRIC);

	if (outage && outage->earliest < to)
		note_lapse(s, "it was down", outage->to);
	if (link->last_set_aside > from)
		note_lapse(s, "maintenance has set errors aside",
			   link->last_set_aside);
	note_span(s, &link->facts->spans[IS_HIDDEN], from, to,
		  "it was out of sight");
	note_span(s, &all->spans[IS_BLIND], from, to, "no counters were read");
	for (int end = 0; end < 2; end++)
		note_span(s, spans_at_end(link, IS_FULL, end), from, to,
			  "a counter stood full");
}

static void test_end(struct standing *s, const struct evidence *e,
		     const struct link *link, int end, struct rises rises)
{
	for (int which = 0; which < N_ERROR_LIMITS; which++) {
		const struct limit limit = error_limit(e, link, end, which);
		const struct tally tally = tally_of(&rises, limit.counters);

		if (which == BIT_ERROR_LIMIT)
			s->errors += tally.sum;
		if (tally.flags & BIT(FLAG_SATURATED))
			note_lapse(s, "a counter stood full", tally.last);
		/* To show that a link does not retrain would take hours, so none is enough. */
		if (which <= SYMBOL_ERROR_LIMIT || tally.sum)
			s->needed = later(s->needed,
					  exposure_to_pass(limit,
							   (double)tally.sum));
	}
}

struct standing standing_of(const struct evidence *e, const struct link *link,
			    int64_t from, int64_t to, bool may_lack_an_end)
{
	struct standing s = { NOT_YET_KNOWN };

	find_lapse(&s, e, link, from, to);
	for (int end = 0; end < 2; end++) {
		const struct spans *unread = spans_at_end(link, IS_UNREAD, end);
		const struct time_span *span = span_during(unread, from, to);

		if (may_lack_an_end && span && span->from.time < from &&
		    span->to > to)
			may_lack_an_end = false;
		else
			note_span(&s, unread, from, to, "an end was not read");
		test_end(&s, e, link, end,
			 rises_between(&link->errors[end], from + 1, to));
	}
	if (!s.lapse && to - from >= s.needed)
		s.verdict = WITHIN;
	return s;
}
