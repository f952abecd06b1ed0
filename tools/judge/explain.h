/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Gives each outage its explanation, from the fabric as it was cabled then.
 * Marks have no part in it, so none can take a fact from another link.
 */
#ifndef IBWATCH_EXPLAIN_H
#define IBWATCH_EXPLAIN_H

#include "tools/client/snapshot.h"
#include "outages.h"
#include "tools/model/inventory.h"
#include "tools/model/marks.h"

/* What is being judged, and as of when. */
struct scope {
	const struct timeline *timeline;
	const struct inventory *inventory;
	const struct status *status; /* of the collector, for its settings */
	int64_t since, until; /* `until` is PRESENT for now */
	int64_t begin; /* of the time in that window of which anything is known */
};

/* The timeline must reach so far before a window, to explain the outages in it. */
#define EXPLANATION_MARGIN_MS HOUR_MS

/* A table of `struct outages`, for each link that has any. It has those before the window too. */
struct hash_table explain_outages(const struct scope *scope);
void outage_table_free(struct hash_table *table);

/* as_of.c: the fabric as it was at the time that is judged, which may be the present. */

/*
 * Gives a whole fabric the cabling, the states and the rates of that time, and
 * takes out what had been replaced or retired by then. All nodes are then chosen.
 */
void set_fabric_as_of(struct snapshot *snapshot, const struct scope *scope,
		      const struct marks *marks);

#endif
