/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One simulated week: a story of work and faults, and the laws that must hold in it. */
#ifndef IBWATCH_WEEK_H
#define IBWATCH_WEEK_H

#include "site.h"

/* A fault must be found within so many sweeps, and a repair proven within so many. */
#define SWEEPS_TO_FIND 5
#define SWEEPS_TO_PROVE 4

/* Noise beyond 4,096 errors is blamed on the cable, so the laws hold only below. */
#define MOST_NOISE 3000

#define STEP_LIMIT 16

/* Each step has its own seed, so that leaving one out changes no other. */
struct story {
	struct setup setup;
	struct story_step {
		unsigned int task, seed;
		int64_t pause_ms; /* before it */
	} steps[STEP_LIMIT];
	size_t n_steps;
};

struct counts {
	unsigned long weeks, tasks, faults, judgements, comparisons;
};

enum fault_kind {
	NO_FAULT,
	HAS_BIT_ERRORS,
	FLAPS_OFTEN,
	DEAD_CABLE,
	NARROW_CABLE,
	N_FAULTS
};

struct week {
	struct site site;
	struct counts *counts;
	struct buf diary; /* what was done, for the report of a failure */
	struct fault broken_law; /* the first, or "" */

	/* The truth. A cable that has been mended may be blamed until that is proven. */
	enum fault_kind fault;
	struct cable *suspect;
	int faulty_end;
	bool must_stay_open; /* its finding, in every judgement */
	/* More of these in one day would be faults themselves. */
	int64_t restarted[SWITCHES][2], reseated[CABLE_LIMIT];

	struct verdict_then {
		int64_t time;
		char *findings;
	} remembered[STEP_LIMIT];
	size_t n_remembered;
	bool is_to_remember;
};

/* tasks.c */

extern const size_t n_tasks;

void do_task(struct week *w, unsigned int task);
/* Lets the fault, if there is one, do its harm for one sweep. */
void let_fault_act(void *week);

/* laws.c */

void check_judgement(void *week, const struct judgement *j);
/* When all work is over and has had time to settle. */
void check_at_rest(struct week *w);
void check_past_verdicts(struct week *w);
/* Makes a mark, and checks that this worsens no other cable. */
void mark_and_check(struct week *w, enum mark_kind kind,
		    const struct cable *cable, int64_t length_ms);
/* The explanations that are settled, a line each; the caller passes that on. */
char *explanations_before(struct week *w);
void check_explanations_stay(struct week *w, char *before);

void write_diary(struct week *w, const char *format, ...) PRINTF(2, 3);

#endif
