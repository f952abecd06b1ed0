/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events of a window of time: the database's, then the backlog's. */
#ifndef IBWATCH_WINDOW_H
#define IBWATCH_WINDOW_H

#include "tools/client/snapshot.h"

typedef void event_fn(const struct event *event, void *context);

struct window {
	/* The question. */
	const char *db; /* or NULL */
	struct client *client; /* or NULL */
	const json_t *status; /* the client's */
	int64_t since;
	event_fn *take;
	void *context;

	/* How whole the answer is. */
	int64_t begin; /* `since`, or later if nothing older is known */
	size_t gaps;
	int64_t gap_from, gap_to; /* of the latest */
	int64_t stored_until;
	struct fault fault;
};

/* Passes on each `errors` and `link` event once. */
bool window_read(struct window *window);
/* Adds a sentence to a JSON list for each way in which the answer falls short. */
void window_caveats(const struct window *window, json_t *caveats);

/* Reads what the user gave for --since. */
bool window_parse(const char *text, int64_t now, int64_t *since,
		  struct fault *fault);

#endif
