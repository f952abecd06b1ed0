/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The plans that ibwatchd guards. They are stored, so that all judge alike. */
#ifndef IBWATCH_PLANS_H
#define IBWATCH_PLANS_H

#include "database.h"
#include "tools/plan/plan.h"

/* Zeroed, there are none. The JSON does not change, so threads may share it. */
struct plans {
	json_t *texts; /* by path; they need not be UTF-8 */
	json_t *troubles; /* sentences on an edit that was not taken */
	struct plan plan; /* their sum */
};

/* Takes over the texts. If they are no good plan, all stays as it was. */
bool plans_set(struct plans *plans, json_t *texts, struct fault *fault);
void plans_free(struct plans *plans);

void plans_load(struct plans *plans, struct database *db);
void plans_save(const json_t *texts, struct database *db);

#endif
