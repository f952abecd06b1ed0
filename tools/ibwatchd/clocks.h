/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's two kinds of time that never jump. */
#ifndef IBWATCH_CLOCKS_H
#define IBWATCH_CLOCKS_H

#include <pthread.h>

#include "util.h"

/* For a condition variable whose deadlines are times of now_ns(). */
static inline void monotonic_cond_init(pthread_cond_t *cond)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(cond, &monotonic);
}

/* Returns false, without waiting, once the deadline has passed. */
static inline bool wait_until(pthread_cond_t *cond, pthread_mutex_t *lock,
			      int64_t deadline)
{
	const struct timespec until = { deadline / SECOND, deadline % SECOND };

	if (now_ns() >= deadline)
		return false;
	pthread_cond_timedwait(cond, lock, &until);
	return true;
}

/*
 * A time to forget things by. It follows the collector's clock, but at between
 * none and twice the true speed, and is never ahead of it. So a clock that
 * jumps costs no more of the oldest past than the time for which it is wrong.
 */

struct steady_clock {
	int64_t time; /* Unix time in ms, or 0 to take the first that is told */
	int64_t told; /* monotonic, or 0 */
};

static inline int64_t steady_time(struct steady_clock *c, int64_t now)
{
	int64_t tick = now_ns() / MS, step = now - c->time;
	int64_t most = c->told ? 2 * (tick - c->told) : 0;

	c->told = tick;
	if (!c->time)
		c->time = now;
	else if (step > 0)
		c->time += step < most ? step : most;
	return c->time < now ? c->time : now;
}

#endif
