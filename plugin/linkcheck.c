// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "linkcheck.h"

struct rate link_rate(const struct port *port)
{
	struct rate a = port_rate(port), b = port_rate(port->peer);

	/* FDR10 looks like QDR on a device that OpenSM does not ask about it. */
	if (a.speed == SPEED_FDR10 && b.speed == SPEED_QDR)
		b.speed = SPEED_FDR10;
	if (b.speed == SPEED_FDR10 && a.speed == SPEED_QDR)
		a.speed = SPEED_FDR10;
	return rate_equal(a, b) ? a : (struct rate){ 0 };
}

static struct rate enabled_rate(const struct port *port)
{
	const struct port_info *a = &port->info, *b = &port->peer->info;

	return (struct rate){
		best_of(a->widths_enabled & b->widths_enabled),
		best_of(a->speeds_enabled & b->speeds_enabled),
	};
}

static struct verdict short_of(struct rate rate, struct rate goal,
			       enum reason reason)
{
	struct rate could_be = {
		goal.width > rate.width ? goal.width : 0,
		goal.speed > rate.speed ? goal.speed : 0,
	};

	if (!could_be.width && !could_be.speed)
		return (struct verdict){ SOUND };
	return (struct verdict){ (uint8_t)reason, rate, could_be };
}

/* By data rate, so that 2X HDR is as good as 4X EDR. */
static struct verdict slower_than(struct rate rate, struct rate goal,
				  enum reason reason)
{
	if (rate_bps(rate) >= rate_bps(goal))
		return (struct verdict){ SOUND };
	return short_of(rate, goal, reason);
}

struct verdict link_check(const struct port *port,
			  const struct settings *settings)
{
	uint16_t here = port->node->rule, there = port->peer->node->rule;
	uint16_t rule = here < there ? here : there;
	struct rate rate = link_rate(port);
	struct verdict verdict;

	if (!rate.width || !rate.speed)
		return port->verdict;
	if (rule < settings->n_expect)
		return slower_than(rate, settings->expect[rule].rate, EXPECTED);
	verdict = short_of(rate, enabled_rate(port), TRAINING);
	if (!verdict.reason)
		verdict = slower_than(rate, port->best, HISTORY);
	if (!verdict.reason && settings->check_supported)
		verdict = short_of(rate, port_supported_rate(port), SETTINGS);
	return verdict;
}
