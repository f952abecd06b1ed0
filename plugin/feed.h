/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One client's place in the stream of events. */
#ifndef IBWATCH_FEED_H
#define IBWATCH_FEED_H

#include "request.h"

struct feed {
	const struct events *events;
	unsigned int types;
	struct ring_cursor backlog, traffic;
	bool gap; /* one is to be told, of `lost` events or an unknown number */
	bool lost_unknown;
	uint64_t lost;
};

/* Starts after the latest event, with every type but traffic. */
void feed_init(struct feed *feed, const struct events *events);
void feed_subscribe(struct feed *feed, const struct request *request);

/* Returns how many events were newly missed. */
uint64_t feed_catch_up(struct feed *feed);
bool feed_has_news(const struct feed *feed);
bool feed_has_passed(const struct feed *feed, uint64_t seq);
/* Appends events, in order, until out holds `enough`. */
void feed_write(struct feed *feed, struct buf *out, size_t enough);

#endif
