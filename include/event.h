/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the collector has to tell, and its record; see ibwatch-protocol(7). */
#ifndef IBWATCH_EVENT_H
#define IBWATCH_EVENT_H

#include "fabric.h"
#include "json_reader.h"

enum event_type {
	EVENT_ERRORS,
	EVENT_BASELINE,
	EVENT_LINK,
	EVENT_SWEEP,
	EVENT_PHY,
	EVENT_TRAFFIC,
	EVENT_GAP,
	EVENT_OTHER, /* no event, or one of a later release */
};

/* Sets of types: those that have a seq, and those that one can subscribe to. */
#define NUMBERED_EVENTS (BIT(EVENT_TRAFFIC) - 1)
#define N_SUBSCRIBABLE EVENT_GAP

enum link_change {
	UNKNOWN_CHANGE,
	CAME_UP,
	WENT_DOWN,
	MOVED,
	DEGRADED,
	RESTORED,
	N_LINK_CHANGES
};

extern const char *const event_names[EVENT_OTHER];
extern const char *const link_change_names[N_LINK_CHANGES];

/* One end of a cable, as it was called at the time. */
struct end {
	uint64_t guid;
	const char *name; /* NULL if there is no such end */
	uint8_t num;
	bool has_namesake; /* as in struct node; no record has it */
};

#define RUN_SIZE 32

/* The last event that a reader has had. */
struct position {
	char run[RUN_SIZE]; /* empty before the first */
	uint64_t seq;
};

#define UNKNOWN_LOSS UINT64_MAX

struct event {
	enum event_type type;
	uint64_t seq;
	int64_t time; /* Unix time in ms */
	const char *run; /* only in a history */
	struct end port, peer;

	/* errors, traffic and baseline */
	int64_t interval_ms;
	uint64_t amount[N_COUNTERS];
	counter_set at_least;
	uint8_t flags;

	/* link */
	uint8_t change;
	struct end was;
	struct rate_check
		rate_check; /* the rate, and for DEGRADED what falls short */

	/* phy, which also has an interval */
	float ber[N_BERS], ber_limit[N_BERS];
	uint8_t down_code;

	/* sweep */
	uint64_t number, ports, ports_missing;
	int64_t duration_ms;
	int64_t start; /* Unix time in ms; 0 in a record that does not tell it */

	/* gap */
	uint64_t lost;
	int64_t from; /* only in a history */
};

typedef void event_fn(const struct event *event, void *context);

static inline struct event blank_event(enum event_type type)
{
	return (struct event){ type, .ber = { NAN, NAN, NAN },
			       .ber_limit = { NAN, NAN, NAN },
			       .lost = UNKNOWN_LOSS };
}

/* The end that a port is, or none for NULL. */
static inline struct end port_end(const struct port *port)
{
	if (!port)
		return (struct end){ 0 };
	return (struct end){ port->node->info.guid, port->node->name, port->num,
			     port->node->has_namesake };
}

/* A sweep's end is noticed late, so its duration dates its start too late. */
static inline int64_t sweep_start(const struct event *sweep)
{
	return sweep->start ? sweep->start : sweep->time - sweep->duration_ms;
}

void put_end(struct buf *b, const char *key, const struct end *end);

void event_write(struct buf *b, const struct event *event);
/*
 * Reads any record. Its names stay in the reader. Returns false if it is not
 * JSON, or is an event without its time or its port.
 */
bool event_read(struct json_reader *r, const char *line, struct event *event);

#endif
