// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "timeline.h"

#include "search.h"

void moments_add(struct moments *m, int64_t from, int64_t to)
{
	int64_t first = later(from, 0) / MOMENT_MS;
	int64_t last = MIN(to / MOMENT_MS, first + N_MOMENTS - 1);

	for (int64_t n = first; n <= last; n++)
		m->bits[n % N_MOMENTS / 64] |= 1ULL << n % 64;
}

void moments_add_all(struct moments *m, const struct moments *more)
{
	for (size_t i = 0; i < ARRAY_SIZE(m->bits); i++)
		m->bits[i] |= more->bits[i];
}

bool moments_meet(const struct moments *a, const struct moments *b)
{
	for (size_t i = 0; i < ARRAY_SIZE(a->bits); i++)
		if (a->bits[i] & b->bits[i])
			return true;
	return false;
}

void timeline_init(struct timeline *t)
{
	*t = (struct timeline){ { PLACE_KEY_SIZE }, .longest_pause = ONGOING };
}

const struct facts *facts_at(const struct timeline *t, struct place place)
{
	static const struct facts none;
	const struct facts *facts = hash_find(&t->facts, &place);

	return facts ? facts : &none;
}

static struct facts *need_facts(struct timeline *t, struct place place)
{
	return item_at(&t->facts, place, sizeof(struct facts));
}

static uint16_t find_run(const struct timeline *t, const char *run)
{
	for (size_t n = run ? t->runs.count : 0; n; n--)
		if (!strcmp(t->runs.list[n - 1].run, run))
			return (uint16_t)n;
	return 0;
}

uint16_t timeline_run(struct timeline *t, const char *run, const char *socket)
{
	if (!find_run(t, run) && t->runs.count < UINT16_MAX) {
		struct run_name *new = PUSH(&t->runs);

		snprintf(new->run, sizeof(new->run), "%s", run);
		new->socket = copy_text(socket);
	}
	return find_run(t, run);
}

struct stamp stamp_after(const struct timeline *t, int64_t time,
			 const char *run, uint64_t seq)
{
	return (struct stamp){ time, (uint32_t)seq, find_run(t, run) };
}

bool is_after(const struct timeline *t, struct stamp a, struct stamp b)
{
	if (a.run && a.run == b.run && a.seq)
		return a.seq > b.seq;
	if (a.run && b.run && a.run != b.run &&
	    !strcmp(t->runs.list[a.run - 1].socket,
		    t->runs.list[b.run - 1].socket))
		return a.run > b.run;
	return a.time > b.time;
}

static struct time_span *last_span(const struct spans *spans)
{
	return spans->count ? &spans->list[spans->count - 1] : NULL;
}

static struct time_span *ongoing_span(const struct timeline *t,
				      struct place place,
				      enum condition condition)
{
	struct time_span *last =
		last_span(&facts_at(t, place)->spans[condition]);

	return last && last->to == ONGOING ? last : NULL;
}

static void note_change(struct timeline *t, struct place place,
			enum condition condition, const struct time_span *span)
{
	*PUSH(&t->changed) = (struct placed_span){ place, condition, *span };
}

void timeline_begin(struct timeline *t, struct place place,
		    enum condition condition, struct time_span span)
{
	struct spans *spans;

	if (ongoing_span(t, place, condition))
		return;
	spans = &need_facts(t, place)->spans[condition];
	if (spans->count)
		span.from.time = later(span.from.time, last_span(spans)->to);
	span.to = ONGOING;
	span.id = ++t->last_span_id;
	*PUSH(spans) = span;
	note_change(t, place, condition, &span);
}

void timeline_end(struct timeline *t, struct place place,
		  enum condition condition, int64_t time)
{
	struct time_span *span = ongoing_span(t, place, condition);

	if (!span)
		return;
	span->to = later(time, span->from.time);
	note_change(t, place, condition, span);
}

void timeline_restore(struct timeline *t, const struct placed_span *stored)
{
	*PUSH(&need_facts(t, stored->place)->spans[stored->condition]) =
		stored->span;
}

void timeline_set_rate(struct timeline *t, struct place place,
		       struct rate_check rate_check, struct stamp at)
{
	const struct time_span *slow = ongoing_span(t, place, IS_SLOW);

	if (slow && !(rate_check.reason &&
		      rate_equal(slow->rate_check.rate, rate_check.rate)))
		timeline_end(t, place, IS_SLOW, at.time);
	if (rate_check.reason)
		timeline_begin(t, place, IS_SLOW,
			       (struct time_span){ at,
						   .rate_check = rate_check });
}

void timeline_set_start(struct timeline *t, uint64_t guid, int64_t started,
			int64_t last_look, int64_t now)
{
	const struct place place = place_of_node(guid);
	struct time_span *last =
		last_span(&facts_at(t, place)->spans[IS_RUNNING]);
	/* A device's clock drifts, and its uptime has whole seconds. */
	bool same = last && started &&
		    llabs(started - last->from.time) <=
			    5000 + (now - started) / 1000;

	if (same && last->to != ONGOING) {
		last->to = ONGOING;
		note_change(t, place, IS_RUNNING, last);
	}
	if (same)
		return;
	/* It may have restarted more than once since it last told. */
	if (last && started && last->to > started) {
		last->to = later(earlier(started, last_look), last->from.time);
		note_change(t, place, IS_RUNNING, last);
	}
	if (started)
		timeline_begin(t, place, IS_RUNNING,
			       (struct time_span){ { started } });
	else
		timeline_end(t, place, IS_RUNNING, last_look);
}

static void add_link_event(struct timeline *t, struct facts *f,
			   const struct event *event, struct stamp at)
{
	const struct time_span *slow = ongoing_span(t, f->place, IS_SLOW);
	struct rate_check rate_check = event->rate_check;

	timeline_end(t, f->place, IS_HIDDEN, at.time);
	if (event->change == WENT_DOWN) {
		timeline_begin(t, f->place, IS_DOWN, (struct time_span){ at });
		return;
	}
	timeline_end(t, f->place, IS_DOWN, at.time);
	/* An event of coming up has a rate, but leaves the check to the next. */
	if (slow && event->change != DEGRADED && event->change != RESTORED &&
	    rate_equal(slow->rate_check.rate, rate_check.rate))
		rate_check = slow->rate_check;
	timeline_set_rate(t, f->place, rate_check, at);
}

static uint32_t at_most_32_bits(uint64_t n)
{
	return n < UINT32_MAX ? (uint32_t)n : UINT32_MAX;
}

static void add_errors(struct timeline *t, struct rises *rises,
		       const struct event *event, struct stamp at)
{
	for_each_counter(c, counters_nonzero(event->amount, ERROR_COUNTERS)) {
		bool too_big = event->amount[c] > UINT32_MAX;

		*PUSH(rises) = (struct rise){
			at.time,
			at_most_32_bits((uint64_t)event->interval_ms),
			at_most_32_bits(event->amount[c]),
			at.seq,
			at.run,
			(uint8_t)c,
			event->flags | (too_big ? BIT(FLAG_SATURATED) : 0),
		};
		rises->counters |= COUNTER(c);
		t->n_rises++;
	}
}

static void add_signals(struct facts *f, int end, const struct event *event,
			struct stamp at)
{
	struct signal s = { at, at_most_32_bits((uint64_t)event->interval_ms),
			    .end = (uint8_t)end };

	for (s.ber = 0; s.ber < N_BERS; s.ber++) {
		s.rate = event->ber[s.ber];
		s.limit = event->ber_limit[s.ber];
		if (s.rate > 0 && s.limit > 0)
			*PUSH(&f->signals) = s;
	}
	if ((s.down_code = event->down_code))
		*PUSH(&f->signals) = s;
}

/* Only the first counts: a later run's baseline repeats what has been told. */
static void add_old_counts(struct old_counts **old, const struct event *event)
{
	if (*old)
		return;
	*old = must(calloc(1, sizeof(**old)));
	(*old)->time = event->time;
	memcpy((*old)->amount, event->amount, sizeof(event->amount));
}

static void add_sweep(struct timeline *t, struct stamp at, int64_t start)
{
	int64_t last = t->sweeps.count ?
			       t->sweeps.list[t->sweeps.count - 1].end.time :
			       at.time;

	if (at.time - last > t->longest_pause) {
		timeline_begin(t, WHOLE_FABRIC, IS_BLIND,
			       (struct time_span){ { last } });
		timeline_end(t, WHOLE_FABRIC, IS_BLIND, start);
	}
	*PUSH(&t->sweeps) = (struct sweep){ at, start };
}

static void keep_to_limit(struct timeline *t)
{
	int64_t oldest = ONGOING;

	timeline_sort(t);
	for_each_in_table(struct facts, f, &t->facts)
		for (int end = 0; end < 2; end++)
			if (f->rises[end].count)
				oldest = earlier(oldest,
						 f->rises[end].list->time);
	t->floor = oldest + HOUR_MS;
	timeline_forget(t, t->floor);
}

static void add_event(struct timeline *t, const struct event *event,
		      bool has_spans)
{
	struct stamp at = stamp_after(t, event->time, event->run, event->seq);
	struct facts *f;
	int end;

	if (event->type == EVENT_SWEEP)
		add_sweep(t, at, sweep_start(event));
	/* What may have happened with another peer says nothing of this link. */
	if (!event->port.name || (event->flags & BIT(FLAG_PEER_CHANGED)) ||
	    event->time < t->floor)
		return;
	f = need_facts(t, place_of_ends(event->port, event->peer));
	end = end_of_place(&f->place, event->port);
	if (!f->first_news || event->time < f->first_news) {
		f->first_news = event->time;
		f->is_new = event->change == CAME_UP || event->change == MOVED;
	}
	if (event->type == EVENT_LINK) {
		f->link_news = at;
		if (event->change != WENT_DOWN &&
		    rate_bps(event->rate_check.rate) > rate_bps(f->best))
			f->best = event->rate_check.rate;
	}
	if (event->type == EVENT_LINK && !has_spans)
		add_link_event(t, f, event, at);
	else if (event->type == EVENT_PHY)
		add_signals(f, end, event, at);
	else if (event->type == EVENT_BASELINE)
		add_old_counts(&f->old[end], event);
	else if (event->type == EVENT_ERRORS)
		add_errors(t, &f->rises[end], event, at);
	while (t->n_rises > RISE_LIMIT)
		keep_to_limit(t);
}

void timeline_add(struct timeline *t, const struct event *event)
{
	add_event(t, event, false);
}

void timeline_add_stored(struct timeline *t, const struct event *event)
{
	add_event(t, event, true);
}

static int by_reading(const void *x, const void *y)
{
	const struct rise *a = x, *b = y;

	return a->time != b->time ? by_number(a, b) : COMPARE(a->seq, b->seq);
}

static void sort_rises(struct rises *rises)
{
	for (size_t i = 1; i < rises->count; i++) {
		if (rises->list[i - 1].time > rises->list[i].time) {
			SORT(rises->list, rises->count, by_reading);
			return;
		}
	}
}

void timeline_sort(struct timeline *t)
{
	for_each_in_table(struct facts, f, &t->facts) {
		sort_rises(&f->rises[0]);
		sort_rises(&f->rises[1]);
	}
}

struct rises rises_between(const struct rises *all, int64_t since,
			   int64_t until)
{
	int64_t after = until + 1;
	size_t first = LOWER_BOUND(&since, all->list, all->count, by_number);
	size_t end = LOWER_BOUND(&after, all->list, all->count, by_number);

	if (end <= first)
		return (struct rises){ 0 };
	return (struct rises){ all->list + first, end - first, all->counters };
}

static int is_past_span(const void *time, const void *span)
{
	return *(const int64_t *)time >= ((const struct time_span *)span)->to;
}

struct spans spans_after(const struct spans *all, int64_t time)
{
	size_t over = LOWER_BOUND(&time, all->list, all->count, is_past_span);

	return (struct spans){ over < all->count ? all->list + over : NULL,
			       all->count - over };
}

const struct time_span *span_during(const struct spans *spans, int64_t from,
				    int64_t to)
{
	const struct time_span *first = spans_after(spans, from).list;

	return first && first->from.time <= to ? first : NULL;
}

int64_t time_in_spans(const struct spans *all, int64_t from, int64_t to)
{
	const struct spans spans = spans_after(all, from);
	int64_t sum = 0;

	for_each_in(s, &spans)
		sum += later(0, earlier(s->to, to) - later(s->from.time, from));
	return sum;
}

struct moment {
	const struct timeline *timeline;
	struct stamp stamp;
};

static int is_past_sweep(const void *key, const void *sweep)
{
	const struct moment *m = key;

	return !is_after(m->timeline, ((const struct sweep *)sweep)->end,
			 m->stamp);
}

int64_t end_of_sweep_after(const struct timeline *t, struct stamp moment,
			   int64_t period)
{
	const struct moment key = { t, moment.seq ?
					       moment :
					       (struct stamp){ moment.time } };
	size_t i = LOWER_BOUND(&key, t->sweeps.list, t->sweeps.count,
			       is_past_sweep);
	const struct sweep *s = t->sweeps.list;
	int64_t assumed = i ? ONGOING : moment.time + period;

	/* The one that ended next may have been under way. */
	if (i < t->sweeps.count && s[i].start <= moment.time &&
	    s[i].end.time >= moment.time)
		i++;
	return i < t->sweeps.count ? earlier(assumed, s[i].end.time) : assumed;
}

/* Removes the first n elements of a list. */
#define DROP_FIRST(array, n)                                              \
	do {                                                              \
		size_t dropped = (n);                                     \
                                                                          \
		(array)->count -= dropped;                                \
		if (dropped)                                              \
			memmove((array)->list, (array)->list + dropped,   \
				(array)->count * sizeof(*(array)->list)); \
	} while (0)

/* Returns whether anything is left. */
static bool forget_facts(struct timeline *t, struct facts *f, int64_t before)
{
	size_t left = 0, old = 0;

	for (int end = 0; end < 2; end++) {
		struct rises *rises = &f->rises[end];
		size_t n = LOWER_BOUND(&before, rises->list, rises->count,
				       by_number);

		t->n_rises -= n;
		DROP_FIRST(rises, n);
		if (f->old[end] && f->old[end]->time < before) {
			free(f->old[end]);
			f->old[end] = NULL;
		}
		left += rises->count + !!f->old[end];
	}
	for (struct spans *s = f->spans; s < f->spans + N_CONDITIONS; s++) {
		DROP_FIRST(s, s->count - spans_after(s, before).count);
		left += s->count;
	}
	while (old < f->signals.count && f->signals.list[old].at.time < before)
		old++;
	DROP_FIRST(&f->signals, old);
	return left || f->signals.count || f->first_news >= before;
}

static void facts_free(struct facts *f)
{
	for (int end = 0; end < 2; end++) {
		free(f->rises[end].list);
		free(f->old[end]);
	}
	for (int c = 0; c < N_CONDITIONS; c++)
		free(f->spans[c].list);
	free(f->signals.list);
	free(f);
}

void timeline_forget(struct timeline *t, int64_t before)
{
	struct hash_table kept = { PLACE_KEY_SIZE };
	size_t old = 0;

	for_each_in_table(struct facts, f, &t->facts) {
		if (forget_facts(t, f, before))
			must(hash_add(&kept, f) ? f : NULL);
		else
			facts_free(f);
	}
	hash_free(&t->facts);
	t->facts = kept;
	while (old + 1 < t->sweeps.count &&
	       t->sweeps.list[old].end.time < before)
		old++;
	DROP_FIRST(&t->sweeps, old);
}

void timeline_free(struct timeline *t)
{
	for_each_in_table(struct facts, f, &t->facts)
		facts_free(f);
	hash_free(&t->facts);
	for_each_in(run, &t->runs)
		free(run->socket);
	free(t->runs.list);
	free(t->sweeps.list);
	free(t->changed.list);
	timeline_init(t);
}
