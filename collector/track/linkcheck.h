/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Is a link as wide and as fast as it should be? */
#ifndef IBWATCH_TRACK_LINKCHECK_H
#define IBWATCH_TRACK_LINKCHECK_H

#include "fabric.h"

/*
 * Judges a link that is up: by the rate of its [expect] rule if it has one, or
 * else by what its ends have enabled, the best rate that it has reached and,
 * if wanted, what its ends support.
 */
struct rate_check link_check(const struct port *port,
			     const struct rate *expected, struct rate best,
			     bool check_supported);

#endif
