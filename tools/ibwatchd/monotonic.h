/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Condition variables whose deadlines are times of now_ns(). */
#ifndef IBWATCH_MONOTONIC_H
#define IBWATCH_MONOTONIC_H

#include <pthread.h>

#include "util.h"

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

#endif
