/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Where log lines go, and how many of them. */
#ifndef IBWATCH_LOGGER_H
#define IBWATCH_LOGGER_H

#include <syslog.h>

#include "devlog.h"
#include "settings.h"
#include "sm.h"

struct logger {
	struct osm_opensm *osm;
	const struct settings *settings;
	struct devlog devlog;
	struct buf line;
	int64_t period_start;
	uint64_t lines, held_back; /* in this period, which is one sweep */
	uint64_t held_back_total;
};

bool logger_init(struct logger *log, struct osm_opensm *osm,
		 const struct settings *settings);
void logger_free(struct logger *log);

/* An empty buffer for a line about the fabric, or NULL if it is not wanted. */
struct buf *logger_begin(struct logger *log);
void logger_commit(struct logger *log, int severity);

/* Says how many lines were held back, and lifts the limit. */
void logger_end_period(struct logger *log);

/* A line about the plugin itself, which OpenSM's log gets in any case. */
void logger_complain(struct logger *log, const char *format, ...) PRINTF(2, 3);

#endif
