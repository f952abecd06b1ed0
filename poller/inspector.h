/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Reads the registers of NVIDIA's devices between two passes: each port once an
 * interval, one port of a device at a time, and first those that have news.
 * A port that was over a limit, or has dropped, is read after every pass until
 * it has had a clean reading.
 */
#ifndef IBWATCH_INSPECTOR_H
#define IBWATCH_INSPECTOR_H

#include "map.h"

#define VISIT_LIMIT 64 /* under way at once */
#define CONCERN_LIMIT 256 /* ports that are read again after each pass */

extern const char *const outcome_facts[N_OUTCOMES];

/* Start it with the members down to `context`. */
struct inspector {
	struct map *map;
	struct wire *wire;
	/* It returns what is known of the port with that reading, or NULL. */
	const struct phy *(*take)(void *context,
				  const struct phy_reading *reading);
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
		bool falls_back; /* to the chip's number, for this page */
		int64_t start;
		struct phy_reading reading;
	} visits[VISIT_LIMIT];
};

/* After each pass. No visit may be under way during one, as the map changes. */
void inspector_plan(struct inspector *in, int64_t interval);
/* After that: has all ports read as soon as their devices allow. */
void inspector_hurry(struct inspector *in);
/* Whether any port that is to be read first has not been, and can be. */
bool inspector_is_behind(const struct inspector *in);
/* Starts the visits that are due. Returns when the next one is, monotonic. */
int64_t inspector_go_on(struct inspector *in);
/* Brings `ports` up to date, which inspector_go_on() does only now and then. */
void inspector_take_census(struct inspector *in);
/* Starts a visit, which goes on in wire_work(). */
void inspector_visit(struct inspector *in, struct map_port *port);

#endif
