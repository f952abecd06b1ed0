/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Keeps the port table, and turns topologies and readings into events. */
#ifndef IBWATCH_TRACK_TRACKER_H
#define IBWATCH_TRACK_TRACKER_H

#include "collector/settings/settings.h"
#include "event.h"
#include "topology.h"

struct tracker_output {
	void *context;
	/*
	 * An event without seq and time. EVENT_ERRORS has the whole bank that
	 * was read, and so may hold traffic counters too.
	 */
	void (*event)(void *context, const struct event *event);
	void (*nodes_left)(void *context, size_t count);
	bool (*wants_traffic)(void *context);
};

/* Times are monotonic, and 0 until there is one. */
struct tracker_status {
	uint32_t sweep; /* the number of the one under way, or else the last */
	bool sweeping;
	struct {
		int64_t end, duration;
		size_t ports, missing;
	} last_sweep;
	int64_t topology_time; /* of the latest one with ports */
	int64_t lock_time; /* of all topologies together */
	int64_t routes_time; /* of the latest topology with them */
	uint64_t routings; /* how often they have changed */
	uint64_t changes; /* rises when more than the traffic in the table changes */
	uint64_t strays; /* readings of ports that the table lacks */
	uint64_t nodes_forgotten;
	bool rule_is_idle[EXPECT_LIMIT]; /* it matches no node */
};

struct tracker;

struct tracker *tracker_create(const struct settings *settings,
			       const struct tracker_output *output);
void tracker_destroy(struct tracker *t);

const struct fabric *tracker_fabric(const struct tracker *t);
const struct tracker_status *tracker_status(const struct tracker *t);

/* Checks the links again, after the settings have changed. */
void tracker_apply_settings(struct tracker *t);

/* These are as in collector.h. */
bool tracker_take_topology(struct tracker *t, const struct topology *topology);
void tracker_begin_sweep(struct tracker *t, int64_t start);
void tracker_take_reading(struct tracker *t, const struct reading *reading);
const struct phy *tracker_take_phy(struct tracker *t,
				   const struct phy_reading *reading);
void tracker_take_device(struct tracker *t, uint64_t guid, const char *firmware,
			 const char *psid, uint32_t uptime_s);
void tracker_end_sweep(struct tracker *t, bool hosts_skipped);
bool tracker_has_read(const struct tracker *t, const struct reading *reading);

#endif
