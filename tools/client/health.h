/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a collector's status means: where monitoring is blind, and the remedy. */
#ifndef IBWATCH_HEALTH_H
#define IBWATCH_HEALTH_H

#include "status.h"

struct blind_spot {
	const char *cause, *action;
	bool is_total; /* no answer about counters can be trusted */
	struct fault summary;
};

struct blind_spots {
	struct blind_spot *list;
	size_t count;
};

/* Worst first. The caller frees the list. */
struct blind_spots blind_spots(const struct status *status);

/* "the poller" or "the subnet manager". */
const char *collector_role(const struct status *status);

/* The longest time from one sweep's end to the next that is no cause for worry. */
int64_t longest_pause(const struct status *status);
/* Whether sweeps have stopped. With no status they have. */
bool is_stale(const struct status *status);

/* Whether the counters, or the cabling, are current; if not, why. */
bool counters_are_current(const struct status *status, struct fault *why);
bool topology_is_current(const struct status *status, struct fault *why);

#endif
