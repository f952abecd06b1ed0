/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads the registers of NVIDIA's devices between two passes: each port once an
 * interval, one port of a device at a time, and first those that have news.
 */
#ifndef IBWATCH_INSPECTOR_H
#define IBWATCH_INSPECTOR_H

#include "map.h"

#define VISIT_LIMIT 64 /* under way at once */

extern const char *const outcome_facts[N_OUTCOMES];

/* Start it with the members down to `context`. */
struct inspector {
	struct map *map;
	struct wire *wire;
	void (*take)(void *context, const struct phy_reading *reading);
	/* Unless NULL, this sees each query, and its reply or NULL. */
	void (*trace)(void *context, enum page page, const struct query *query,
		      const uint8_t *reply);
	void *context;

	int64_t interval; /* in ns */
	bool paused; /* visits end at their next reply */
	size_t next_node, visiting;
	int64_t counted; /* when `ports` was; monotonic */
	uint64_t ports[N_OUTCOMES]; /* that are cabled and up */
	struct visit {
		struct inspector *inspector;
		struct map_port *port; /* NULL while it is free */
		struct agent_address address;
		enum page page;
		int64_t start;
		struct phy_reading reading;
	} visits[VISIT_LIMIT];
};

/* After each pass. No visit may be under way during one, as the map changes. */
void inspector_plan(struct inspector *in, int64_t interval);
/* Starts the visits that are due. Returns when the next one is, monotonic. */
int64_t inspector_go_on(struct inspector *in);
/* Starts a visit, which goes on in wire_work(). */
void inspector_visit(struct inspector *in, struct map_port *port);

#endif
