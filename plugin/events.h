/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events, written once as JSON and kept for every client to read. */
#ifndef IBWATCH_EVENTS_H
#define IBWATCH_EVENTS_H

#include "change.h"
#include "ring.h"

#define BACKLOG_SIZE (4 << 20)
#define TRAFFIC_SIZE (2 << 20)

enum event_type { ERRORS, BASELINE, LINK, SWEEP, TRAFFIC, N_EVENT_TYPES };

#define KEPT_EVENTS (BIT(TRAFFIC) - 1)

extern const char *const event_names[N_EVENT_TYPES];

/* An entry's stamp is its seq; for traffic, the seq of the event before it. */
struct events {
	char run[9];
	uint64_t seq;
	bool traffic_wanted;
	struct ring backlog, traffic;
	struct buf record;
};

bool events_init(struct events *events);
void events_free(struct events *events);

/* type is ERRORS or TRAFFIC. */
void publish_increment(struct events *events, enum event_type type,
		       const struct increment *increment);
void publish_baseline(struct events *events, const struct port *port);
void publish_link(struct events *events, const struct link_change *change);
void publish_sweep(struct events *events, uint32_t number, size_t ports,
		   size_t missing, int64_t duration);

#endif
