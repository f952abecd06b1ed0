/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* How far the collectors' events have been taken in, so that a restart can go on. */
#ifndef IBWATCH_PROGRESS_H
#define IBWATCH_PROGRESS_H

#include "place.h"

/* How far a collector's events have been passed on. */
struct progress {
	struct position last;
	int64_t end; /* the time of that event, or 0 */
};

struct stored_run {
	struct progress progress;
	char *socket;
};

/* Oldest first. */
struct stored_runs {
	struct stored_run *list;
	size_t count;
};

/* Times are Unix time in ms, and 0 while there is none. */
struct extent {
	struct position last;
	int64_t begin, end; /* of the events */
	int64_t steady; /* see struct steady_clock */
	int64_t looked,
		judged; /* the times of the inventory and the findings */
};

#define N_TOTALS (VL15_DROPPED + 1) /* the error counters come first */

/*
 * What one collector's events add up to at a port, and its last raw reading.
 * Only a port that has counted something has these.
 */
struct port_totals {
	struct place port;
	char run[RUN_SIZE]; /* that `told` is of */
	struct {
		uint64_t told[N_TOTALS], raw[N_TOTALS];
	} counts;
	bool has_baseline; /* that of this run has been accounted for */
	bool changed; /* since totals_take_changed() */
};

#endif
