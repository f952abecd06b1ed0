/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The verdict on the whole fabric at one moment. Every question is answered by
 * filtering one. It does not change once it is made, so threads may share it.
 */
#ifndef IBWATCH_JUDGEMENT_H
#define IBWATCH_JUDGEMENT_H

#include "entry.h"
#include "tools/history/routing.h"
#include "tools/names/selection.h"

struct judgement {
	struct snapshot snapshot; /* without a status if there is no collector */
	struct name_index names;
	int64_t time; /* of the findings */
	int64_t begin; /* of the time that the evidence covers, or 0 */
	json_t *caveats; /* sentences on what it does not cover */

	enum sight {
		SEES_ALL,
		SEES_CABLING, /* but the counters are not current */
		SEES_ITSELF, /* the subnet manager's own link is down */
		SEES_NOTHING, /* the findings are the last known ones */
	} sight;
	struct fault why; /* it sees less than all */
	bool forgetful; /* the inventory is damaged, so nothing is surely fine */

	json_t *findings; /* entries by id, worst first; see entry.h */
	struct entry {
		const json_t *json;
		const struct node **nodes;
		size_t n_nodes;
	} * entries;
	size_t n_entries;

	/* One end of each cable that no finding covers, but that is in doubt. */
	struct ports {
		const struct port **list;
		size_t count;
	} unseen, half_read;

	struct lapsed_mark {
		int64_t row, id;
	} * lapsed;
	size_t n_lapsed;
};

/* Gives the present routes. They take time to fetch, and are seldom needed. */
typedef const struct routing *routing_fn(void *context,
					 const struct snapshot *snapshot);

/* Takes over the snapshot, and brings the inventory up to date from it. */
void judge(struct judgement *j, struct snapshot *snapshot,
	   struct memory *memory, const struct past *past,
	   const struct window *window, routing_fn *routing, void *context);
/* In its place, when there is no collector to ask. */
void judge_from_memory(struct judgement *j, struct memory *memory,
		       const struct fault *why);
void judgement_free(struct judgement *j);

#endif
