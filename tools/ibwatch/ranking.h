/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Links in order of one metric. */
#ifndef IBWATCH_RANKING_H
#define IBWATCH_RANKING_H

#include "command.h"
#include "tools/metrics/analysis.h"

struct ranking {
	struct group group;
	size_t metric;
	bool lowest_first;
	char filter[64]; /* part of either end's name, in any letter case */
	/* Each cable once, from the end whose value ranks higher. */
	struct rank {
		const struct port *port;
		struct result result;
	} * ranks;
	size_t count;
};

/* Fetches call->snapshot afresh and ranks it. Fails with call->client.fault. */
bool ranking_load(struct ranking *ranking, struct call *call);
/* Ranks the same snapshot again, after a change of metric, order or filter. */
void ranking_update(struct ranking *ranking, const struct snapshot *snapshot);

/* The value, with a + if a counter in it was saturated. */
struct phrase result_text(struct result result);

/* Shows the ranking on the terminal until the user quits. */
void ranking_watch(struct ranking *ranking, struct call *call);

#endif
