// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Errors that only the cable or its two ports can have caused. */
#include <math.h>

#include "rules.h"

#define HOUR_MS 3600000
#define BURST_MS 900000

#define BIT_ERRORS (COUNTER(SYMBOL_ERRORS) | COUNTER(RCV_ERRORS))
#define SEVERE_ERRORS (COUNTER(INTEGRITY_ERRORS) | COUNTER(BUFFER_OVERRUNS))

static const char *const words[N_COUNTERS] = {
	[SYMBOL_ERRORS] = "symbol error",
	[LINK_RECOVERIES] = "link retraining",
	[RCV_ERRORS] = "receive error",
	[INTEGRITY_ERRORS] = "link integrity error",
	[BUFFER_OVERRUNS] = "buffer overrun",
};

struct side {
	const struct cable *cable;
	uint8_t end;
	bool reboots; /* drops of this link are the host's doing */
};

/* A port that loses its peer counts noise, which is no fault of the cable. */
static uint64_t amount(const struct side *s, const struct incident *i,
		       counter_set set)
{
	if (i->end != s->end || i->restart ||
	    (s->reboots && i->amount[LINK_DOWNED]))
		return 0;
	return incident_sum(i, set);
}

/* Of a reading that covers more than the span, only its share is certain. */
static double share(const struct side *s, const struct incident *i,
		    counter_set set, int64_t span)
{
	return (double)amount(s, i, set) *
	       fmin(1, (double)span / (double)(i->to - i->from + 1));
}

/* The most errors in any stretch of time of this length. */
static double peak(const struct side *s, counter_set set, int64_t span)
{
	const struct incident *oldest = s->cable->incidents;
	double sum = 0, most = 0;

	for_each_incident(i, s->cable) {
		if (i->outage)
			continue;
		sum += share(s, i, set, span);
		while (oldest < i &&
		       (oldest->outage || oldest->to <= i->to - span))
			sum -= share(s, oldest++, set, span);
		most = fmax(most, sum);
	}
	return most;
}

static void say_errors(struct finding *f, const struct side *s)
{
	const char *separator = "";

	say(f, "%s counted ", port_text(s->cable->ends[s->end]).s);
	for_each_counter(c, BIT_ERRORS | SEVERE_ERRORS |
				    COUNTER(LINK_RECOVERIES)) {
		struct tally tally = { 0 };

		for_each_incident(i, s->cable)
			tally_add(&tally, i, amount(s, i, COUNTER(c)));
		if (!tally.sum)
			continue;
		say(f, "%s", separator);
		say_tally(f, tally, words[c]);
		separator = ", ";
	}
}

/* How many times its limit the worst kind of error reached. */
static double excess(const struct evidence *e, const struct side *s,
		     double allowed)
{
	double bits = peak(s, BIT_ERRORS, HOUR_MS) / allowed;

	if (bits >= 1 && peak(s, BIT_ERRORS, BURST_MS) >= e->limit[ERROR_BURST])
		bits += 10;
	return fmax(fmax(bits, peak(s, SEVERE_ERRORS, e->snapshot->now)),
		    peak(s, COUNTER(LINK_RECOVERIES), HOUR_MS) /
			    e->limit[RECOVERIES]);
}

void judge_physical(const struct evidence *e, const struct cable *cable,
		    struct findings *findings)
{
	/* A link of unknown rate gets the benefit of the doubt. */
	const struct rate fast = { WIDTH_4X, SPEED_NDR };
	struct rate rate = port_rate(cable->ends[0]);
	double allowed =
		bit_errors_allowed(e->limit, rate_bps(rate) > 0 ? rate : fast);
	bool reboots = looks_like_reboot(e, cable);
	struct side sides[] = { { cable, 0, reboots }, { cable, 1, reboots } };
	double over[] = { excess(e, &sides[0], allowed),
			  excess(e, &sides[1], allowed) };
	int worse = over[1] > over[0];
	double hourly = peak(&sides[worse], BIT_ERRORS, HOUR_MS);
	struct finding *f;

	if (over[worse] < 0.5)
		return;
	f = finding_add(
		findings, CAUSE_PHYSICAL, severity_of(over[worse], 1),
		cable->ends[worse],
		over[worse] < 1 ?
			"Watch it; this is still within the limit." :
			"Reseat the cable at both ends; if the errors go "
			"on, replace it, then try other ports.");
	f->weight = over[worse];
	say_errors(f, &sides[worse]);
	if (hourly >= 1 && rate_bps(rate) > 0)
		say(f, " (%.0f in the worst hour, where %s allows %.0f)",
		    hourly, rate_text(rate).s, allowed);
	if (over[!worse] > 0) {
		say(f, ", and ");
		say_errors(f, &sides[!worse]);
	}
}
