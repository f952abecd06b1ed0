/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds the subnet managers, and asks each for its state and priority. */
#ifndef IBWATCH_MANAGER_SEARCH_H
#define IBWATCH_MANAGER_SEARCH_H

#include "map.h"

/* Start it with the first two members. */
struct manager_search {
	struct map *map;
	struct wire *wire;

	struct manager found[MANAGER_LIMIT];
	size_t count;
	/* A manager that hangs must not make its node look silent. */
	struct target targets[MANAGER_LIMIT];
	size_t n_asked;
	uint32_t activity[MANAGER_LIMIT]; /* each one's ActCount */
	uint32_t pass;

	uint64_t master; /* its port's GUID, or 0 */
	uint64_t last_master; /* the same, but it stays while there is none */
	uint32_t master_activity;
	uint64_t handovers;
	uint64_t terms; /* how often a master has begun, or begun anew */
};

/*
 * Looks at the ports that may run a manager, and at every second one of the others.
 * The search goes on in wire_work().
 */
void manager_search_start(struct manager_search *s, uint32_t pass);
/* When the wire is idle: if no master was among those, looks at the rest. */
void manager_search_widen(struct manager_search *s);
/* When it is idle again. */
void manager_search_finish(struct manager_search *s);
/* Whether no port in sight has the LID at which our own port expects the master. */
bool master_is_out_of_sight(const struct map *map);

#endif
