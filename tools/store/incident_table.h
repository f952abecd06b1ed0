/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The table `incidents`: each warning or worse, from its opening to its closing. */
#ifndef IBWATCH_INCIDENT_TABLE_H
#define IBWATCH_INCIDENT_TABLE_H

#include "finding_record.h"
#include "store.h"

/* Times are Unix time in ms. The JSON is as ibwatch(1) describes a finding. */
struct incident {
	struct finding_id id;
	int64_t opened, closed; /* `closed` is 0 while it is open */
	int64_t drained_ms; /* for each of its hosts, summed */
	json_t *record; /* at its worst, with the repairs made since it opened */
	json_t *told; /* as it was last notified, or NULL */
};

struct incidents {
	struct incident *list; /* oldest first */
	size_t count;
};

/* Those that were open at any time from `since` on; for ONGOING, those that still are. */
struct incidents incidents_load(struct database *db, int64_t since);
void incident_free(struct incident *incident);
void incident_store(struct database *db, const struct incident *incident);

#endif
