// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "events.h"

#include <stdio.h>
#include <sys/random.h>

#include "record.h"
#include "text.h"

/* Room for three escaped names, so that no event waits on an allocation. */
#define RECORD_SIZE (8 * NAME_LIMIT)

_Static_assert(N_EVENT_TYPES <= RING_TYPES, "a ring counts each type");

const char *const event_names[N_EVENT_TYPES] = { "errors", "baseline", "link",
						 "sweep", "traffic" };

bool events_init(struct events *events)
{
	uint32_t run;

	if (getrandom(&run, sizeof(run), GRND_NONBLOCK) < 0)
		run = (uint32_t)clock_ns(CLOCK_REALTIME);
	snprintf(events->run, sizeof(events->run), "%08x", run);
	return ring_init(&events->backlog, BACKLOG_SIZE) &&
	       ring_init(&events->traffic, TRAFFIC_SIZE) &&
	       buf_reserve(&events->record, RECORD_SIZE);
}

void events_free(struct events *events)
{
	ring_free(&events->backlog);
	ring_free(&events->traffic);
	buf_free(&events->record);
}

static struct buf *begin(struct events *events, enum event_type type)
{
	struct buf *b = &events->record;

	buf_clear(b);
	record_begin(b, event_names[type], NULL);
	if (type != TRAFFIC)
		put_number(b, "seq", ++events->seq);
	put_seconds(b, "time", unix_ms());
	return b;
}

static void finish(struct events *events, enum event_type type)
{
	record_end(&events->record);
	ring_push(type == TRAFFIC ? &events->traffic : &events->backlog, type,
		  events->seq, &events->record);
}

static void put_cable(struct buf *b, const struct port *port)
{
	put_port(b, "port", port);
	put_port(b, "peer", port->peer);
}

void publish_increment(struct events *events, enum event_type type,
		       const struct increment *increment)
{
	const struct meter *meter = &increment->port->meter;
	uint32_t rose = increment->counters &
			(type == ERRORS ? ERROR_COUNTERS : TRAFFIC_COUNTERS);
	uint32_t saturated = rose & meter->saturated;
	struct buf *b;

	if (!rose)
		return;
	b = begin(events, type);
	put_seconds(b, "interval", increment->bank->interval_ms);
	put_cable(b, increment->port);
	put_counters(b, "delta", meter->last, rose);
	put_flags(b, "flags",
		  increment->flags | (saturated ? BIT(FLAG_SATURATED) : 0));
	if (saturated)
		put_counter_names(b, "at_least", saturated);
	finish(events, type);
}

void publish_baseline(struct events *events, const struct port *port)
{
	uint64_t value[N_COUNTERS];
	struct buf *b;

	if (!get_baseline(&port->meter, value))
		return;
	b = begin(events, BASELINE);
	put_cable(b, port);
	put_counters(b, "counters", value, ERROR_COUNTERS);
	finish(events, BASELINE);
}

void publish_link(struct events *events, const struct link_change *change)
{
	static const char *const words[] = { "up", "down", "moved", "degraded",
					     "restored" };
	struct buf *b = begin(events, LINK);

	put_word(b, "event", words[change->event]);
	put_cable(b, change->port);
	if (change->event == MOVED)
		put_port(b, "was", change->was);
	if (change->event != WENT_DOWN)
		put_rate(b, change->rate);
	if (change->event == DEGRADED)
		put_verdict(b, &change->port->verdict);
	finish(events, LINK);
}

void publish_sweep(struct events *events, uint32_t number, size_t ports,
		   size_t missing, int64_t duration)
{
	struct buf *b = begin(events, SWEEP);

	put_number(b, "number", number);
	put_number(b, "ports", ports);
	put_number(b, "ports_missing", missing);
	put_seconds(b, "duration", duration / MS);
	finish(events, SWEEP);
}
