/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Follows the subnet managers from one of the host's lists to the next. */
#ifndef IBWATCH_COLLECTOR_MANAGER_WATCH_H
#define IBWATCH_COLLECTOR_MANAGER_WATCH_H

#include "fabric.h"
#include "managers.h"

/* Heavy sweeps are counted over ten minutes, in steps of ten seconds. */
#define HEAVY_SWEEP_STEP (10 * SECOND)
#define HEAVY_SWEEP_STEPS 60

/* A zeroed one knows nothing. Each `now` is monotonic. */
struct manager_watch {
	struct managers report;
	/* For each manager in the report's list. */
	struct manager_past {
		bool has_served; /* as a standby or the master */
		int64_t last_seen;
	} past[MANAGER_LIMIT];
	uint64_t master; /* the latest one, even if it is gone */
	/* The host's count at the start of each step, in a circle. */
	uint64_t heavy_sweeps_then[HEAVY_SWEEP_STEPS];
	int64_t step;
};

/* These two are as in collector.h. */
void manager_watch_take(struct manager_watch *w, const struct manager *seen,
			size_t count, int64_t now);
void manager_watch_take_duplicates(struct manager_watch *w,
				   const struct duplicate *seen, size_t count);
/* Takes the host's count of heavy sweeps so far, at least once a step. */
void manager_watch_count_sweeps(struct manager_watch *w, uint64_t so_far,
				int64_t now);

/* What `status` is to say, with the names that the nodes have now. */
const struct managers *manager_watch_report(struct manager_watch *w,
					    const struct fabric *fabric);

#endif
