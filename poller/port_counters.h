/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Makes readings of a port's two replies: PortCounters, which has the narrow
 * counters, and PortCountersExtended, which has those of 64 bits.
 *
 * Some devices offer wide error counters, and leave them at 0 or at nonsense.
 * So the narrow counter decides while it counts. Once it is full, the value goes
 * on by the rises of the wide one, as long as that one agrees that it is full.
 */
#ifndef IBWATCH_PORT_COUNTERS_H
#define IBWATCH_PORT_COUNTERS_H

#include "attributes.h"

/* What that takes from one reading to the next. It starts zeroed. */
struct wide_errors {
	uint64_t value[XMIT_WAIT + 1]; /* as it was last passed on */
	uint64_t wide[XMIT_WAIT + 1]; /* the wide counter at that time */
	counter_set stalled; /* full, and the wide counter is of no use */
};

/*
 * These leave the port and the time to the caller. `extended` is NULL if that
 * reply is lacking, and `memory` is needed only with wide error counters.
 */
struct reading errors_decode(const struct agent_abilities *abilities,
			     const uint8_t *narrow, const uint8_t *extended,
			     struct wide_errors *memory);
/* It has no counters if they are in the reply that is lacking. */
struct reading traffic_decode(const struct agent_abilities *abilities,
			      const uint8_t *narrow, const uint8_t *extended);

#endif
