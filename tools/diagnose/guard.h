/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Holds the fabric to its plans. */
#ifndef IBWATCH_GUARD_H
#define IBWATCH_GUARD_H

#include "finding.h"
#include "tools/plan/compare.h"

/* A zeroed guard finds nothing. */
struct guard {
	struct layout layout;
	struct differences differences;
};

/*
 * Adds to the snapshot the hosts that are planned and have never been seen, so
 * that they can be asked about, and to the caveats what is wrong with the plans.
 */
void guard_init(struct guard *guard, struct snapshot *snapshot,
		const struct plans *plans, json_t *caveats);
void guard_free(struct guard *guard);

void find_miscabled(const struct evidence *evidence, const struct guard *guard,
		    struct findings *findings);

#endif
