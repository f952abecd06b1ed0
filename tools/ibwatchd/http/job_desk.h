/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Lets the requests for /job that come together share one inquiry. */
#ifndef IBWATCH_JOB_DESK_H
#define IBWATCH_JOB_DESK_H

#include "tools/ibwatchd/daemon.h"
#include "tools/job/job_basis.h"

/* A zeroed one is empty. Only one thread may use it. */
struct job_desk {
	struct client clients[SOURCE_LIMIT];
	struct inquiry inquiry;
	struct job_basis basis;
	/* When the inquiry began: the monotonic time or 0, and the daemon's serials. */
	int64_t began;
	uint64_t judged, recorded;
};

/*
 * A basis for a window, which is no older than the daemon's latest judgement or
 * else than the request, which came at a monotonic time.
 */
struct job_basis *job_desk_find(struct job_desk *desk, struct daemon *daemon,
				const struct published *published,
				const struct window *window, int64_t came);
void job_desk_clear(struct job_desk *desk);

#endif
