/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The plans that ibwatchd checks. */
#ifndef IBWATCH_PLANS_H
#define IBWATCH_PLANS_H

#include <stdatomic.h>

#include "plan.h"

/* They do not change once they are made, so threads may share them. */
struct plans {
	struct texts paths,
		texts; /* in the same order; they need not be UTF-8 */
	struct plan plan; /* their sum */
	atomic_size_t users;
};

/* Takes over both lists. Returns NULL if they are no good plan. */
struct plans *plans_create(struct texts paths, struct texts texts,
			   struct fault *fault);
/* Both accept NULL. */
struct plans *plans_share(struct plans *plans);
void plans_release(struct plans *plans);

#endif
