/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events of a window of time, the database's and then the collector's. */
#ifndef IBWATCH_WINDOW_H
#define IBWATCH_WINDOW_H

#include "event_table.h"
#include "tools/client/snapshot.h"

#define HOUR_MS 3600000LL
#define DAY_MS (24 * HOUR_MS)

struct window {
	struct event_filter filter;

	/* How whole the answer is. */
	int64_t begin, end; /* of what is known at all, or 0 */
	struct gap {
		int64_t from, to;
	} * gaps;
	size_t n_gaps;
	bool damaged; /* part of the database could not be read */

	struct position last;
	bool in_gap; /* which the next event ends */
	struct json_reader json;
};

/*
 * Passes on the stored events, in a transaction. `status` is that of a dump that
 * is going to follow, or NULL.
 */
void window_read_stored(struct window *w, struct database *db,
			const json_t *status);
/* Prepares for this collector's events, which must start after w->last. */
void window_resume(struct window *w, const json_t *status);
/* Passes on one of them, unless it has been already. */
void window_take(struct window *w, const struct event *event);
/* The last two together, for the backlog. Fails with client->fault. */
bool window_read_backlog(struct window *w, struct client *client,
			 const json_t *status);
void window_free(struct window *w);

/* Adds a sentence to a JSON list for each way in which it falls short. */
void window_caveats(const struct window *w, json_t *caveats);

/* Reads --since and --until. Without them, it is `usual` ms, or all, up to now. */
bool window_parse(struct event_filter *filter, const char *since,
		  const char *until, int64_t now, int64_t usual,
		  struct fault *fault);

#endif
