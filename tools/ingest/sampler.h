/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Gathers the steps of the history's series from one snapshot after another. */
#ifndef IBWATCH_SAMPLER_H
#define IBWATCH_SAMPLER_H

#include "tools/model/series.h"
#include "tools/client/snapshot.h"

/* Of each series, the step before and the one under way. */
struct steps {
	struct step of[N_SERIES][2];
};

/* A zeroed one is ready. */
struct sampler {
	struct steps steps;
	struct sums *sums; /* for each end */
	size_t count;
	char run[32];
	uint64_t sweep, sweeps_in_step;
	int64_t time, phy_from;
};

/* Returns whether the snapshot had a new sweep. `ends` is from ports_of_ends(). */
bool sampler_take(struct sampler *s, const struct snapshot *snapshot,
		  const struct port *const *ends, size_t n_ends);
void sampler_free(struct sampler *s);

struct steps steps_copy(const struct steps *steps);
void steps_free(struct steps *steps);

#endif
