/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A time to forget things by. It follows the collector's clock, but at between
 * none and twice the true speed, and is never ahead of it. So a clock that
 * jumps costs no more of the oldest past than the time for which it is wrong.
 */
#ifndef IBWATCH_STEADY_CLOCK_H
#define IBWATCH_STEADY_CLOCK_H

#include "util.h"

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
