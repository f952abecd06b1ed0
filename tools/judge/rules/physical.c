// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Errors that only the cable or its two ports can have caused. */
#include <math.h>
#include <stdlib.h>

#include "rules.h"

#define BURST_MS (HOUR_MS / 4)
#define BIT_ERRORS (COUNTER(SYMBOL_ERRORS) | COUNTER(RCV_ERRORS))
#define SEVERE_ERRORS (COUNTER(INTEGRITY_ERRORS) | COUNTER(BUFFER_OVERRUNS))

static void say_errors(struct symptom *f, const struct link *link, int end)
{
	static const char *const words[N_COUNTERS] = {
		[SYMBOL_ERRORS] = "symbol error",
		[LINK_RECOVERIES] = "link retraining",
		[RCV_ERRORS] = "receive error",
		[INTEGRITY_ERRORS] = "link integrity error",
		[BUFFER_OVERRUNS] = "buffer overrun",
	};
	const char *separator = "";

	say(f, "%s counted ", port_text(link->ends[end]).s);
	for_each_counter(c, BIT_ERRORS | SEVERE_ERRORS |
				    COUNTER(LINK_RECOVERIES)) {
		struct tally tally = tally_of(&link->errors[end], COUNTER(c));

		if (!tally.sum)
			continue;
		say(f, "%s", separator);
		say_tally(f, tally, words[c]);
		separator = ", ";
	}
}

/* How many times its limit the worst kind of error reached. */
static double excess(const struct evidence *e, const struct rises *rises,
		     double bits)
{
	if (bits >= 1 &&
	    peak_of(rises, BIT_ERRORS, BURST_MS) >= e->limit[ERROR_BURST])
		bits += 10;
	return fmax(fmax(bits, ceil(peak_of(rises, SEVERE_ERRORS, DAY_MS))),
		    peak_of(rises, COUNTER(LINK_RECOVERIES), HOUR_MS) /
			    e->limit[RECOVERIES]);
}

static struct rate known_rate(const struct evidence *e, const struct link *link)
{
	struct rate rate = port_rate(link->ends[0]);

	if (rate_bps(rate) <= 0 && link->ends[1])
		return inventory_cable(e->scope.inventory, link->ends[0])->best;
	return rate;
}

struct rate rate_to_judge(const struct evidence *e, const struct link *link)
{
	/* A link of unknown rate gets the benefit of the doubt: the laxest limits. */
	static const struct rate lax = { WIDTH_12X, SPEED_EDR };

	return rate_bps(known_rate(e, link)) > 0 ? known_rate(e, link) : lax;
}

void judge_physical(const struct evidence *e, const struct link *link,
		    struct symptoms *symptoms)
{
	struct rate rate;
	double allowed[2], hourly[2], over[2];
	struct symptom *f;
	int worse;

	if (!link->errors[0].count && !link->errors[1].count)
		return;
	rate = rate_to_judge(e, link);
	for (int end = 0; end < 2; end++) {
		const struct rises *rises = &link->errors[end];
		double symbols =
			peak_of(rises, COUNTER(SYMBOL_ERRORS), HOUR_MS);
		double strict = symbol_errors_allowed(
			e->limit, rate,
			link->ends[end] ? link->ends[end]->phy : NULL);

		allowed[end] = bit_errors_allowed(e->limit, rate);
		hourly[end] = peak_of(rises, BIT_ERRORS, HOUR_MS);
		if (strict > 0 &&
		    symbols / strict > hourly[end] / allowed[end]) {
			hourly[end] = symbols;
			allowed[end] = strict;
		}
		over[end] = excess(e, rises, hourly[end] / allowed[end]);
	}
	worse = over[1] > over[0];
	if (over[worse] < 0.5)
		return;
	f = symptom_add(symptoms, CAUSE_PHYSICAL, severity_of(over[worse], 1),
			link->ends[worse],
			over[worse] < 1 ?
				"Watch it; this is still within the limit." :
				RESEAT);
	f->weight = over[worse];
	f->blames_cable = over[worse] >= 1;
	say_errors(f, link, worse);
	if (hourly[worse] >= 1 && rate_bps(known_rate(e, link)) > 0)
		say(f, " (%.0f in the worst hour, where %s allows %.0f)",
		    hourly[worse], rate_text(rate).s, allowed[worse]);
	if (over[!worse] > 0) {
		say(f, ", and ");
		say_errors(f, link, !worse);
	}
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
