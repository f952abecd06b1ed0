// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Packets that a port refused for their partition key or their address. */
#include "rules.h"

#define CONSTRAINTS \
	(COUNTER(XMIT_CONSTRAINT_ERRORS) | COUNTER(RCV_CONSTRAINT_ERRORS))

#define RELAY_ERRORS COUNTER(RCV_RELAY_ERRORS)

static void report(struct findings *findings, enum severity severity,
		   const struct port *port, struct tally tally,
		   const char *what, const char *action)
{
	struct finding *f = finding_add(findings, CAUSE_CONFIGURATION, severity,
					port, action);

	f->weight = (double)tally.sum;
	say(f, "%s counted ", port_text(port).s);
	say_tally(f, tally, what);
}

void judge_configuration(const struct evidence *e, struct cable *cable,
			 struct findings *findings)
{
	for (int end = 0; end < 2 && cable->ends[end]; end++) {
		const struct rises *rises = &cable->rises[end];
		const struct port *port = cable->ends[end];
		struct tally keys = tally_of(rises, CONSTRAINTS);

		if (keys.sum)
			report(findings,
			       peak_of(rises, CONSTRAINTS, DAY_MS) <
					       e->limit[PARTITION_ERRORS] ?
				       INFO :
				       WARNING,
			       port, keys, "partition error",
			       "Leave the cable; compare the hosts' partition "
			       "keys with partitions.conf.");
		if (peak_of(rises, RELAY_ERRORS, DAY_MS) >=
		    e->limit[ROUTING_ERRORS])
			report(findings, INFO, port,
			       tally_of(rises, RELAY_ERRORS), "routing error",
			       "Leave the cable; if it goes on, look for stale "
			       "routes or multicast groups.");
	}
}
