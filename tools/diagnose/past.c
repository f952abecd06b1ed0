// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "past.h"

#include <stdlib.h>

#define BUCKETS 16381
#define FLOOR_STEP_MS 3600000

static struct cable_past **find(const struct past *past, struct place p)
{
	uint64_t hash = (p.guid[0] * 257 + p.num[0]) * 31 + p.guid[1];
	struct cable_past **at = &past->buckets[hash % BUCKETS];

	while (*at && place_order(&(*at)->place, &p))
		at = &(*at)->next;
	return at;
}

static struct rises *rises_of(struct cable_past *cable, struct end end)
{
	return &cable->ends[end.guid != cable->place.guid[0] ||
			    end.num != cable->place.num[0]];
}

static void add_errors(struct past *past, struct rises *rises,
		       const struct event *event)
{
	struct rise rise = {
		event->time,
		event->interval_ms < UINT32_MAX ? (uint32_t)event->interval_ms :
						  UINT32_MAX,
		.with_drop = event->amount[LINK_DOWNED],
	};

	rises->unsorted |= rises->count &&
			   rises->list[rises->count - 1].time > rise.time;
	for_each_counter(c, counters_nonzero(event->amount, ERROR_COUNTERS)) {
		bool too_big = event->amount[c] > UINT32_MAX;

		rise.counter = (uint8_t)c;
		rise.amount = too_big ? UINT32_MAX : (uint32_t)event->amount[c];
		rise.flags = event->flags | (too_big ? BIT(FLAG_SATURATED) : 0);
		*APPEND(rises->list, rises->count) = rise;
		rises->counters |= COUNTER(c);
		past->rises++;
	}
}

static void add_signals(struct cable_past *cable, const struct event *event)
{
	struct signals *all = &cable->signals;
	struct signal s = {
		event->time,
		(uint32_t)fmin((double)event->interval_ms, UINT32_MAX),
		.end = rises_of(cable, event->port) != cable->ends,
	};

	for (s.ber = 0; s.ber < N_BERS; s.ber++) {
		s.rate = event->ber[s.ber];
		s.limit = event->ber_limit[s.ber];
		if (s.rate > 0 && s.limit > 0)
			*APPEND(all->list, all->count) = s;
	}
	if ((s.down_code = event->down_code))
		*APPEND(all->list, all->count) = s;
}

/* The last spell, unless it has ended. */
static struct spell *open_spell(const struct spells *spells)
{
	struct spell *last = spells->count ? &spells->list[spells->count - 1] :
					     NULL;

	return last && !last->to ? last : NULL;
}

static void add_link_event(struct cable_past *cable, const struct event *event)
{
	struct spell *outage = open_spell(&cable->outages);
	struct spell *slow = open_spell(&cable->slow);
	const struct spell fresh = { event->time, .verdict = event->verdict };
	bool same_rate = slow &&
			 rate_equal(slow->verdict.rate, event->verdict.rate);

	if (event->change == WENT_DOWN) {
		*APPEND(cable->outages.list, cable->outages.count) = fresh;
		return;
	}
	if (outage && (event->change == CAME_UP || event->change == MOVED))
		outage->to = event->time;
	if (slow && !same_rate)
		slow->to = event->time;
	else if (slow &&
		 event->change == RESTORED) /* by a change of settings */
		cable->slow.count--;
	if (event->change == DEGRADED && !same_rate)
		*APPEND(cable->slow.list, cable->slow.count) = fresh;
	if (rate_bps(event->verdict.rate) > rate_bps(cable->best))
		cable->best = event->verdict.rate;
}

void past_add(const struct event *event, void *context)
{
	struct place place = place_of_ends(event->port, event->peer);
	struct past *past = context;
	struct cable_past **at;

	/* What may have happened with another peer says nothing of this cable. */
	if ((event->type != EVENT_ERRORS && event->type != EVENT_LINK &&
	     event->type != EVENT_PHY) ||
	    (event->flags & BIT(FLAG_PEER_CHANGED)) ||
	    event->time < past->floor)
		return;
	if (!past->buckets)
		past->buckets = NEW_ARRAY(struct cable_past *, BUCKETS);
	at = find(past, place);
	if (!*at) {
		*at = must(calloc(1, sizeof(**at)));
		(*at)->place = place;
	}
	if (event->type == EVENT_LINK)
		add_link_event(*at, event);
	else if (event->type == EVENT_PHY)
		add_signals(*at, event);
	else
		add_errors(past, rises_of(*at, event->port), event);

	if (!past->oldest || event->time < past->oldest)
		past->oldest = event->time;
	while (past->rises > PAST_LIMIT) {
		past->floor = past->oldest + FLOOR_STEP_MS;
		past_forget(past, past->floor);
	}
}

struct cable_past *past_at(const struct past *past, const struct port *port)
{
	return past->buckets ? *find(past, place_of(port)) : NULL;
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct rise *)a)->time,
		       ((const struct rise *)b)->time);
}

/* How many rises are older than a time. */
static size_t count_before(struct rises *rises, int64_t time)
{
	size_t low = 0, high = rises->count;

	if (rises->unsorted)
		SORT(rises->list, rises->count, by_time);
	rises->unsorted = false;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (rises->list[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct rises past_rises(struct cable_past *cable, const struct port *port,
			int64_t since, int64_t until)
{
	struct rises *all = rises_of(cable, port_end(port));
	size_t first = count_before(all, since);
	size_t end = until < INT64_MAX ? count_before(all, until + 1) :
					 all->count;

	if (end <= first)
		return (struct rises){ 0 };
	return (struct rises){ all->list + first, end - first, all->counters };
}

static void forget_rises(struct past *past, struct rises *rises, int64_t before)
{
	size_t old = count_before(rises, before);

	rises->count -= old;
	if (!rises->count) {
		free(rises->list);
		*rises = (struct rises){ 0 };
	} else if (old) {
		memmove(rises->list, rises->list + old,
			rises->count * sizeof(*rises->list));
	}
	past->rises -= old;
	if (rises->count && (!past->oldest || rises->list->time < past->oldest))
		past->oldest = rises->list->time;
}

/* The last spell stays for as long as its end has not been seen. */
static void forget_spells(struct spells *spells, int64_t before)
{
	const struct spell *open = before < INT64_MAX ? open_spell(spells) :
							NULL;
	size_t kept = 0;

	for_each_spell(s, spells)
		if (s == open || (s->to ? s->to : s->from) >= before)
			spells->list[kept++] = *s;
	spells->count = kept;
}

static void forget_signals(struct signals *signals, int64_t before)
{
	size_t kept = 0;

	for_each_signal(s, signals)
		if (s->time >= before)
			signals->list[kept++] = *s;
	signals->count = kept;
}

void past_forget(struct past *past, int64_t before)
{
	past->oldest = 0;
	for (size_t i = 0; past->buckets && i < BUCKETS; i++) {
		for (struct cable_past **at = &past->buckets[i], *c;
		     (c = *at);) {
			forget_rises(past, &c->ends[0], before);
			forget_rises(past, &c->ends[1], before);
			forget_spells(&c->outages, before);
			forget_spells(&c->slow, before);
			forget_signals(&c->signals, before);
			if (c->ends[0].count || c->ends[1].count ||
			    c->signals.count || c->outages.count ||
			    c->slow.count) {
				at = &c->next;
				continue;
			}
			*at = c->next;
			free(c->outages.list);
			free(c->slow.list);
			free(c->signals.list);
			free(c);
		}
	}
}

void past_free(struct past *past)
{
	past_forget(past, INT64_MAX);
	free(past->buckets);
	digest_free(&past->digest);
	*past = (struct past){ 0 };
}
