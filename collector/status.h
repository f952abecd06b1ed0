/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The reply to `status`: facts only. What they mean is for the tools to say. */
#ifndef IBWATCH_COLLECTOR_STATUS_H
#define IBWATCH_COLLECTOR_STATUS_H

#include "collector.h"
#include "log/logger.h"
#include "serve/server.h"
#include "settings/file.h"
#include "track/tracker.h"

enum {
	DROPPED_READINGS,
	DROPPED_EVENTS,
	DROPPED_CLIENTS,
	DROPPED_LINES,
	HELD_BACK_LINES,
	DROPPED_NODES,
	N_DROPS
};

struct drops {
	uint64_t count[N_DROPS];
};

struct status {
	struct host_state host;
	int64_t start;
	const struct fabric *fabric;
	const struct tracker_status *tracker;
	const struct managers *managers;
	struct server_status server;
	struct logger_status log;
	const struct settings *settings;
	const struct settings_file *file;
	struct drops drops, earlier_drops;
};

void status_write(struct buf *out, const char *id, const struct status *status);

#endif
