/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The batches of changes that wait for the program of --notify. They go out in
 * order, but one that the program keeps refusing does not hold up the others.
 */
#ifndef IBWATCH_OUTBOX_H
#define IBWATCH_OUTBOX_H

#include "tools/util/json_tree.h"

#define CHANGES_IN_A_BATCH 100
#define BYTES_IN_A_BATCH (256 << 10)

/* Start it with `batches`. */
struct outbox {
	json_t *batches; /* lists of records, oldest first */
	size_t next; /* the one to try */
	size_t refused; /* so many of the first have been */
	unsigned int refusals; /* of the oldest, in a row */
	int64_t first_refusal; /* of those; Unix time in ms */
};

/* A change that is too large for a batch has its lists cut short. */
void outbox_add(struct outbox *o, const json_t *changes);

/*
 * These two move the batches, so none may be with the program. The first puts
 * stored ones before those that wait. The second keeps only each finding's last change.
 */
void outbox_resume(struct outbox *o, const json_t *stored);
void outbox_condense(struct outbox *o);

/* The batch to hand to the program, or NULL. */
const json_t *outbox_next(const struct outbox *o);
/* Says what became of that. Returns whether to pause before the next. */
bool outbox_tried(struct outbox *o, bool was_accepted);
/* Since when the oldest has been refused, if that has gone on for a while; or 0. */
int64_t outbox_stuck_since(const struct outbox *o);

#endif
