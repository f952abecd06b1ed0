/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A judgement, filtered for the nodes that someone asks about. */
#ifndef IBWATCH_ANSWER_H
#define IBWATCH_ANSWER_H

#include "judgement.h"
#include "tools/names/selection.h"

struct answer {
	const struct judgement *judgement;
	bool scoped; /* nodes were named */
	bool *chosen; /* by a node's index */
	struct shown {
		const json_t *record;
		const char *text;
		size_t rank;
		enum severity severity; /* the record's, for sorting */
	} * findings; /* worst first */
	size_t count;
	json_t *caveats;
	int status; /* an exit status; with EXIT_UNKNOWN, `why` says why */
	struct fault why;
	bool misnamed; /* some name matches nothing */
};

#define for_each_shown(f, answer)                        \
	for (const struct shown *f = (answer)->findings; \
	     f && f < (answer)->findings + (answer)->count; f++)

/* `doubt`, unless NULL, is a reason not to trust the judgement any more. */
void answer_init(struct answer *answer, const struct judgement *judgement,
		 const struct selection *selection, const char *doubt);
/* For a caller that has changed the findings: orders them, and sets the status. */
void answer_conclude(struct answer *answer);
/* How an entry reads for someone who asks about these nodes; NULL if it touches none. */
const json_t *wording_for(const struct entry *entry, const bool *chosen);
void answer_free(struct answer *answer);

/* Whether it is left out of the status, as a known one is of the whole fabric's. */
bool is_muted(const struct answer *answer, const struct shown *finding);
/* The worst finding for which the nodes should take no job, or NULL. */
const struct shown *answer_drain(const struct answer *answer);

#endif
