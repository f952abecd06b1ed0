/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The rules. Each reads the evidence and adds symptoms. */
#ifndef IBWATCH_RULES_H
#define IBWATCH_RULES_H

#include "tools/judge/symptom.h"
#include "tools/judge/exposure.h"

typedef void link_rule(const struct evidence *evidence, const struct link *link,
		       struct symptoms *symptoms);
typedef void fabric_rule(const struct evidence *evidence,
			 struct symptoms *symptoms);

link_rule judge_drops, judge_commands, judge_physical, judge_signal,
	judge_full_counters, judge_old_counts, judge_link_down, judge_degraded,
	judge_configuration, judge_planes;
fabric_rule find_restarts, find_lost_switches, find_silent_peers,
	find_congestion, find_manager_trouble, find_misshapen, judge_complaints;

/* These come after all of those, and add to what they have found. */
fabric_rule add_spoiled_packets, add_dark_hosts, add_hosts_of_stand_ins;
void add_down_reason(const struct evidence *evidence, struct symptom *symptom);

/* This one reads the incidents, and so comes after they have been followed. */
fabric_rule find_bad_parts;

/* For rules that share a notion. */

extern const char *const error_words[N_COUNTERS]; /* "symbol error" */

/* When a link went down; after a restart, only when it was last seen up. */
int64_t down_since(const struct evidence *evidence, const struct port *port);
void say_disabled(struct symptom *symptom, const struct port *port);

/* The most that some counters rose on one day. */
static inline double worst_day(const struct rises *rises, counter_set set)
{
	return test_rises(rises, (struct limit){ TOLERANCE_OFF, DAY_MS, set },
			  DAY_MS)
		.worst.events;
}

struct rail_count {
	size_t cabled, dead;
	bool in_sight;
};

struct rail_count count_rails(const struct evidence *evidence,
			      struct node *adapter);

#define DISABLED 3 /* of PortPhysicalState */
/* The adapters of a host that boots come up one after another, within this time. */
#define HOST_BOOT_MS 120000

/* For a symptom that blames its link, until advice.c has worked out the next step. */
#define RESEAT "Reseat the cable at both ends."

#endif
