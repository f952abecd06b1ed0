/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The rules. They read the evidence and add findings, in the order given here. */
#ifndef IBWATCH_RULES_H
#define IBWATCH_RULES_H

#include "finding.h"

typedef void cable_rule(const struct evidence *evidence, struct cable *cable,
			struct findings *findings);
typedef void fabric_rule(const struct evidence *evidence,
			 struct findings *findings);

/* These two excuse the drops and the noise that a restart explains. */
fabric_rule find_switch_restarts;
cable_rule judge_drops;

cable_rule judge_physical, judge_signal, judge_full_counters, judge_link_down,
	judge_degraded, judge_configuration;
fabric_rule find_dead_switches, find_congestion;
/* This one adds to the physical findings. */
fabric_rule find_spoiled_packets;
void add_down_reason(const struct evidence *evidence, struct finding *finding);

#define RESEAT                                                             \
	"Reseat the cable at both ends; if the errors go on, replace it, " \
	"then try other ports."

#endif
