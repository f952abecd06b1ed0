// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "outages.h"

#include "search.h"

/* A device restarts a few times in a row at most, and then once in each such time. */
#define BOOT_MS 60000
#define RESTARTS_IN_A_READING 5
#define RESTARTS_IN_A_ROW 10

bool outage_overlaps(const struct outage *o, int64_t from, int64_t to)
{
	/* The reading before or after the one that counted it only touches it. */
	int64_t slack = earlier(SAME_SWEEP_MS, (o->to - o->earliest) / 4);

	if (o->was_seen)
		return o->earliest <= to && from <= o->to;
	return o->earliest + slack <= to && from <= o->to - slack;
}

static int is_past_outage(const void *time, const void *outage)
{
	return *(const int64_t *)time > ((const struct outage *)outage)->to;
}

struct outages outages_from(const struct outages *all, int64_t time)
{
	size_t over = LOWER_BOUND(&time, all->list, all->count, is_past_outage);

	return (struct outages){ all->place,
				 over < all->count ? all->list + over : NULL,
				 all->count - over };
}

/* Returns how many of a reading's drops this outage does not account for. */
static uint32_t account_for(struct outage *o, int end, const struct rise *r,
			    uint32_t drops)
{
	uint32_t same = o->count - o->counted[end];

	same = same < drops ? same : drops;
	if (!same)
		return drops;
	o->counted[end] += same;
	o->was_kept[end] |= !(r->flags & BIT(FLAG_CLEARED));
	if (r->time < o->noticed.time && o->was_seen)
		o->earliest = r->time - r->interval_ms;
	return drops - same;
}

/*
 * Finds a reading's drops among the outages between two times, and returns how
 * many are left. The latest come first, as a restart wipes the count of earlier ones.
 */
static uint32_t match(struct outages *all, int end, const struct rise *r,
		      uint32_t drops, int64_t from, int64_t to)
{
	struct outages near = outages_from(all, from);
	size_t n = 0;

	while (n < near.count && near.list[n].earliest <= to)
		n++;
	while (drops && n--)
		if (outage_overlaps(&near.list[n], from, to) &&
		    (near.list[n].was_seen || from < r->time))
			drops = account_for(&near.list[n], end, r, drops);
	return drops;
}

static int by_end(const void *x, const void *y)
{
	const struct outage *a = x, *b = y;

	return a->to != b->to ? COMPARE(a->to, b->to) :
				COMPARE(b->earliest, a->earliest);
}

static void add_counted_drops(struct outages *all, int end, struct rises rises,
			      int64_t lag)
{
	struct rises left = { 0 };
	struct outages unseen = { 0 };

	for_each_in(r, &rises) {
		uint32_t drops = r->counter != LINK_DOWNED ?
					 0 :
					 match(all, end, r, r->amount,
					       r->time - r->interval_ms,
					       r->time);

		if (drops) {
			*PUSH(&left) = *r;
			left.list[left.count - 1].amount = drops;
		}
	}
	for_each_in(r, &left) {
		/* A link event can come up to a sweep after the counter's news. */
		uint32_t drops = match(all, end, r, r->amount, r->time,
				       r->time + earlier(r->interval_ms, lag));
		struct outage *o;

		if (!drops)
			continue;
		o = PUSH(&unseen);
		*o = (struct outage){ r->time - r->interval_ms,
				      stamp_of_rise(r), r->time, drops };
		account_for(o, end, r, drops);
	}
	for_each_in(o, &unseen)
		*PUSH(all) = *o;
	SORT(all->list, all->count, by_end);
	free(unseen.list);
	free(left.list);
}

static void find_too_quick(struct outages *all)
{
	double in_a_row = 0;
	int64_t last = 0;

	for_each_in(o, all) {
		double in_reading =
			o->count -
			(double)(o->noticed.time - o->earliest) / BOOT_MS;

		in_a_row -= (double)later(0, o->noticed.time - last) / BOOT_MS;
		in_a_row = fmax(0, in_a_row) + fmax(1, in_reading);
		o->is_too_quick = in_reading > RESTARTS_IN_A_READING ||
				  in_a_row > RESTARTS_IN_A_ROW;
		in_a_row = fmin(in_a_row, 2 * RESTARTS_IN_A_ROW);
		last = o->noticed.time;
	}
}

struct outages merge_outages(const struct facts *facts, int64_t since,
			     int64_t until, int64_t sweep_time)
{
	const struct spans down =
		spans_after(&facts->spans[IS_DOWN], since - 1);
	struct outages all = { facts->place };

	for_each_in(s, &down)
		if (s->from.time <= until)
			*PUSH(&all) = (struct outage){ s->from.time, s->from,
						       s->to > until ? ONGOING :
								       s->to,
						       1, true };
	for (int end = 0; end < 2; end++)
		if (facts->rises[end].counters & COUNTER(LINK_DOWNED))
			add_counted_drops(
				&all, end,
				rises_between(&facts->rises[end], since, until),
				sweep_time ? 2 * sweep_time : ONGOING);
	find_too_quick(&all);
	return all;
}
