// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "backlog.h"

#include <stdio.h>
#include <sys/random.h>

#include "text.h"

#define KEPT_FOR_REPLAY (4 << 20)
/* Each ring may grow by this for each port; an event is 300 to 700 bytes. */
#define BYTES_PER_PORT 1024
#define RING_LIMIT (1 << 30)
/* Room for three escaped names, so that no event waits on an allocation. */
#define RECORD_SIZE (8 * NAME_LIMIT)

_Static_assert(N_SUBSCRIBABLE <= RING_TYPES, "a ring counts each type");

bool backlog_init(struct backlog *b)
{
	uint32_t run;

	if (getrandom(&run, sizeof(run), GRND_NONBLOCK) < 0)
		run = (uint32_t)clock_ns(CLOCK_REALTIME);
	snprintf(b->run, sizeof(b->run), "%08x", run);
	return ring_init(&b->numbered, RING_LIMIT) &&
	       ring_init(&b->traffic, RING_LIMIT) &&
	       buf_reserve(&b->record, RECORD_SIZE);
}

void backlog_free(struct backlog *b)
{
	ring_free(&b->numbered);
	ring_free(&b->traffic);
	buf_free(&b->record);
}

static void advance_replay_start(struct backlog *b, bool sweep_ended)
{
	uint64_t end = b->numbered.end.offset, kept;

	if (end - b->sweep_start > b->noisiest_size ||
	    b->noisiest_start < b->replay_start) {
		b->noisiest_start = b->sweep_start;
		b->noisiest_size = end - b->sweep_start;
	}
	kept = KEPT_FOR_REPLAY + b->noisiest_size;
	if (end - b->replay_start > kept)
		b->replay_start = end - kept;
	if (sweep_ended)
		b->sweep_start = end;
}

void backlog_add(struct backlog *b, const struct event *event, size_t ports)
{
	bool is_traffic = event->type == EVENT_TRAFFIC;
	struct ring *ring = is_traffic ? &b->traffic : &b->numbered;
	size_t limit = KEPT_FOR_REPLAY + ports * BYTES_PER_PORT;
	struct event e = *event;

	if (e.type == EVENT_ERRORS) {
		if (!counters_nonzero(e.amount, ERROR_COUNTERS))
			return;
		for_each_counter(c, TRAFFIC_COUNTERS)
			e.amount[c] = 0;
		e.at_least &= ERROR_COUNTERS;
	}
	if (e.at_least)
		e.flags |= BIT(FLAG_SATURATED);
	e.seq = is_traffic ? 0 : ++b->seq;
	e.time = unix_ms();
	buf_clear(&b->record);
	event_write(&b->record, &e);
	ring->limit = limit < RING_LIMIT ? limit : RING_LIMIT;
	ring_push(ring, e.type, b->seq, &b->record);
	if (!is_traffic)
		advance_replay_start(b, e.type == EVENT_SWEEP);
}

void backlog_trim(struct backlog *b, struct backlog_offsets needed)
{
	ring_discard(&b->numbered, needed.numbered < b->replay_start ?
					   needed.numbered :
					   b->replay_start);
	ring_discard(&b->traffic, needed.traffic);
}

void subscription_init(struct subscription *s, const struct backlog *backlog)
{
	*s = (struct subscription){ backlog, NUMBERED_EVENTS,
				    backlog->numbered.end,
				    backlog->traffic.end };
}

static uint64_t seq_before(const struct ring_cursor *cursor)
{
	return ring_count(cursor, NUMBERED_EVENTS);
}

void subscription_rewind(struct subscription *s, uint64_t seq, const char *run)
{
	const struct ring *ring = &s->backlog->numbered;
	unsigned int types = s->types & NUMBERED_EVENTS;
	uint64_t forgotten = ring_count(&ring->oldest, types);
	struct ring_entry entry;

	/* Earlier losses no longer count: the replay has them, or its own gap. */
	s->numbered = ring->oldest;
	s->lost = 0;
	if (seq > s->backlog->seq ||
	    (run && strcmp(run, s->backlog->run) != 0)) {
		s->lost = UNKNOWN_LOSS;
		return;
	}
	/* Discarded events are only counted by type, so the loss may be unknown. */
	if (seq < seq_before(&ring->oldest) && forgotten)
		s->lost = seq && types != NUMBERED_EVENTS ? UNKNOWN_LOSS :
							    forgotten - seq;
	while (ring_peek(ring, &s->numbered, &entry) && entry.stamp <= seq)
		ring_pass(ring, &s->numbered, &entry, NULL);
}

uint64_t subscription_catch_up(struct subscription *s)
{
	const struct backlog *b = s->backlog;
	uint64_t lost;

	if (!(s->types & BIT(EVENT_TRAFFIC)))
		s->traffic = b->traffic.end;
	lost = ring_catch_up(&b->numbered, &s->numbered, s->types) +
	       ring_catch_up(&b->traffic, &s->traffic, s->types);
	if (s->lost != UNKNOWN_LOSS)
		s->lost += lost;
	return lost;
}

static uint64_t unsent(const struct ring *ring,
		       const struct ring_cursor *cursor)
{
	return ring->end.offset - cursor->offset;
}

bool subscription_has_news(const struct subscription *s)
{
	return s->lost || unsent(&s->backlog->numbered, &s->numbered) ||
	       unsent(&s->backlog->traffic, &s->traffic);
}

bool subscription_has_passed(const struct subscription *s, uint64_t seq)
{
	return !s->lost && seq_before(&s->numbered) >= seq;
}

void subscription_reserve(const struct subscription *s,
			  struct backlog_offsets *needed)
{
	if (s->numbered.offset < needed->numbered)
		needed->numbered = s->numbered.offset;
	if ((s->types & BIT(EVENT_TRAFFIC)) &&
	    s->traffic.offset < needed->traffic)
		needed->traffic = s->traffic.offset;
}

void subscription_write(struct subscription *s, struct buf *out, size_t enough)
{
	subscription_catch_up(s);
	if (s->lost && out->len < enough) {
		event_write(out, &(struct event){ EVENT_GAP, .time = unix_ms(),
						  .lost = s->lost });
		s->lost = 0;
	}
	while (out->len < enough) {
		const struct ring *ring = &s->backlog->traffic;
		struct ring_cursor *cursor = &s->traffic;
		struct ring_entry entry;

		if (!ring_peek(ring, cursor, &entry) ||
		    entry.stamp > seq_before(&s->numbered)) {
			ring = &s->backlog->numbered;
			cursor = &s->numbered;
			if (!ring_peek(ring, cursor, &entry))
				return;
		}
		ring_pass(ring, cursor, &entry,
			  s->types & BIT(entry.type) ? out : NULL);
	}
}
