// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "overlap.h"

#include "tools/model/timeline.h"

/* An event is stamped a little after its reading. */
#define SLACK_MS 1000
/* Older repeats are added up by periods of this length, and kept for a day. */
#define PERIOD_MS 900000
#define LINK_CHANGE N_COUNTERS /* in place of a counter, plus the change */

/* An amount that has been told, between two times. */
struct echo {
	int64_t from, to;
	unsigned int what;
	uint64_t left[SOURCE_LIMIT]; /* that each source has yet to tell */
};

/* Those of a port's errors, or of a link's events. */
struct echoes {
	struct place place;
	struct echo *list;
	size_t count;
};

void overlap_init(struct overlap *o, bool has_several)
{
	*o = (struct overlap){ { PLACE_KEY_SIZE }, has_several };
}

void overlap_free(struct overlap *o)
{
	for_each_in_table(struct echoes, r, &o->places) {
		free(r->list);
		free(r);
	}
	hash_free(&o->places);
}

/* Adds one to the last of its kind in a list, if that is from the same period. */
static bool add_up(struct echo *list, size_t count, const struct echo *r)
{
	struct echo *sum;

	while (count && list[count - 1].what != r->what)
		count--;
	if (!count || list[count - 1].to / PERIOD_MS != r->to / PERIOD_MS)
		return false;
	sum = &list[count - 1];
	sum->from = earlier(sum->from, r->from);
	sum->to = later(sum->to, r->to);
	for (unsigned int i = 0; i < SOURCE_LIMIT; i++)
		sum->left[i] += r->left[i];
	return true;
}

static struct echoes *repeats_of(struct overlap *o, const struct event *e)
{
	struct place place = place_of_ends(
		e->port, e->type == EVENT_LINK ? e->peer : (struct end){ 0 });
	struct echoes *all = item_at(&o->places, place, sizeof(*all));
	size_t kept = 0;

	for_each_in(r, all) {
		int64_t age = e->time - e->interval_ms - r->to;

		if (age <= PERIOD_MS ||
		    (age <= DAY_MS && !add_up(all->list, kept, r)))
			all->list[kept++] = *r;
	}
	all->count = kept;
	return all;
}

static void expect(struct echoes *all, unsigned int sources,
		   const struct event *e, unsigned int what, uint64_t amount)
{
	struct echo *r = PUSH(all);

	*r = (struct echo){ e->time - e->interval_ms - SLACK_MS,
			    e->time + SLACK_MS, what };
	for (unsigned int i = 0; i < SOURCE_LIMIT; i++)
		r->left[i] = sources & BIT(i) ? amount : 0;
}

/* Returns what is new of an amount, and expects that from the other sources. */
static uint64_t take_news(struct echoes *all, unsigned int source,
			  const struct event *e, unsigned int what,
			  uint64_t amount)
{
	/* Nothing says when a link changed, only that it was before its event. */
	int64_t from = e->time -
		       (e->type == EVENT_LINK ? PERIOD_MS / 2 : e->interval_ms);

	for_each_in(r, all) {
		uint64_t same = r->left[source] < amount ? r->left[source] :
							   amount;

		if (r->what != what || r->to <= from || r->from > e->time)
			continue;
		r->left[source] -= same;
		amount -= same;
	}
	if (amount)
		expect(all, ~BIT(source), e, what, amount);
	return amount;
}

bool overlap_filter(struct overlap *o, unsigned int source, struct event *e)
{
	struct echoes *all;

	if ((!o->has_several && !o->places.count) ||
	    (e->type != EVENT_ERRORS && e->type != EVENT_LINK))
		return true;
	all = repeats_of(o, e);
	if (e->type == EVENT_LINK)
		return take_news(all, source, e, LINK_CHANGE + e->change, 1);
	for_each_counter(c, counters_nonzero(e->amount, ALL_COUNTERS))
		e->amount[c] = take_news(all, source, e, (unsigned int)c,
					 e->amount[c]);
	e->at_least = counters_nonzero(e->amount, e->at_least);
	return counters_nonzero(e->amount, ALL_COUNTERS);
}

void overlap_expect(struct overlap *o, unsigned int sources,
		    const struct event *e)
{
	if (e->type == EVENT_LINK)
		expect(repeats_of(o, e), sources, e, LINK_CHANGE + e->change,
		       1);
	if (e->type == EVENT_ERRORS)
		for_each_counter(c, counters_nonzero(e->amount, ALL_COUNTERS))
			expect(repeats_of(o, e), sources, e, (unsigned int)c,
			       e->amount[c]);
}
