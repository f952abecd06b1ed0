/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The errors and link events of a window: the database's, then the backlog's. */
#ifndef IBWATCH_RECALL_H
#define IBWATCH_RECALL_H

#include "view.h"

struct recall {
	/* The question. */
	const char *db; /* or NULL */
	struct source *source; /* or NULL */
	const struct view *view; /* or NULL; a hint that others may be left out */
	int64_t since;
	record_fn *take;
	void *context;

	/* How whole the answer is. */
	int64_t begin; /* `since`, or later if nothing older is known */
	size_t gaps;
	int64_t gap_from, gap_to; /* of the latest */
	int64_t stored_until;
	struct fault fault;
};

/* Passes on each event once, oldest first. A source needs its view. */
bool recall_events(struct recall *recall);

/* Adds a sentence to a JSON list for each way in which the answer falls short. */
void recall_caveats(const struct recall *recall, json_t *caveats);

/* Reads what the user gave for --since. */
bool window_parse(const char *text, int64_t now, int64_t *since,
		  struct fault *fault);

#endif
