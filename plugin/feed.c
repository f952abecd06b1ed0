// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "feed.h"

#include "record.h"

void feed_init(struct feed *feed, const struct events *events)
{
	*feed = (struct feed){
		.events = events,
		.types = KEPT_EVENTS,
		.backlog = events->backlog.end,
		.traffic = events->traffic.end,
	};
}

static uint64_t seq_before(const struct ring_cursor *cursor)
{
	return ring_count(cursor, KEPT_EVENTS);
}

static void replay(struct feed *feed, const struct request *request)
{
	const struct ring *ring = &feed->events->backlog;
	uint64_t since = request->since, forgotten = seq_before(&ring->oldest);
	unsigned int types = feed->types & KEPT_EVENTS;
	struct ring_entry entry;

	/* A replay makes up for what was missed, or says so itself. */
	feed->backlog = ring->oldest;
	feed->gap = feed->lost_unknown = false;
	feed->lost = 0;
	if (since > feed->events->seq ||
	    (request->run && strcmp(request->run, feed->events->run) != 0)) {
		feed->gap = feed->lost_unknown = true;
		return;
	}
	if (since < forgotten && ring_count(&ring->oldest, types)) {
		/* Of forgotten events only the sums by type remain. */
		feed->gap = true;
		feed->lost_unknown = since && types != KEPT_EVENTS;
		feed->lost = ring_count(&ring->oldest, types) - since;
	}
	while (ring_peek(ring, &feed->backlog, &entry) && entry.stamp <= since)
		ring_pass(ring, &feed->backlog, &entry, NULL);
}

void feed_subscribe(struct feed *feed, const struct request *request)
{
	feed->types = request->types;
	if (request->replay)
		replay(feed, request);
}

uint64_t feed_catch_up(struct feed *feed)
{
	const struct events *events = feed->events;
	uint64_t lost;

	if (!(feed->types & BIT(TRAFFIC)))
		feed->traffic = events->traffic.end;
	lost = ring_catch_up(&events->backlog, &feed->backlog, feed->types) +
	       ring_catch_up(&events->traffic, &feed->traffic, feed->types);
	feed->lost += lost;
	feed->gap |= lost > 0;
	return lost;
}

bool feed_has_news(const struct feed *feed)
{
	return feed->gap ||
	       feed->backlog.offset != feed->events->backlog.end.offset ||
	       feed->traffic.offset != feed->events->traffic.end.offset;
}

bool feed_has_passed(const struct feed *feed, uint64_t seq)
{
	return !feed->gap && seq_before(&feed->backlog) >= seq;
}

static void write_gap(struct feed *feed, struct buf *out)
{
	record_begin(out, "gap", NULL);
	put_seconds(out, "time", unix_ms());
	if (feed->lost_unknown)
		put_json(out, "lost", "null");
	else
		put_number(out, "lost", feed->lost);
	record_end(out);
	feed->gap = feed->lost_unknown = false;
	feed->lost = 0;
}

void feed_write(struct feed *feed, struct buf *out, size_t enough)
{
	const struct events *events = feed->events;

	feed_catch_up(feed);
	if (feed->gap && out->len < enough)
		write_gap(feed, out);
	while (out->len < enough) {
		const struct ring *ring = &events->traffic;
		struct ring_cursor *cursor = &feed->traffic;
		struct ring_entry entry;

		if (!ring_peek(ring, cursor, &entry) ||
		    entry.stamp > seq_before(&feed->backlog)) {
			ring = &events->backlog;
			cursor = &feed->backlog;
			if (!ring_peek(ring, cursor, &entry))
				return;
		}
		ring_pass(ring, cursor, &entry,
			  feed->types & BIT(entry.type) ? out : NULL);
	}
}
