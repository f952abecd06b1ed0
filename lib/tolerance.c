// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tolerance.h"

const struct tolerance_type tolerances[N_TOLERANCES] = {
	[BIT_ERROR_RATE] = { "bit_error_rate", 1e-12 },
	[ERROR_BURST] = { "error_burst", 1000 },
	[RECOVERIES] = { "recoveries", 3 },
	[FLAPS] = { "flaps", 2 },
	[DROPS] = { "drops", 3 },
	[STALL_PERCENT] = { "stall_percent", 1 },
	[DISCARDS] = { "discards", 100 },
	[PARTITION_ERRORS] = { "partition_errors", 10 },
	[ROUTING_ERRORS] = { "routing_errors", 100 },
};

double bit_errors_allowed(const double limit[N_TOLERANCES], struct rate rate)
{
	return 3600 * tolerance_of(limit, BIT_ERROR_RATE) * rate_bps(rate);
}

double symbol_errors_allowed(const double limit[N_TOLERANCES], struct rate rate,
			     const struct phy *phy)
{
	double ber = phy && phy->fec ? phy->limit[SYMBOL_BER] : NAN;

	if (limit[BIT_ERROR_RATE] > 0 || rate.speed < SPEED_HDR)
		return bit_errors_allowed(limit, rate);
	if (!(ber > 0))
		ber = ber_limit(SYMBOL_BER, rate.speed, 0, 0, 0);
	/* A float's last digits must not put a count of just the limit below it. */
	return 3600 * ber * (1 - 1e-6) * rate_bps(rate);
}
