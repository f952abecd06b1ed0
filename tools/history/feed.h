/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The events of one or more collectors as one stream, which goes on where a
 * database ends. Each event comes once, with its run, and a `gap` comes wherever
 * some may be missing.
 */
#ifndef IBWATCH_FEED_H
#define IBWATCH_FEED_H

#include "event_table.h"
#include "overlap.h"

struct source {
	struct position last;
	int64_t end; /* the time of that event, or 0 */
	bool in_gap; /* which the next event ends */
	uint64_t lost;
	struct buf
		backlog; /* lines that wait for their turn, each with a terminator */
	size_t taken;
};

/* Start it with the first four members. */
struct feed {
	struct client *clients; /* each with its path, and opened by the caller */
	size_t count;
	event_fn *take;
	void *context;

	int64_t begin, end; /* of what is known at all, or 0 */
	struct source sources[SOURCE_LIMIT];
	struct stored_run {
		struct position last;
		int64_t end;
		char *socket;
	} * runs;
	size_t n_runs;
	struct overlap overlap;
	bool may_overlap;
	struct json_reader json;
};

/* Where the database ends. Both work in a transaction. */
void feed_load(struct feed *feed, struct database *db);
void feed_save(const struct feed *feed, struct database *db,
	       struct extent *extent);

/*
 * Fetches the backlog of a client that is ready, and if `follow` asks for what
 * comes after it. If that fails, the client is closed.
 */
bool feed_attach(struct feed *feed, size_t client, bool follow);
/* Passes on the oldest event of the backlogs. Returns false if there is none. */
bool feed_replay(struct feed *feed);
/* Waits for an event of any client that follows. */
bool feed_wait(struct feed *feed, int timeout_ms);
/* Passes one on, or closes a client that has failed. False if nothing has come. */
bool feed_step(struct feed *feed);
void feed_free(struct feed *feed);

#endif
