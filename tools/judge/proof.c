// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A repair must be shown to have worked. The proof is the short time that shows a link
 * to be within its limits. The probation after it waits for a fault that shows rarely.
 */
#include "exposure.h"
#include "incidents.h"

/* A probation lasts so many of the longest gaps between the fault's events. */
#define PROBATION_GAPS 3
#define SHORTEST_PROBATION_MS HOUR_MS
#define LONGEST_PROBATION_MS (14 * DAY_MS)
/* A host that waits for longer costs more than the job that the fault may hit. */
#define LONGEST_DRAINED_PROBATION_MS (2 * DAY_MS)
/* Management alone sends far less. */
#define LEAST_TRAFFIC_BYTES_A_SECOND 1e6

static int64_t sweep_after(const struct evidence *e, struct stamp moment)
{
	return moment.time >= PRESENT ?
		       ONGOING :
		       end_of_sweep_after(e->scope.timeline, moment,
					  e->scope.status->sweep_time);
}

static int64_t counters_prove(const struct evidence *e, const struct link *link,
			      int64_t since)
{
	struct stamp from = { later(since, e->scope.since) };
	int64_t needed =
		standing_of(e, link, from.time, from.time, true).needed;

	/* A mark is ordered against the sweeps by seq, whatever the clock does. */
	if (link->marks->latest && link->marks->marked.time == from.time)
		from = link->marks->marked;
	while (from.time < ONGOING) {
		/* The first reading began too early, so it takes another. */
		int64_t to = sweep_after(
			e, (struct stamp){ later(sweep_after(e, from),
						 from.time + needed) });
		struct standing standing;

		if (to > e->now)
			break;
		standing = standing_of(e, link, from.time, to, true);
		if (standing.verdict == WITHIN)
			return to;
		if (standing.lapse)
			from = (struct stamp){ later(standing.lapse_end,
						     from.time + 1) };
		else
			needed = standing.needed;
	}
	return 0;
}

/* Whether registers found a fault, and have not had a whole clean reading since. */
static bool awaits_registers(const struct evidence *e, const struct link *link,
			     int64_t since)
{
	for_each_in(s, &link->facts->signals) {
		struct spans clean = spans_after(
			&link->facts->spans[READ_CLEAN + s->end], since);
		bool is_read = e->scope.status->reads_phy ||
			       link->ends[s->end ^ link->is_flipped]->phy;

		for_each_in(reading, &clean)
			is_read &= reading->from.time < since ||
				   reading->to > e->scope.until;
		if (is_read && s->rate > s->limit && s->at.time <= since)
			return true;
	}
	return false;
}

int64_t time_of_proof(const struct evidence *e, const struct incident *one,
		      int64_t since)
{
	int64_t latest = since;

	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);
		int64_t time = link && link->ends[1] ?
				       counters_prove(e, link, since) :
				       since;

		if (!time ||
		    (link && link->ends[1] && awaits_registers(e, link, since)))
			return 0;
		latest = later(latest, time);
	}
	return earlier(latest, e->now);
}

int64_t length_of_proof(const struct evidence *e, const struct incident *one,
			int64_t since, bool *needs_registers)
{
	int64_t longest = 0;

	*needs_registers = false;
	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		if (!link || !link->ends[1])
			continue;
		longest =
			later(longest,
			      standing_of(e, link, since, e->now, true).needed);
		*needs_registers |= awaits_registers(e, link, since);
	}
	return longest;
}

/* In the last sweep. A port whose traffic is not read is taken to have had some. */
static bool has_traffic(const struct link *link)
{
	const struct meter *m = link->ends[0]->meter;

	return !(m->known & COUNTER(XMIT_BYTES)) ||
	       !m->interval_ms[DATA_BANK] ||
	       1000 * (double)(m->last[XMIT_BYTES] + m->last[RCV_BYTES]) >=
		       LEAST_TRAFFIC_BYTES_A_SECOND * m->interval_ms[DATA_BANK];
}

void count_clean_time(const struct evidence *e, struct incident *one,
		      bool only_with_traffic)
{
	const struct status *status = e->scope.status;
	/* Nothing has been read since the last sweep. */
	int64_t from = later(one->counted_until, e->scope.begin),
		to = later(from,
			   earlier(e->now,
				   status->time - later(0, status->sweep_age))),
		least = to - from;

	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		if (link && link->last_set_aside > from)
			one->clean_ms = least = 0;
		else if (link)
			least = earlier(
				least, only_with_traffic && !has_traffic(link) ?
					       0 :
					       time_watched(e, link, from, to));
	}
	one->clean_ms += least;
	one->counted_until = to;
}

int64_t time_to_recur(const struct incident *one)
{
	return earlier(later(PROBATION_GAPS * one->longest_gap,
			     SHORTEST_PROBATION_MS),
		       LONGEST_PROBATION_MS);
}

int64_t length_of_probation(const struct incident *one)
{
	if (!is_held(one))
		return 0;
	return earlier(time_to_recur(one),
		       drains_on_probation(one) ? LONGEST_DRAINED_PROBATION_MS :
						  ONGOING);
}

/* A host that is drained has no traffic, and so would never show some faults. */
bool drains_on_probation(const struct incident *one)
{
	return count_failures(one) >= 2 && !one->needs_traffic;
}
