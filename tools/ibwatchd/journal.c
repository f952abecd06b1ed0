// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "journal.h"

#include "clocks.h"

/* While the database takes nothing, so many events wait, or about 200 MB. */
#define WEIGHT_LIMIT 400000
#define EMPTY_BATCH_WEIGHT 16
/* Small batches share a commit up to this weight, or a slow disk would never catch up. */
#define COMMIT_WEIGHT 1000

void journal_init(struct journal *j)
{
	monotonic_cond_init(&j->has_batch);
	pthread_mutex_init(&j->lock, NULL);
	pthread_mutex_init(&j->storing, NULL);
	STAILQ_INIT(&j->queue);
	j->open = must(calloc(1, sizeof(*j->open)));
}

static void batch_free(struct batch *b)
{
	for_each_in(e, &b->events) {
		free((char *)e->run);
		free((char *)e->port.name);
		free((char *)e->peer.name);
		free((char *)e->was.name);
	}
	for (size_t i = 0; i < SOURCE_LIMIT; i++) {
		free(b->sources[i].socket);
		free(b->sources[i].totals.list);
		free(b->sources[i].totals.status);
	}
	free(b->events.list);
	free(b->spans.list);
	free(b);
}

static size_t weight_of(const struct batch *b)
{
	return EMPTY_BATCH_WEIGHT + b->events.count + b->spans.count / 4;
}

/* The caller holds the lock. */
static void drop_first(struct journal *j)
{
	struct batch *b = STAILQ_FIRST(&j->queue);

	STAILQ_REMOVE_HEAD(&j->queue, link);
	j->weight -= weight_of(b);
	batch_free(b);
}

static void drop_all(struct journal *j, bool is_broken)
{
	pthread_mutex_lock(&j->storing);
	pthread_mutex_lock(&j->lock);
	while (!STAILQ_EMPTY(&j->queue))
		drop_first(j);
	j->is_broken = is_broken;
	pthread_mutex_unlock(&j->lock);
	pthread_mutex_unlock(&j->storing);
}

void journal_free(struct journal *j)
{
	drop_all(j, true);
	batch_free(j->open);
}

bool journal_add(struct journal *j, const struct event *event)
{
	struct event *e = PUSH(&j->open->events);

	*e = *event;
	e->run = copy_text(e->run);
	e->port.name = copy_text(e->port.name);
	e->peer.name = copy_text(e->peer.name);
	e->was.name = copy_text(e->was.name);
	return j->open->events.count >= BATCH_EVENT_LIMIT;
}

static void complete(struct batch *b, struct intake *in)
{
	struct feed *feed = &in->feed;
	bool is_following = false;

	for_each_in(span, &in->timeline.changed)
		*PUSH(&b->spans) = span_to_store(&in->timeline, span);
	for (size_t i = 0; i < feed->count; i++) {
		struct source *s = &feed->sources[i];

		b->sources[i] = (struct batch_source){
			copy_text(s->socket), s->progress,
			totals_take_changed(&s->totals)
		};
		is_following |= s->is_attached;
	}
	b->begin = feed->begin;
	b->end = feed->end;
	if (!is_following)
		b->unfollowed = feed->clients->fault;
}

void journal_close_batch(struct journal *j, struct intake *in)
{
	struct batch *b = j->open;

	complete(b, in);
	j->open = must(calloc(1, sizeof(*j->open)));
	pthread_mutex_lock(&j->lock);
	j->is_broken |= j->weight > WEIGHT_LIMIT;
	if (!j->is_broken) {
		STAILQ_INSERT_TAIL(&j->queue, b, link);
		j->weight += weight_of(b);
		pthread_cond_signal(&j->has_batch);
		b = NULL;
	}
	pthread_mutex_unlock(&j->lock);
	if (b)
		batch_free(b);
}

bool journal_needs_restart(struct journal *j)
{
	bool needs;

	pthread_mutex_lock(&j->lock);
	needs = j->is_broken && STAILQ_EMPTY(&j->queue);
	pthread_mutex_unlock(&j->lock);
	return needs;
}

void journal_restart(struct journal *j)
{
	batch_free(j->open);
	j->open = must(calloc(1, sizeof(*j->open)));
	drop_all(j, false);
}

void journal_break(struct journal *j)
{
	drop_all(j, true);
}

size_t journal_length(struct journal *j)
{
	const struct batch *b;
	size_t n = 0;

	pthread_mutex_lock(&j->lock);
	STAILQ_FOREACH(b, &j->queue, link)
	n++;
	pthread_mutex_unlock(&j->lock);
	return n;
}

struct batches journal_lend(struct journal *j, int wait_ms)
{
	int64_t deadline = now_ns() + wait_ms * MS;
	struct batches lent = { 0 };
	size_t weight = 0;

	pthread_mutex_lock(&j->lock);
	while (STAILQ_EMPTY(&j->queue) &&
	       wait_until(&j->has_batch, &j->lock, deadline))
		;
	pthread_mutex_unlock(&j->lock);

	pthread_mutex_lock(&j->storing);
	pthread_mutex_lock(&j->lock);
	for (const struct batch *b = STAILQ_FIRST(&j->queue);
	     b && weight < COMMIT_WEIGHT; b = STAILQ_NEXT(b, link)) {
		*PUSH(&lent) = b;
		weight += weight_of(b);
	}
	pthread_mutex_unlock(&j->lock);
	return lent;
}

void journal_take_back(struct journal *j, struct batches lent, bool were_stored)
{
	free(lent.list);
	pthread_mutex_lock(&j->lock);
	while (were_stored && lent.count--)
		drop_first(j);
	pthread_mutex_unlock(&j->lock);
	pthread_mutex_unlock(&j->storing);
}
