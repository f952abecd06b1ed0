/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* From a question to its findings: for the command, the page and the metrics. */
#ifndef IBWATCH_DIAGNOSIS_H
#define IBWATCH_DIAGNOSIS_H

#include "finding.h"

#define DEFAULT_WINDOW "1d"

struct question {
	char *const *nodes; /* all if there are none */
	size_t n_nodes;
	const char *since; /* as the user typed it, or NULL */
	const char *db; /* or NULL */
};

struct diagnosis {
	struct evidence evidence;
	struct findings findings;
	int64_t begin; /* of the time that the evidence covers */
	json_t *caveats; /* sentences on what it does not cover */
	int status; /* an exit status; with EXIT_UNKNOWN, `why` says why */
	struct fault why;
	bool misasked; /* the question is at fault */
};

/* The snapshot that a question needs. One with all counters will do as well. */
struct query question_query(const struct question *question);

/* Either of these fills a diagnosis, which must be freed before the snapshot. */
void diagnose(struct diagnosis *diagnosis, const struct question *question,
	      struct client *client, const struct snapshot *snapshot);
void diagnosis_impossible(struct diagnosis *diagnosis, const struct fault *why);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
