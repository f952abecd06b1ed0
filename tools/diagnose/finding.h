/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the rules conclude. */
#ifndef IBWATCH_FINDING_H
#define IBWATCH_FINDING_H

#include "evidence.h"
#include "tools/util/phrases.h"

/* A severity is also an exit status. */
enum severity { INFO, WARNING, CRITICAL, N_SEVERITIES };

/* Of two equally severe causes on one cable, the first explains the second. */
enum cause {
	CAUSE_SWITCH_DOWN,
	CAUSE_MODULE,
	CAUSE_PHYSICAL,
	CAUSE_FLAPPING,
	CAUSE_LINK_DOWN,
	CAUSE_DEGRADED,
	CAUSE_MISCABLED,
	CAUSE_REBOOT,
	CAUSE_CONGESTION,
	CAUSE_CONFIGURATION,
	N_CAUSES
};

/* Those for which a host is drained, from a warning on. */
#define DRAINING_CAUSES                                                       \
	(BIT(CAUSE_SWITCH_DOWN) | BIT(CAUSE_PHYSICAL) | BIT(CAUSE_FLAPPING) | \
	 BIT(CAUSE_LINK_DOWN) | BIT(CAUSE_DEGRADED))

extern const char *const severity_names[N_SEVERITIES];
extern const char *const cause_names[N_CAUSES];

struct finding {
	enum cause cause;
	enum severity severity;
	enum severity for_its_host; /* to whoever asks about that; never less */
	const struct port *port; /* port 0 stands for a whole switch */
	double weight; /* orders the findings of one cause */
	int64_t began; /* as far as the evidence tells, or 0 */
	int64_t time; /* when it was last seen or began; 0 for now */
	bool is_state; /* it tells how things are, not what happened */
	bool blames_cable; /* so that a failed repair changes the advice */
	/* On a trunk whose routes are known: what is routed across it, of how many. */
	uint64_t pairs, all_pairs;
	const char *pairs_unit;
	uint8_t down_code; /* the link's last, or 0 */
	struct buf summary, action;
	const struct mark *mark; /* or NULL */
	/* Ports that suffer from it and are not to blame, or hosts cut off. */
	const struct port **affected;
	size_t n_affected;
	struct node **behind; /* the other switches that a dead one hides */
	size_t n_behind;
	const struct port *planned_peer; /* in the plan's layout, or NULL */
	const struct node
		*lacking; /* another node whose planned cable it is, or NULL */
};

struct findings {
	struct finding *list;
	size_t count;
};

#define for_each_finding(f, findings)              \
	for (struct finding *f = (findings)->list; \
	     f && f < (findings)->list + (findings)->count; f++)

/* The address is valid until the next one is added. */
struct finding *finding_add(struct findings *findings, enum cause cause,
			    enum severity severity, const struct port *port,
			    const char *action);
void finding_affects(struct finding *finding, const struct port *port);
/* Appends to the summary. */
void say(struct finding *finding, const char *format, ...) PRINTF(2, 3);
/* "at least 17 symbol errors". Its times become the finding's. */
void say_tally(struct finding *finding, struct tally tally, const char *what);
/* Replaces the action. */
void advise(struct finding *finding, const char *format, ...) PRINTF(2, 3);

/* Whether it goes on the record of a cable's serial. Anyone can pull a sound one. */
static inline bool is_failure(const struct finding *f)
{
	return f->blames_cable && port_is_cabled(f->port) &&
	       (f->cause == CAUSE_PHYSICAL || f->cause == CAUSE_FLAPPING);
}

/* A limit that is reached is a warning, and ten times that is critical. */
enum severity severity_of(double amount, double limit);

/* For qsort(). */
int worst_first(const void *a, const void *b);
/*
 * Sorts them into one group for each cable or switch, and returns the groups.
 * Both are worst first. The caller frees the array, and its end is a NULL list.
 */
struct findings *findings_group(struct findings *findings);
void findings_free(struct findings *findings);

/* "s", unless there is one. */
static inline const char *plural(uint64_t n)
{
	return n == 1 ? "" : "s";
}

#endif
