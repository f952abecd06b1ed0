/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The stored spans and sweeps of the timeline. Its other facts are events. */
#ifndef IBWATCH_SPAN_TABLE_H
#define IBWATCH_SPAN_TABLE_H

#include "tools/model/timeline.h"

/*
 * Loads what reaches into the time from `since` on, as it was known at `as_of`.
 * The timeline must have the database's runs.
 */
void spans_load(struct timeline *t, struct database *db, int64_t since,
		int64_t as_of);
/* A span with the name of its run, so that it needs no timeline to be stored. */
struct stored_span {
	struct placed_span placed;
	char run[RUN_SIZE];
};

struct stored_span span_to_store(const struct timeline *t,
				 const struct placed_span *span);
void span_store(struct database *db, const struct stored_span *span);
void sweep_store(struct database *db, const struct event *sweep);
/* Gives a history that has only link events its spans. */
void spans_derive(struct database *db);

#endif
