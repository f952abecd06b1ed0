/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A collector's `status` record; see ibwatch-protocol(7). */
#ifndef IBWATCH_STATUS_H
#define IBWATCH_STATUS_H

#include "managers.h"
#include "tolerance.h"
#include "tools/import/complaints.h"
#include "tools/import/dump.h"
#include "tools/util/lists.h"
#include "event.h"

#define NO_COUNT UINT64_MAX
#define NO_AGE INT64_MIN

enum collector_kind { PLUGIN, POLLER, FOREIGN_FILE };

enum loss {
	LOST_READINGS,
	LOST_EVENTS,
	LOST_CLIENTS,
	LOST_LOG_LINES,
	HELD_BACK_LOG_LINES,
	LOST_NODES,
	N_LOSSES
};

extern const char *const loss_names[N_LOSSES];

/* Times and ages are in ms. A member that the record lacks is 0 or "". */
struct status {
	char *record; /* as it came, for storing and for showing */

	enum collector_kind collector;
	char run[RUN_SIZE];
	uint64_t seq;
	int64_t time, uptime;
	char *host, *kernel, *version;
	uint64_t own_port; /* the GUID through which it sees the fabric */
	uint64_t clients, log_lines_waiting;
	uint64_t lost[N_LOSSES], lost_lately[N_LOSSES];

	bool sweeping_on, skips_hosts;
	uint64_t sweeps;
	int64_t sweep_time, sweep_duration;
	int64_t sweep_age, topology_age; /* NO_AGE before the first */
	uint64_t routes, routings;

	uint64_t nodes, nodes_absent, links_degraded;
	uint64_t ports_up, ports_down, ports_unreachable;
	uint64_t ports_read, ports_missing, ports_silent, ports_never_read;
	uint64_t ports_full;
	struct managers managers;

	/* Only from a foreign file. */
	char *source; /* the tool that wrote it */
	struct texts remarks; /* on what its reader has left out */
	struct complaints complaints;
	struct time_ranges
		unwatched; /* between runs, as the later one cleared the counters */

	/* Only from the plugin. */
	char *opensm_version, *sm_state;
	bool skips_capabilities, opensm_logs_errors;

	/* Only from the poller. */
	char *local_port, *master, *trouble, *key_error;
	bool is_scan, answered_before, limited_member, routes_off, routes_stale;
	int64_t routes_age; /* or NO_AGE */
	uint64_t ports_barred, handovers, silent_peers, queries;
	uint64_t phy_answering; /* NO_COUNT unless it reads registers */
	uint64_t phy_waiting, phy_other_vendor, phy_unsupported, phy_refusing,
		phy_slow;

	/* Its settings. */
	char *settings, *settings_file, *settings_error; /* the first is JSON */
	uint64_t settings_lines_skipped;
	double limit[N_TOLERANCES];
	struct drain_limit drain_limit;
	struct texts expect; /* what each [expect] rule names */
	bool reads_phy;
};

/* Returns NULL unless the line is a `status` record. */
struct status *status_read(const char *line);
/* Both accept NULL. */
struct status *status_copy(const struct status *status);
void status_free(struct status *status);

/* When the collector started, in Unix ms. */
static inline int64_t run_start(const struct status *status)
{
	return status->time - status->uptime;
}

#endif
