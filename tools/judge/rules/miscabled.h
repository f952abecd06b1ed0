/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Compares the cabling with the plans of ibwatchd. */
#ifndef IBWATCH_MISCABLED_H
#define IBWATCH_MISCABLED_H

#include "tools/judge/symptom.h"
#include "tools/plan/plans.h"
#include "tools/plan/compare.h"

/* A zeroed one finds nothing. */
struct plan_check {
	struct layout layout;
	struct differences differences;
	struct texts caveats; /* on what is wrong with the plans */
};

/*
 * Adds to the snapshot the hosts that are planned and have never been seen, so
 * that they can be asked about.
 */
void plan_check_init(struct plan_check *check, struct snapshot *snapshot,
		     const struct plans *plans);
void plan_check_free(struct plan_check *check);

void find_miscabled(const struct evidence *evidence,
		    const struct plan_check *check, struct symptoms *symptoms);

#endif
