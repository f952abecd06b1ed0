/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * All that the worker asks of the subnet manager. Only the files in opensm/,
 * which implement this, see OpenSM's structures.
 */
#ifndef IBWATCH_PLUGIN_SM_H
#define IBWATCH_PLUGIN_SM_H

#include <stdatomic.h>

#include "collector/collector.h"

struct osm_opensm;

/* These three read single words, without a lock. */
struct host_state sm_state(const struct osm_opensm *osm);
/* Whether counter queries are being sent, or replies are due or queued. */
bool sm_is_querying(const struct osm_opensm *osm);
/* A number that changes with its state, or when its master stops answering. */
unsigned int sm_role(const struct osm_opensm *osm);

void sm_log(struct osm_opensm *osm, const char *line);

/* Between OpenSM's threads and ours, so that tables are copied only when they have changed. */
struct routes_memory {
	atomic_bool changed;
	atomic_size_t size; /* of the last topology that had them */
};

/*
 * Copies the topology between two discoveries. A master announces each new
 * topology, so there it copies only names, unless need_ports. Waits for
 * OpenSM's lock, so the caller must hold none. NULL means try again.
 */
struct topology *sm_fetch_topology(struct osm_opensm *osm, bool need_ports,
				   struct routes_memory *routes);

struct manager_memory {
	/* OpenSM's threads raise these. */
	_Atomic uint64_t heavy_sweeps;
	atomic_uint discovery_events; /* the starts and ends that it announced */

	/* The rest belongs to the caller of sm_look_at_managers(). */
	struct managers seen; /* only its list and its duplicates are used */
	unsigned int events_then; /* at the last look */
	uint64_t progress; /* of the discovery at the last look */
	bool repeats; /* the discovery has begun again without ending */
	uint64_t suspects[DUPLICATE_LIMIT]; /* GUIDs that looked duplicated */
	size_t n_suspects;
};

/*
 * Brings memory->seen up to date. Waits for OpenSM's lock, so the caller must
 * hold none. Returns whether things are changing, and need another look soon.
 */
bool sm_look_at_managers(struct osm_opensm *osm, struct manager_memory *memory);

#endif
