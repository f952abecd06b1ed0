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
static struct verdict slower_than(struct rate rate, struct rate goal,
				  enum reason reason)
{
	if (rate_bps(rate) >= rate_bps(goal))
		return (struct verdict){ SOUND };
	return short_of(rate, goal, reason);
}

struct verdict link_check(const struct port *port, const struct rate *expected,
			  struct rate best, bool check_supported)
{
	struct rate rate = link_rate(port);
	struct verdict verdict;

	if (!rate.width || !rate.speed)
		return port->verdict;
	if (expected)
		return slower_than(rate, *expected, EXPECTED);
	verdict = short_of(rate, enabled_rate(port), TRAINING);
	if (!verdict.reason)
		verdict = slower_than(rate, best, HISTORY);
	if (!verdict.reason && check_supported)
		verdict = short_of(rate, port_supported_rate(port), SETTINGS);
	return verdict;
}
