/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The limits of [diagnose]. The collector only reads and publishes them, so that
 * every tool, and a dump, judges by the same ones.
 */
#ifndef IBWATCH_TOLERANCE_H
#define IBWATCH_TOLERANCE_H

#include "fabric.h"

enum tolerance {
	BIT_ERROR_RATE,
	ERROR_BURST,
	RECOVERIES,
	FLAPS,
	DROPS,
	STALL_PERCENT,
	DISCARDS,
	PARTITION_ERRORS,
	ROUTING_ERRORS,
	N_TOLERANCES
};

#define TOLERANCE_OFF 1e30 /* nothing reaches it */

struct tolerance_type {
	const char *name;
	double standard;
};

extern const struct tolerance_type tolerances[N_TOLERANCES];

/* In an array of limits, only the bit error rate is 0 if it has not been set. */
static inline double tolerance_of(const double limit[N_TOLERANCES],
				  enum tolerance which)
{
	return limit[which] > 0 ? limit[which] : tolerances[which].standard;
}

/* The most hosts that are up and told to drain. The larger of the two holds. */
struct drain_limit {
	double hosts, percent;
};

#define USUAL_DRAIN_LIMIT ((struct drain_limit){ .hosts = 10, .percent = 25 })

static inline size_t hosts_to_drain(struct drain_limit limit, size_t all)
{
	double share = limit.percent * (double)all / 100;

	return (size_t)(share > limit.hosts ? share : limit.hosts);
}

/* The symbol and receive errors that one end of a link may count in an hour. */
double bit_errors_allowed(const double limit[N_TOLERANCES], struct rate rate);
/* The same for symbol errors alone. `phy` is that end's, or NULL. */
double symbol_errors_allowed(const double limit[N_TOLERANCES], struct rate rate,
			     const struct phy *phy);

#endif
