/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What one collector's events have added up to at each port, and the port's last
 * raw reading. A snapshot that shows more than that reveals errors whose events
 * were lost in a gap, or that fell while the collector was down.
 */
#ifndef IBWATCH_TOTALS_H
#define IBWATCH_TOTALS_H

#include "tools/store/store.h"
#include "tools/model/inventory.h"
#include "tools/client/snapshot.h"

/* Start it with totals_init(). */
struct totals {
	struct hash_table ports;
	struct status *last; /* of its last snapshot with counters, or NULL */
	int64_t earlier_run_end; /* when the run before this one was last seen */
	int64_t uncounted_until; /* the history has events that `told` lacks */
};

void totals_init(struct totals *t);
void totals_free(struct totals *t);

void totals_add(struct totals *t, const struct event *event);

struct shortfall_search {
	const struct timeline *timeline;
	const struct inventory *inventory;
	event_fn *take; /* gets an `errors` event for each shortfall */
	void *context;
};

/* All events up to the end of the snapshot must have been added. */
void totals_compare(struct totals *t, const struct snapshot *snapshot,
		    const struct shortfall_search *search);

/* The caller frees both pointers. */
struct stored_totals totals_take_changed(struct totals *t);
/* Goes on from those that are stored for a socket. */
void totals_resume(struct totals *t, struct database *db, const char *socket);

#endif
