/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The one way in to a judgement, for the command and the daemon alike: load what
 * the database has, and then look at the collectors, once or again and again.
 */
#ifndef IBWATCH_INTAKE_H
#define IBWATCH_INTAKE_H

#include "tools/model/digest.h"
#include "feed.h"
#include "tools/model/marks.h"
#include "tools/plan/plans.h"
#include "tools/model/routing.h"

#define USUAL_WINDOW_MS DAY_MS

struct intake {
	struct timeline timeline;
	struct inventory inventory;
	struct digest digest;
	struct marks marks;
	struct plans *plans; /* or NULL */
	struct memory memory;
	bool has_database;
	struct texts troubles; /* the daemon's, which every answer tells of */
	/*
	 * Why some of the database could not be read, or "". While that is so, nothing
	 * is called fine, no host is drained, and nothing is learnt or stored.
	 */
	struct fault history_fault;
	bool has_inventory; /* intake_load() has read all that it wanted */

	struct database db; /* while it is open */
	struct feed feed;
	bool is_from_the_past; /* a dump, which the database has overtaken */
	struct shared_routing *routing; /* as last fetched, or NULL */
	struct buf routing_key; /* changes when any collector's tables do */
	/* Gets each new event after the timeline has, unless it is NULL. */
	event_fn *tap;
	void *tap_context;
	bool is_diverted;
};

/* Reads --since and --until. Without them, it is `usual` ms, or all, up to now. */
bool window_parse(struct window *window, const char *since, const char *until,
		  int64_t now, int64_t usual, struct fault *fault);

/* The clients stay the caller's. */
void intake_init(struct intake *in, struct client *clients, size_t n);
void intake_free(struct intake *in);
/* For a listing: all events, stored or new, go to `take` in place of the timeline. */
void intake_divert(struct intake *in, event_fn *take, void *context);

/*
 * The one way to read the past. Open the database, load what is needed, and close it.
 * A failure is kept in `history_fault`, and whatever can be read still is. `dump` is
 * the status of a dump that is going to be looked at, or NULL.
 */
bool intake_open(struct intake *in, const char *path);
/* All that is not about a window of time. */
void intake_load(struct intake *in, const struct status *dump);
/* The incidents that a judgement of this window needs. */
void intake_load_memory(struct intake *in, struct window window,
			const struct status *dump);
/* The timeline, anew. */
void intake_load_window(struct intake *in, struct event_filter filter,
			const struct status *dump);
/* Sums up the stored series anew. The window must have an end. */
void intake_load_digest(struct intake *in, struct window window,
			double stall_limit);
void intake_close(struct intake *in);

/* Forgets the time before this. */
void intake_forget(struct intake *in, int64_t before);

/* For a timeline without a judgement: adds the collectors' events, and says if any answered. */
bool intake_read_backlogs(struct intake *in);

/*
 * Takes in the collectors' news, and gives the whole fabric: what they show, and
 * what only the inventory knows. Returns false, and says why, if none of them
 * shows the present cabling; the snapshot then has the inventory alone.
 */
bool intake_look(struct intake *in, struct snapshot *snapshot,
		 const struct query *query, struct fault *why);

/* The present routes. They take time to fetch, so ask only if they are needed. */
struct shared_routing *intake_routing(struct intake *in,
				      const struct snapshot *snapshot);

#endif
