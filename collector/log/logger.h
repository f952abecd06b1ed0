/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The log lines: their wording, where they go, and how many of them. */
#ifndef IBWATCH_LOG_LOGGER_H
#define IBWATCH_LOG_LOGGER_H

#include <poll.h>

#include "collector/settings/settings.h"
#include "event.h"

struct logger_status {
	uint64_t waiting, dropped, held_back; /* lines */
	int64_t period_start; /* monotonic */
};

struct logger;

/* host_log writes a line to the log of the collector's host. */
struct logger *logger_create(const struct settings *settings,
			     void (*host_log)(void *context, const char *line),
			     void *context);
void logger_destroy(struct logger *log);
struct logger_status logger_status(const struct logger *log);

void logger_write_event(struct logger *log, const struct event *event);
void logger_write_nodes_left(struct logger *log, size_t count);
/* A line about ibwatch itself, which the host's log gets in any case. */
void logger_complain(struct logger *log, const char *line);

/* Says how many lines were held back, and lifts the limit. */
void logger_end_period(struct logger *log);
/* Sends what syslog takes now. Returns what to poll for before sending more. */
struct pollfd logger_flush(struct logger *log);

#endif
