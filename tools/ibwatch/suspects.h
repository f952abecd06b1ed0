/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The ports that have had errors, each with the peer that it had then. */
#ifndef IBWATCH_SUSPECTS_H
#define IBWATCH_SUSPECTS_H

#include "command.h"

struct suspect {
	json_t *port, *peer;
	const char *state; /* NULL if this cable is gone, or nothing is known */
	uint64_t total[N_COUNTERS], baseline[N_COUNTERS];
	int64_t last_error;
	unsigned int flags;
};

struct suspects {
	struct suspect *list;
	size_t count;
};

/* From the plugin's totals, since OpenSM started. */
struct suspects suspects_of_run(struct call *call, bool baselines);
/* From the events that --since and --db ask for. Says what these lack. */
struct suspects suspects_of_window(struct call *call);
void suspects_free(struct suspects *suspects);

#endif
