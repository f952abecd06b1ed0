/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The ports that have had errors, each with the peer that it had then. */
#ifndef IBWATCH_SUSPECTS_H
#define IBWATCH_SUSPECTS_H

#include "command.h"

struct suspect {
	struct end port, peer; /* with copies of their names */
	bool is_peer; /* of a chosen node, and not chosen itself */
	const char *state; /* NULL if this cable is gone, or nothing is known */
	uint64_t total[N_COUNTERS], baseline[N_COUNTERS];
	int64_t last_error;
	unsigned int flags;
};

/* Those of the chosen nodes, and those at the far ends of their cables. */
struct suspects {
	struct suspect *list;
	size_t count;
	bool damaged; /* some may be missing */
};

/* From the collector's totals and baselines. */
struct suspects suspects_of_run(struct call *call);
/* From the events that --since, --until and --db ask for. */
struct suspects suspects_of_window(struct call *call);
void suspects_free(struct suspects *suspects);

#endif
