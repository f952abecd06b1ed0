/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The rules. They read the evidence and add findings, and do nothing else. */
#ifndef IBWATCH_RULES_H
#define IBWATCH_RULES_H

#include "finding.h"

typedef void cable_rule(const struct evidence *evidence,
			const struct cable *cable, struct findings *findings);
typedef void fabric_rule(const struct evidence *evidence,
			 struct findings *findings);

/* This one comes first: it marks the incidents that it explains. */
fabric_rule find_switch_restarts;

cable_rule judge_physical, judge_drops, judge_link_down, judge_degraded,
	judge_configuration;
fabric_rule find_dead_switches, find_congestion;

/* This one comes last: it adds to the physical findings. */
fabric_rule find_spoiled_packets;

/* Whether the drops of a cable, if it has any, are its host restarting. */
bool looks_like_reboot(const struct evidence *evidence,
		       const struct cable *cable);
/* Whether a switch counts as down, rather than present or replaced. */
bool switch_is_dead(const struct evidence *evidence, const struct node *node);
/* Whether the subnet manager can see nothing but its own node. */
bool manager_is_cut_off(const struct evidence *evidence);

#endif
