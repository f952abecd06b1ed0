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

/* What is being judged, and as of when. */
struct scope {
	const struct timeline *timeline;
	const struct inventory *inventory;
	const struct status *status; /* of the collector, for its settings */
	int64_t since, until; /* `until` is PRESENT for now */
};

/* A table of `struct outages`, for each link that has any. */
struct hash_table explain_outages(const struct scope *scope);
void outage_table_free(struct hash_table *table);

#endif
