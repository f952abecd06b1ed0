/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The events of a database and then of one or more collectors, as one stream.
 * Each event comes once, with its run, from the collector that tells it first.
 * A `gap` comes wherever some may be missing.
 */
#ifndef IBWATCH_FEED_H
#define IBWATCH_FEED_H

#include "overlap.h"
#include "totals.h"

struct source {
	const char *socket; /* by which the history knows it */
	struct progress progress;
	struct totals totals;
	bool is_attached; /* its backlog has been fetched */
	bool in_gap; /* which the next event ends */
	uint64_t lost;
	struct buf
		backlog; /* lines that wait for their turn, each with a terminator */
	size_t taken;
	/* A connection of its own, so that no event gets between a reply's records. */
	struct client follower;
};

struct time_gap {
	int64_t from, to;
};

struct time_gaps {
	struct time_gap *list;
	size_t count;
};

struct feed {
	struct client *clients; /* each with its path, and opened by the caller */
	size_t count;
	bool follows; /* it goes on after the backlogs */
	event_fn *take;
	void *context;

	/* How whole it is. */
	int64_t begin, end; /* of what is known at all, or 0 */
	struct time_gaps gaps;
	bool damaged; /* part of the database could not be read */

	struct source sources[SOURCE_LIMIT];
	struct stored_runs runs;
	struct overlap overlap;
	struct json_reader json;
};

void feed_init(struct feed *feed, struct client *clients, size_t n,
	       event_fn *take, void *context);
void feed_free(struct feed *feed);

/*
 * Reading the database, in a transaction: first where it ends, then its events.
 * `dump` is the status of a dump that is going to follow, or NULL.
 */
void feed_load(struct feed *feed, struct database *db,
	       const struct status *dump);
void feed_read_stored(struct feed *feed, struct database *db,
		      struct event_filter filter, const struct status *dump);

/*
 * Passes on all that each collector with a snapshot has told by now. One that
 * fails is closed, and loses its snapshot.
 */
void feed_catch_up(struct feed *feed, struct snapshot *parts);
/* After that, passes on what the snapshots' totals show to be missing. */
void feed_make_good(struct feed *feed, const struct snapshot *parts,
		    const struct timeline *timeline,
		    const struct inventory *inventory);

/* For a feed that follows: waits for an event, and passes one on if there is any. */
bool feed_wait(struct feed *feed, int timeout_ms);
bool feed_step(struct feed *feed);
/* Closes both of a collector's connections. */
void feed_detach(struct feed *feed, size_t source);

/* Adds a sentence for the gaps in a window of it, and for damage. */
void feed_caveats(const struct feed *feed, int64_t since, int64_t until,
		  struct texts *caveats);

#endif
