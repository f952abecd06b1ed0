/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The words for faults and for their repair. They are stored with marks and incidents. */
#ifndef IBWATCH_CAUSES_H
#define IBWATCH_CAUSES_H

#include <stdbool.h>

/* A severity is also an exit status. */
enum severity { INFO, WARNING, CRITICAL, N_SEVERITIES };

/* Of two equally severe causes on one link, the first explains the second. */
enum cause {
	CAUSE_MANAGER,
	CAUSE_SWITCH_DOWN,
	CAUSE_MODULE,
	CAUSE_PHYSICAL,
	CAUSE_FLAPPING,
	CAUSE_LINK_DOWN,
	CAUSE_DEGRADED,
	CAUSE_MISCABLED,
	CAUSE_SHAPE,
	CAUSE_ROUTING,
	CAUSE_REBOOT,
	CAUSE_CONGESTION,
	CAUSE_CONFIGURATION,
	CAUSE_COLLECTOR, /* the watching itself has failed; only an incident has it */
	N_CAUSES,
	NO_CAUSE = N_CAUSES
};

static inline bool may_be_of_a_cable(enum cause cause)
{
	return cause >= CAUSE_MODULE && cause <= CAUSE_DEGRADED;
}

/* Whether the link must be read clean after a repair. A module's alarm simply ends. */
static inline bool calls_for_proof(enum cause cause)
{
	return may_be_of_a_cable(cause) && cause != CAUSE_MODULE;
}

enum part {
	NO_PART,
	PART_CABLE,
	PART_MODULE,
	PART_PORT,
	PART_ADAPTER,
	PART_SWITCH,
	PART_HOST,
	N_PARTS
};

/* What someone has done, or is advised to. From NEW_CABLE on, a part is exchanged. */
enum work {
	NO_WORK,
	RESEATED,
	CLEANED,
	NEW_CABLE,
	NEW_MODULE,
	NEW_PORT,
	NEW_ADAPTER,
	NEW_SWITCH,
	N_WORKS
};

/* The first of each is NULL. */
extern const char *const part_names[N_PARTS];
extern const char *const work_names[N_WORKS];
extern const char *const severity_names[N_SEVERITIES];
extern const char *const cause_names[N_CAUSES];

/* Any other word is INFO, or NO_CAUSE. */
enum severity severity_named(const char *name);
enum cause cause_named(const char *name);

/* The part that it is done to. */
enum part part_of_work(enum work work);

#endif
