/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The stored events: errors in columns, and the rarer kinds as records. */
#ifndef IBWATCH_EVENT_TABLE_H
#define IBWATCH_EVENT_TABLE_H

#include "database.h"

typedef void event_fn(const struct event *event, void *context);

/* Which events are wanted. Gaps always are, up to the present. */
struct event_filter {
	int64_t since, until;
	/* The nodes at either end, or NULL for all. Others may come as well. */
	bool (*wants)(uint64_t guid, void *context);
	bool in_order; /* or else only each port's, and the links', are */
	event_fn *take;
	void *context;
};

/* Reads --since and --until. Without them, it is `usual` ms, or all, up to now. */
bool window_parse(struct event_filter *filter, const char *since,
		  const char *until, int64_t now, int64_t usual,
		  struct fault *fault);

/* Passes over what cannot be read, and returns whether there was any. */
bool events_read(struct database *db, const struct event_filter *filter);
/* Passes on an event without a time for each pair of ends that has any. */
void ends_read(struct database *db, event_fn *take, void *context);

void event_store(struct database *db, const struct event *event);

/*
 * Each of these does one step of at most `limit` rows, and returns whether there
 * may be more to do.
 */
bool events_prune(struct database *db, int64_t before, int64_t limit);
/* Gives the records of schema 1 their columns. *after starts at 0. */
bool events_convert(struct database *db, int64_t *after, int64_t limit);

#endif
