/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A judgement, filtered for the nodes that someone asks about. */
#ifndef IBWATCH_ANSWER_H
#define IBWATCH_ANSWER_H

#include "judgement.h"

/* How a finding bears on a job. Other answers have NOWHERE. */
enum where { NOWHERE, POSSIBLE, ON_PATH, OWN };

extern const char *const where_names[OWN + 1];

struct shown {
	struct view view;
	enum where where;
	bool has_missed; /* it did not show while the job ran */
	uint64_t pairs; /* of the job's, that were routed across it */
};

struct answer {
	const struct judgement *judgement;
	bool scoped; /* nodes were named */
	bool *chosen; /* by a node's index */
	struct {
		struct shown *list; /* worst first */
		size_t count;
	} findings;
	uint64_t all_pairs; /* of a job */
	const char *pairs_unit;
	struct texts caveats;
	int status; /* an exit status */
	bool is_unsure; /* `why` says why. So is any with EXIT_UNKNOWN */
	struct fault why;
	bool misnamed; /* some name matches nothing */
};

/* `doubt`, unless NULL, is a reason not to trust the judgement any more. */
void answer_init(struct answer *answer, const struct judgement *judgement,
		 const struct selection *selection, const char *doubt);
/* The last part of that, for a caller that has found the findings and the unknowns itself. */
void answer_weigh(struct answer *answer, const struct unknowns *unknowns,
		  const char *doubt);
/* For a caller that has changed the findings: orders them, and sets the status. */
void answer_conclude(struct answer *answer);
/* Lets a doubt stand in place of "fine", or else beside what was found. */
void answer_doubt(struct answer *answer, const char *why);
void answer_free(struct answer *answer);

/* How a finding reads for someone who asks about these nodes; empty if it touches none. */
struct view view_for(const struct finding *finding, const bool *chosen);
/* Whether it is left out of the status, as a known one is of the whole fabric's. */
bool is_muted(const struct answer *answer, const struct shown *shown);

#endif
