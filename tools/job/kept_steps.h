/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The traffic of a database, which may be kept in memory for many readers in turn. */
#ifndef IBWATCH_KEPT_STEPS_H
#define IBWATCH_KEPT_STEPS_H

#include "tools/model/series.h"
#include "tools/store/store.h"

/* One end's load over several steps, in thousandths. */
struct load_sum {
	size_t end;
	uint64_t weighted, ms; /* the mean is their quotient */
};

/* Start it with `db` set. */
struct kept_steps {
	struct database *db; /* or NULL */
	struct step *list;
	size_t count;
	bool is_kept;
	struct load_sum *tails; /* see tail_from() */
	size_t n_ends;
};

/* Keeps the steps of a window, unless they need more bytes than `room`. */
void steps_keep(struct kept_steps *kept, int64_t since, int64_t until,
		size_t room);
/* steps_read(), for traffic within that window. */
void steps_recall(const struct kept_steps *kept,
		  const struct step_filter *filter);
/* Sums the steps that reach into a window. Each sum starts with only `end` set. */
void sum_loads(struct load_sum *sums, size_t n, const struct kept_steps *kept,
	       int64_t since, int64_t until);
void kept_steps_free(struct kept_steps *kept);

#endif
