// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A link that went down and came back: flapping, or a host's reboot. */
#include <math.h>

#include "rules.h"

/* A reboot takes down all of a host's ports, and wipes their counters. */
bool looks_like_reboot(const struct evidence *e, const struct cable *cable)
{
	if (!cable_has_host(cable) || drops_of(cable).counted[1])
		return false;
	for_each_port(port, cable->ends[1]->node)
		if (port_is_up(port) && !drops_of(cable_at(e, port)).most)
			return false;
	return true;
}

static void say_drops(struct finding *f, const struct cable *cable,
		      const struct drops *d)
{
	say(f, "the link went down %s", times_text(d->most).s);
	if (d->counted[0] && d->counted[1])
		say(f, ", counted at both ends");
	else if (d->counted[0] || d->counted[1])
		say(f, ", counted only by %s",
		    port_text(cable->ends[!d->counted[0]]).s);
}

void judge_drops(const struct evidence *e, const struct cable *cable,
		 struct findings *findings)
{
	struct drops d = drops_of(cable);
	double confirmed = fmin((double)d.counted[0], (double)d.counted[1]);
	double over = fmax(confirmed / e->limit[FLAPS],
			   (double)d.most / e->limit[DROPS]);
	bool reboot = d.most && looks_like_reboot(e, cable);
	struct finding *f;

	if (!d.most || (over < 1 && !port_is_up(cable->ends[0])))
		return;
	if (over < 1 && reboot) {
		f = finding_add(findings, CAUSE_REBOOT, INFO, cable->ends[0],
				"Nothing, if the host was meant to restart.");
		say(f, "\"%s\" left and came back %s",
		    cable->ends[1]->node->name, times_text(d.most).s);
	} else {
		f = finding_add(
			findings, CAUSE_FLAPPING, severity_of(over, 1),
			cable->ends[0],
			over < 1 ?
				"Watch it, unless someone was at work there." :
			reboot ? "Check the host's uptime; if it has not been "
				 "rebooting, reseat or replace the cable." :
				 "Reseat the cable at both ends; if it goes "
				 "on, replace it.");
		say_drops(f, cable, &d);
	}
	f->weight = over;
	f->time = d.last;
}
