/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events of a window of time, the database's and then the collector's. */
#ifndef IBWATCH_WINDOW_H
#define IBWATCH_WINDOW_H

#include "feed.h"

#define HOUR_MS 3600000LL
#define DAY_MS (24 * HOUR_MS)

struct window {
	struct event_filter filter;

	struct feed feed;

	/* How whole the answer is, beside the feed's beginning and end. */
	struct gap {
		int64_t from, to;
	} * gaps;
	size_t n_gaps;
	bool damaged; /* part of the database could not be read */
};

/* The filter must be set. Events of the clients then reach it through w->feed. */
void window_init(struct window *w, struct client *clients, size_t n);
/*
 * Passes on the stored events, in a transaction. `status` is that of a dump that
 * is going to follow, or NULL.
 */
void window_read_stored(struct window *w, struct database *db,
			const json_t *status);
/* Passes on the backlogs of the clients that are ready. Fails if one of them does. */
bool window_read_backlogs(struct window *w, struct fault *fault);
void window_free(struct window *w);

/* Adds a sentence to a JSON list for each way in which it falls short. */
void window_caveats(const struct window *w, json_t *caveats);

/* Reads --since and --until. Without them, it is `usual` ms, or all, up to now. */
bool window_parse(struct event_filter *filter, const char *since,
		  const char *until, int64_t now, int64_t usual,
		  struct fault *fault);

#endif
