/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the watcher has taken in and the recorder has yet to store. A batch holds
 * events with the positions and totals after them, and is stored whole or not at all.
 */
#ifndef IBWATCH_JOURNAL_H
#define IBWATCH_JOURNAL_H

#include <pthread.h>
#include <sys/queue.h>

#include "tools/ingest/intake.h"
#include "tools/store/store.h"

#define BATCH_EVENT_LIMIT 10000

struct batch {
	struct {
		struct event *list; /* each owns its texts */
		size_t count;
	} events;
	struct {
		struct stored_span *list;
		size_t count;
	} spans;
	struct batch_source {
		char *socket;
		struct progress progress;
		struct stored_totals totals;
	} sources[SOURCE_LIMIT];
	int64_t begin, end; /* of the feed */
	struct fault unfollowed; /* why no collector is followed, or "" */
	STAILQ_ENTRY(batch) link;
};

struct batches {
	const struct batch **list;
	size_t count;
};

struct journal {
	struct batch *open; /* only the watcher's */

	pthread_mutex_t storing; /* held while batches are lent */
	pthread_mutex_t lock; /* for all below */
	pthread_cond_t has_batch;
	STAILQ_HEAD(, batch) queue;
	size_t weight; /* of the queue, in events */
	bool is_broken; /* something is missing after the queue, so nothing is added */
};

void journal_init(struct journal *j);
void journal_free(struct journal *j);

/* For the watcher. Adding returns whether the batch is full, and is to be closed. */
bool journal_add(struct journal *j, const struct event *event);
void journal_close_batch(struct journal *j, struct intake *in);
/* Whether the watcher must go back to where the database ends, and go on from there. */
bool journal_needs_restart(struct journal *j);
/* Drops all that waits. When it returns, the database's end no longer moves. */
void journal_restart(struct journal *j);

/* For the recorder: as many of the oldest batches as one commit should take, or none. */
struct batches journal_lend(struct journal *j, int wait_ms);
void journal_take_back(struct journal *j, struct batches lent,
		       bool were_stored);
/* Drops all that waits, as it does not follow on from a new database. */
void journal_break(struct journal *j);
/* How many batches wait. */
size_t journal_length(struct journal *journal);

#endif
