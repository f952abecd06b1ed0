// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Packets that a port refused for their partition key or their address. */
#include "rules.h"

#define CONSTRAINTS \
	(COUNTER(XMIT_CONSTRAINT_ERRORS) | COUNTER(RCV_CONSTRAINT_ERRORS))

#define RELAY_ERRORS COUNTER(RCV_RELAY_ERRORS)

static void report(struct symptoms *symptoms, enum severity severity,
		   const struct port *port, struct tally tally,
		   const char *what, const char *action)
{
	struct symptom *f = symptom_add(symptoms, CAUSE_CONFIGURATION, severity,
					port, action);

	f->weight = (double)tally.sum;
	say(f, "%s counted ", port_text(port).s);
	say_tally(f, tally, what);
}

void judge_configuration(const struct evidence *e, const struct link *link,
			 struct symptoms *symptoms)
{
	for (int end = 0; end < 2 && link->ends[end]; end++) {
		const struct rises *rises = &link->errors[end];
		const struct port *port = link->ends[end];
		struct tally keys = tally_of(rises, CONSTRAINTS);

		if (keys.sum)
			report(symptoms,
			       worst_day(rises, CONSTRAINTS) <
					       e->limit[PARTITION_ERRORS] ?
				       INFO :
				       WARNING,
			       port, keys, "partition error",
			       "Leave the cable; compare the hosts' partition "
			       "keys with partitions.conf.");
		if (worst_day(rises, RELAY_ERRORS) >= e->limit[ROUTING_ERRORS])
			report(symptoms, INFO, port,
			       tally_of(rises, RELAY_ERRORS), "routing error",
			       "Leave the cable; if it goes on, look for stale "
			       "routes or multicast groups.");
	}
}
