/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Loading and storing each part of the model. Times are Unix time in ms. After a
 * failure these do nothing, and the database says why.
 */
#ifndef IBWATCH_STORE_H
#define IBWATCH_STORE_H

#include <jansson.h>

#include "database.h"
#include "tools/model/marks.h"
#include "tools/model/progress.h"
#include "tools/model/routing.h"
#include "tools/model/series.h"
#include "tools/plan/plans.h"
#include "tools/model/incident.h"

/* progress_table.c */

struct extent extent_load(struct database *db);
void extent_save(struct database *db, const struct extent *extent);
struct stored_runs runs_load(struct database *db);
void run_store(struct database *db, const char *socket,
	       const struct progress *progress);

/* One collector's totals, and the `status` record of its last snapshot or NULL. */
struct stored_totals {
	struct port_totals *list;
	size_t count;
	char *status;
};

/* The caller frees both pointers. */
struct stored_totals totals_load(struct database *db, const char *socket);
void totals_store(struct database *db, const char *socket,
		  const struct stored_totals *changed);

/* event_table.c: errors are in columns, and the rarer kinds are records. */

/* Which events are wanted. Gaps always are, up to the present. */
struct event_filter {
	struct window window;
	/* The nodes at either end, or NULL for all. Others may come as well. */
	bool (*wants)(uint64_t guid, void *context);
	bool in_order; /* or else only each port's, and the links', are */
	event_fn *take;
	void *context;
};

/* Passes over what cannot be read, and returns whether there was any. */
bool events_read(struct database *db, const struct event_filter *filter);
/* Passes on an event without a time for each pair of ends that has any. */
void ends_read(struct database *db, event_fn *take, void *context);
void event_store(struct database *db, const struct event *event);

/* span_table.c */

/* A span with the name of its run, so that it needs no timeline to be stored. */
struct stored_span {
	struct placed_span placed;
	char run[RUN_SIZE];
};

/*
 * Loads the spans and sweeps that reach into the time from `since` on, as they were
 * known at `as_of`. The timeline must have the database's runs.
 */
void spans_load(struct timeline *t, struct database *db, int64_t since,
		int64_t as_of);
struct stored_span span_to_store(const struct timeline *t,
				 const struct placed_span *span);
void span_store(struct database *db, const struct stored_span *span);
void sweep_store(struct database *db, const struct event *sweep);

/* inventory_table.c */

/* What was known at a time. */
void inventory_load(struct inventory *inv, struct database *db, int64_t as_of);
/* Saves the entries from this change on. */
void inventory_save(const struct inventory *inv, struct database *db,
		    uint64_t first_change);

/* mark_table.c */

/* All that have not been undone. */
void marks_load(struct marks *marks, struct database *db);
int64_t mark_next_id(struct database *db);
void mark_store(struct database *db, const struct mark *mark);
/* Returns whether there was such a mark. */
bool mark_undo(struct database *db, int64_t id, int64_t now);
void mark_end(struct database *db, int64_t row, int64_t id, int64_t now);
/*
 * A copy of the marks is kept beside the database, so that a new one that takes
 * its place starts with them. Call these outside a transaction.
 */
void marks_back_up(struct database *db);
void marks_restore(struct database *db);

/* incident_table.c */

/*
 * Those that were open at any time in a window. `with_earlier` adds all that still
 * bear on a judgement of it; see is_remembered().
 */
struct incidents incidents_load(struct database *db, struct window window,
				bool with_earlier);
/* One that is absorbed is deleted. */
void incident_store(struct database *db, const struct incident *one);
struct repeats repeats_load(struct database *db);
void repeats_save(const struct repeats *repeats, struct database *db);

/* series_table.c */

typedef void step_fn(const struct step *step, void *context);

struct step_filter {
	enum series_kind series;
	int64_t since, until; /* a step is wanted if it reaches into them */
	const size_t *ends; /* the only ones that are needed, or NULL for all */
	size_t n_ends;
	step_fn *take;
	void *context;
	int64_t spacing; /* a step that begins sooner after the last one read is given without data */
};

/* Oldest first. */
void steps_read(struct database *db, const struct step_filter *filter);
/* It takes the place of the one that began at the same time. */
void step_save(struct database *db, const struct step *step);

/* route_table.c: a switch's newest table is whole, and each older one is its difference from the next. */

void routing_save(const struct routing *r, struct database *db, int64_t now);
/* A copy of a collector's tables, with what the database knows. `db` may be NULL. */
struct routing routing_with_stored(const struct routing *r,
				   struct database *db);
/* As it was just before routing_since(). `db` may be NULL. */
struct routing routing_before(const struct routing *r, struct database *db);

/* notes.c: small things that the daemon keeps, by subject. */

/* NULL if there is none. */
json_t *note_load(struct database *db, const char *subject);
/* Frees the JSON. */
void note_save(struct database *db, const char *subject, json_t *json);
/* Sentences on what is amiss in the daemon, for every answer to repeat. */
void troubles_load(struct texts *troubles, struct database *db);
void troubles_save(const struct texts *troubles, struct database *db);
/* The plans that the daemon checks, so that all judge alike. */
struct plans *plans_load(struct database *db);
void plans_save(const struct plans *plans, struct database *db);

#endif
