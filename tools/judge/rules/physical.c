// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Errors that only the cable or its two ports can have caused. */
#include <math.h>
#include <stdlib.h>

#include "rules.h"

#define BURST_MS (HOUR_MS / 4)

const char *const error_words[N_COUNTERS] = {
	[SYMBOL_ERRORS] = "symbol error",
	[LINK_RECOVERIES] = "link retraining",
	[RCV_ERRORS] = "receive error",
	[INTEGRITY_ERRORS] = "link integrity error",
	[BUFFER_OVERRUNS] = "buffer overrun",
};

static void say_errors(struct symptom *f, const struct link *link, int end)
{
	const char *separator = "";

	say(f, "%s counted ", port_text(link->ends[end]).s);
	for_each_counter(c, BIT_ERRORS | SEVERE_ERRORS |
				    COUNTER(LINK_RECOVERIES)) {
		struct tally tally = tally_of(&link->errors[end], COUNTER(c));

		if (!tally.sum)
			continue;
		say(f, "%s", separator);
		say_tally(f, tally, error_words[c]);
		separator = ", ";
	}
}

/* One end, by the limit against which it fares worst. */
struct worst_limit {
	int which;
	struct limit limit;
	struct excess excess;
	double times; /* the limit; at least 1 if it is over that */
};

static struct worst_limit test_end(const struct evidence *e,
				   const struct link *link, int end,
				   int64_t exposure)
{
	const struct limit burst = { e->limit[ERROR_BURST], BURST_MS,
				     BIT_ERRORS };
	const struct rises *rises = &link->errors[end];
	struct worst_limit worst = { 0 };

	for (int which = 0; which < N_ERROR_LIMITS; which++) {
		struct worst_limit one = { which,
					   error_limit(e, link, end, which) };

		one.excess = test_rises(rises, one.limit, exposure);
		one.times = times_limit(one.excess.worst, one.limit);
		if (one.excess.verdict == OVER)
			one.times = fmax(1, one.times);
		if (one.excess.verdict == OVER && which <= SYMBOL_ERROR_LIMIT &&
		    test_rises(rises, burst, BURST_MS).verdict == OVER)
			one.times += 10;
		if (one.times > worst.times)
			worst = one;
	}
	return worst;
}

static void say_limit(struct symptom *f, const struct worst_limit *w,
		      struct rate rate)
{
	const struct count *count = &w->excess.worst;

	say(f, " (%s%.0f", count->is_lower_bound ? "at least " : "",
	    count->events);
	if (count->events >= w->limit.events || w->times < 1)
		say(f, " in the worst hour");
	else
		say(f, " in only %s",
		    duration_text((double)count->exposure / 1000).s);
	say(f, ", where %s allows %.0f%s)", rate_text(rate).s, w->limit.events,
	    count->events < w->limit.events && w->times >= 1 ? " in an hour" :
							       "");
}

void judge_physical(const struct evidence *e, const struct link *link,
		    struct symptoms *symptoms)
{
	struct worst_limit ends[2];
	const struct worst_limit *w;
	struct symptom *f;
	int64_t exposure;
	int worse;

	if (!link->errors[0].count && !link->errors[1].count)
		return;
	exposure = exposure_of(e, link);
	for (int end = 0; end < 2; end++)
		ends[end] = test_end(e, link, end, exposure);
	worse = ends[1].times > ends[0].times;
	w = &ends[worse];
	if (w->times < 0.5)
		return;
	f = symptom_add(
		symptoms, CAUSE_PHYSICAL, severity_of(w->times, 1),
		link->ends[worse],
		w->excess.verdict == OVER ?
			RESEAT :
		w->excess.verdict == WITHIN ?
			"Watch it; this is still within the limit." :
			"Watch it; it is not yet known whether this is within the limit.");
	f->weight = w->times;
	say_errors(f, link, worse);
	if (w->which <= SYMBOL_ERROR_LIMIT && rate_bps(known_rate(e, link)) > 0)
		say_limit(f, w, known_rate(e, link));
	if (ends[!worse].times > 0) {
		say(f, ", and ");
		say_errors(f, link, !worse);
	}
	if (w->excess.verdict != OVER)
		return;
	f->blames_cable = true;
	f->first_event = w->excess.first;
	f->time = later(w->excess.last, ends[!worse].excess.last);
	if (f->time < e->now - DAY_MS)
		say(f, "; it was last over the limit at %s",
		    time_text(f->time).s);
	f->longest_gap = w->excess.longest_gap;
	f->when = w->excess.when;
	moments_add_all(&f->when, &ends[!worse].excess.when);
	/* Without symbol errors, only packets show the fault. */
	f->needs_traffic =
		w->which == BIT_ERROR_LIMIT &&
		(double)tally_of(&link->errors[worse], COUNTER(SYMBOL_ERRORS))
				.sum <
			0.5 * (double)tally_of(&link->errors[worse], BIT_ERRORS)
					.sum;
}

/* For each node, the bad cable that is fewest switches away, or NULL. */
static struct symptom **find_nearest(const struct evidence *e,
				     const struct symptoms *symptoms)
{
	const struct fabric *fabric = &e->snapshot->fabric;
	struct symptom **nearest = NEW_ARRAY(struct symptom *, fabric->count);
	struct spread reach = spread_create(fabric->count);

	for_each_in(f, symptoms) {
		if (f->cause != CAUSE_PHYSICAL || f->severity == INFO)
			continue;
		nearest[f->port->node->index] = f;
		spread_from(&reach, f->port->node->index);
	}
	while (spread_next(&reach))
		for_each_port(port, node_at(fabric, reach.at))
			if (port_is_cabled(port) &&
			    spread_to(&reach, port->peer->node->index))
				nearest[port->peer->node->index] =
					nearest[reach.at];
	spread_free(&reach);
	return nearest;
}

/*
 * A switch passes a spoiled packet on, marked as bad, and each port on its way
 * counts it. Those ports are listed under the nearest bad cable.
 */
void add_spoiled_packets(const struct evidence *e, struct symptoms *symptoms)
{
	struct symptom **nearest = find_nearest(e, symptoms);

	for_each_link(link, e) {
		for (int end = 0; link->ends[1] && end < 2; end++) {
			struct symptom *f =
				tally_of(&link->errors[end],
					 COUNTER(RCV_REMOTE_ERRORS))
						.sum ?
					nearest[link->ends[!end]->node->index] :
					NULL;

			if (f && link_at(e, f->port) != link)
				*PUSH(&f->affected) = link->ends[end];
		}
	}
	for_each_in(f, symptoms)
		if (f->cause == CAUSE_PHYSICAL && f->affected.count)
			say(f,
			    "; %zu other port%s received packets that were "
			    "probably spoiled here",
			    f->affected.count, plural(f->affected.count));
	free(nearest);
}
