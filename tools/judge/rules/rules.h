/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The rules. Each reads the evidence and adds symptoms, and they run in any order. */
#ifndef IBWATCH_RULES_H
#define IBWATCH_RULES_H

#include "tools/judge/symptom.h"

typedef void link_rule(const struct evidence *evidence, const struct link *link,
		       struct symptoms *symptoms);
typedef void fabric_rule(const struct evidence *evidence,
			 struct symptoms *symptoms);

link_rule judge_drops, judge_commands, judge_physical, judge_signal,
	judge_full_counters, judge_old_counts, judge_link_down, judge_degraded,
	judge_configuration;
fabric_rule find_restarts, find_lost_switches, find_silent_peers,
	find_congestion, find_manager_trouble, find_misshapen;
fabric_rule judge_complaints;

/* These come after all of those, and add to what they have found. */
fabric_rule add_spoiled_packets, add_dark_hosts, add_unproven_repairs,
	add_hosts_of_stand_ins, join_shared_parts;
void add_down_reason(const struct evidence *evidence, struct symptom *symptom);

/* For rules that share a notion. */
struct rate rate_to_judge(const struct evidence *evidence,
			  const struct link *link);
bool was_filled_by_cable(const struct evidence *evidence,
			 const struct link *link, int end,
			 const struct time_span *full);

/* When a link went down; after a restart, only when it was last seen up. */
int64_t down_since(const struct evidence *evidence, const struct port *port);
void say_disabled(struct symptom *symptom, const struct port *port);

struct rail_count {
	size_t cabled, dead;
	bool in_sight;
};

struct rail_count count_rails(const struct evidence *evidence,
			      struct node *adapter);

#define DISABLED 3 /* of PortPhysicalState */
/* The adapters of a host that boots come up one after another, within this time. */
#define HOST_BOOT_MS 120000

#define RESEAT                                                             \
	"Reseat the cable at both ends; if the errors go on, replace it, " \
	"then try other ports."

#endif
