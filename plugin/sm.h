/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * All that the plugin asks of the subnet manager. Only the files in opensm/,
 * which implement this, see OpenSM's structures.
 */
#ifndef IBWATCH_SM_H
#define IBWATCH_SM_H

#include "snapshot.h"

struct osm_opensm;

struct sm_status {
	const char *version, *state;
	uint64_t guid;
	bool master;
	bool perfmgr, ignores_hosts, logs_errors;
	unsigned int sweep_time; /* seconds */
	bool querying; /* the performance manager is sending queries */
	bool awaiting; /* replies are due, or are queued inside OpenSM */
};

/* Reads single words, without a lock. */
struct sm_status sm_status(const struct osm_opensm *osm);

void sm_log(struct osm_opensm *osm, const char *line);

/*
 * Copies the topology between two discoveries. A master announces each new
 * topology, so there it copies only names, unless need_ports. Waits for
 * OpenSM's lock, so the caller must hold none. NULL means try again.
 */
struct snapshot *sm_survey(struct osm_opensm *osm, bool need_ports);

#endif
