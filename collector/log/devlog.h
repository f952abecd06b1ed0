/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Syslog without syslog(3), which blocks on a stalled daemon while it holds a
 * lock that the host's own calls need.
 */
#ifndef IBWATCH_DEVLOG_H
#define IBWATCH_DEVLOG_H

#include <poll.h>

#include "ring.h"

#define DEVLOG_QUEUE (1 << 20)

struct devlog {
	int fd;
	int64_t retry_time;
	struct ring queue;
	struct ring_cursor next;
	struct buf datagram;
	uint64_t dropped; /* lines that the queue had no room for */
};

bool devlog_init(struct devlog *log);
/* Gives a daemon that is reading a moment to take what is queued. */
void devlog_free(struct devlog *log);

void devlog_add(struct devlog *log, int priority, const char *line);
/* Sends what the daemon takes without waiting. */
void devlog_send(struct devlog *log);
/* What to poll for before sending again; fd is -1 if nothing. */
struct pollfd devlog_pollfd(const struct devlog *log);
uint64_t devlog_waiting(const struct devlog *log);

#endif
