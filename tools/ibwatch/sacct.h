/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A job's hosts and times, from Slurm's accounting. */
#ifndef IBWATCH_SACCT_H
#define IBWATCH_SACCT_H

#include "tools/util/phrases.h"

struct slurm_job {
	char **lists; /* of hosts */
	size_t n_lists;
	struct phrase since, until; /* as a WHEN; `until` is "" while it runs */
};

/* The parts of an array, and the runs of a requeued job, are taken together. */
bool ask_sacct(const char *id, struct slurm_job *job, struct fault *fault);

#endif
