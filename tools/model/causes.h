/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The severities and causes of findings. Their names are stored with marks and incidents. */
#ifndef IBWATCH_CAUSES_H
#define IBWATCH_CAUSES_H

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
	N_CAUSES,
	NO_CAUSE = N_CAUSES
};

extern const char *const severity_names[N_SEVERITIES];
extern const char *const cause_names[N_CAUSES];

/* Any other word is INFO, or NO_CAUSE. */
enum severity severity_named(const char *name);
enum cause cause_named(const char *name);

#endif
