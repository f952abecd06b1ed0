// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A cable that is down now, or slower than it should be. */
#include "rules.h"

void judge_link_down(const struct evidence *e, const struct cable *cable,
		     struct findings *findings)
{
	const struct port *a = cable->ends[0], *b = cable->ends[1];
	const char *action = "Check that the cable is in place at both ends; "
			     "if it is, replace it.";
	enum severity severity = WARNING;
	struct finding *f;
	bool host_gone;

	if (!b || a->state != LINK_DOWN || switch_is_dead(e, a->node) ||
	    switch_is_dead(e, b->node))
		return;
	/* Hosts are switched off every day, unless someone is asking for one. */
	host_gone = cable_has_host(cable) && !b->node->present;
	if (manager_is_cut_off(e))
		severity = CRITICAL;
	else if (host_gone && !(e->scoped && node_is_chosen(e, b->node)))
		severity = INFO;
	if (host_gone)
		action =
			"If the host is meant to be on, check it, then its cable.";
	f = finding_add(findings, CAUSE_LINK_DOWN, severity, a, action);
	f->time = a->state_time;
	say(f, "the link has been down since %s", time_text(a->state_time).s);
	if (host_gone)
		say(f, ", and the host is out of sight");
}

void judge_degraded(const struct evidence *e, const struct cable *cable,
		    struct findings *findings)
{
	static const char *const sources[N_REASONS] = {
		[EXPECTED] = "its [expect] rule asks for",
		[TRAINING] = "both ends have enabled",
		[HISTORY] = "it has reached",
		[SETTINGS] = "both ends support",
	};
	const struct port *port = cable->ends[0];
	const struct verdict *verdict = &port->verdict;
	struct finding *f;

	if (!port_is_up(port) || !verdict->reason)
		return;
	f = finding_add(findings, CAUSE_DEGRADED, WARNING, port,
			verdict->reason == SETTINGS ?
				"Enable the better rate with ibportstate, and "
				"reset the link." :
				"Reset the link; if it stays slow, replace the "
				"cable, or accept it in [expect].");
	say(f, "the link runs at %s, though %s %s",
	    rate_text(port_rate(port)).s, sources[verdict->reason],
	    rate_parts(verdict->could_be).s);
}
