// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "linkcheck.h"

static struct rate enabled_rate(const struct port *port)
{
	const struct port_info *a = &port->info, *b = &port->peer->info;

	return (struct rate){
		best_of(a->widths_enabled & b->widths_enabled),
		best_of(a->speeds_enabled & b->speeds_enabled),
	};
}

/* By data rate, so that 2X HDR is as good as 4X EDR. */
static struct rate_check slower_than(struct rate rate, struct rate goal,
				     enum reason reason)
{
	if (rate_bps(rate) >= rate_bps(goal))
		return (struct rate_check){ SOUND };
	return short_of(rate, goal, reason);
}

struct rate_check link_check(const struct port *port,
			     const struct rate *expected, struct rate best,
			     bool check_supported)
{
	struct rate rate = link_rate(port);
	struct rate_check rate_check;

	if (!rate.width || !rate.speed)
		return port->rate_check;
	if (expected)
		return slower_than(rate, *expected, EXPECTED);
	rate_check = short_of(rate, enabled_rate(port), TRAINING);
	if (!rate_check.reason)
		rate_check = slower_than(rate, best, HISTORY);
	if (!rate_check.reason && check_supported)
		rate_check =
			short_of(rate, port_supported_rate(port), SETTINGS);
	return rate_check;
}
