// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "overlap.h"

#include <stdlib.h>

#include "inventory.h"

#define BUCKETS 4093
/* An event is stamped a little after its reading. */
#define SLACK_MS 1000
/* How long a credit can wait for a collector that is blind, or out of reach. */
#define PATIENCE_MS 86400000
#define LINK_CHANGE N_COUNTERS /* in place of a counter, plus the change */

struct credit {
	int64_t from, to;
	unsigned int what;
	uint64_t left[SOURCE_LIMIT]; /* that each source has yet to tell */
};

/* A port's errors, or a cable's link events. */
struct credits {
	struct place place;
	struct credit *list;
	size_t count;
	struct credits *next;
};

/* Adds a credit to the last of its kind in a list, if that is from the same period. */
static bool merge(struct credit *list, size_t count, const struct credit *k)
{
	struct credit *to;

	while (count && list[count - 1].what != k->what)
		count--;
	if (!count || list[count - 1].to / OVERLAP_MS != k->to / OVERLAP_MS)
		return false;
	to = &list[count - 1];
	to->from = k->from < to->from ? k->from : to->from;
	to->to = k->to > to->to ? k->to : to->to;
	for (unsigned int i = 0; i < SOURCE_LIMIT; i++)
		to->left[i] += k->left[i];
	return true;
}

static struct credits *credits_of(struct overlap *o, const struct event *e)
{
	struct place p = place_of_ends(
		e->port, e->type == EVENT_LINK ? e->peer : (struct end){ 0 });
	struct credits **at, *c;
	size_t kept = 0;

	if (!o->buckets)
		o->buckets = NEW_ARRAY(struct credits *, BUCKETS);
	at = &o->buckets[(p.guid[0] * 257 + p.num[0]) % BUCKETS];
	while (*at && place_order(&(*at)->place, &p))
		at = &(*at)->next;
	if (!*at) {
		*at = must(calloc(1, sizeof(**at)));
		(*at)->place = p;
	}
	c = *at;
	for (size_t i = 0; i < c->count; i++) {
		int64_t age = e->time - e->interval_ms - c->list[i].to;

		if (age <= OVERLAP_MS ||
		    (age <= PATIENCE_MS && !merge(c->list, kept, &c->list[i])))
			c->list[kept++] = c->list[i];
	}
	c->count = kept;
	return c;
}

static void add_credit(struct credits *c, unsigned int source,
		       const struct event *e, unsigned int what,
		       uint64_t amount, int64_t slack)
{
	struct credit *credit = APPEND(c->list, c->count);

	*credit = (struct credit){ e->time - e->interval_ms - slack,
				   e->time + slack, what };
	for (unsigned int i = 0; i < SOURCE_LIMIT; i++)
		credit->left[i] = i == source ? 0 : amount;
}

/* Returns what is new of an amount, which becomes a credit itself. */
static uint64_t set_off(struct credits *c, unsigned int source,
			const struct event *e, unsigned int what,
			uint64_t amount)
{
	/* Nothing says when a link changed, only that it was before its event. */
	int64_t from = e->time - (e->type == EVENT_LINK ? OVERLAP_MS / 2 :
							  e->interval_ms);

	for (struct credit *k = c->list; amount && k && k < c->list + c->count;
	     k++) {
		uint64_t same = k->left[source] < amount ? k->left[source] :
							   amount;

		if (k->what != what || k->to <= from || k->from > e->time)
			continue;
		k->left[source] -= same;
		amount -= same;
	}
	if (amount)
		add_credit(c, source, e, what, amount, SLACK_MS);
	return amount;
}

bool overlap_filter(struct overlap *o, unsigned int source, struct event *e)
{
	struct credits *c;

	if (e->type != EVENT_ERRORS && e->type != EVENT_LINK)
		return true;
	c = credits_of(o, e);
	if (e->type == EVENT_LINK)
		return set_off(c, source, e, LINK_CHANGE + e->change, 1);
	for_each_counter(counter, counters_nonzero(e->amount, ALL_COUNTERS))
		e->amount[counter] = set_off(c, source, e,
					     (unsigned int)counter,
					     e->amount[counter]);
	e->at_least = counters_nonzero(e->amount, e->at_least);
	return counters_nonzero(e->amount, ALL_COUNTERS);
}

void overlap_recall(struct overlap *o, unsigned int source,
		    const struct event *e)
{
	if (e->type == EVENT_LINK)
		add_credit(credits_of(o, e), source, e, LINK_CHANGE + e->change,
			   1, 0);
	if (e->type == EVENT_ERRORS)
		for_each_counter(counter,
				 counters_nonzero(e->amount, ALL_COUNTERS))
			add_credit(credits_of(o, e), source, e,
				   (unsigned int)counter, e->amount[counter],
				   0);
}

void overlap_free(struct overlap *o)
{
	for (size_t i = 0; o->buckets && i < BUCKETS; i++) {
		for (struct credits *c = o->buckets[i], *next; c; c = next) {
			next = c->next;
			free(c->list);
			free(c);
		}
	}
	free(o->buckets);
	o->buckets = NULL;
}
