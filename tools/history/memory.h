/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a judgement needs of the database, the events aside. */
#ifndef IBWATCH_MEMORY_H
#define IBWATCH_MEMORY_H

#include "marks.h"
#include "plans.h"

/* A zeroed memory is empty. */
struct memory {
	struct inventory inventory;
	struct marks marks;
	struct plans plans;
	json_t *findings; /* the last known ones by id, or NULL */
	int64_t judged; /* when those were found */
	bool damaged; /* some of the inventory or the marks could not be read */
};

/* What was known at a time. */
void memory_load(struct memory *memory, struct database *db, int64_t as_of);
void memory_free(struct memory *memory);

/* What the daemon keeps for its next start, by subject. NULL if there is none. */
json_t *note_load(struct database *db, const char *subject);
void note_save(struct database *db, const char *subject, const json_t *json);

#endif
