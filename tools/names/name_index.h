/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds the nodes of a fabric by each of the ways in which people name them. */
#ifndef IBWATCH_NAME_INDEX_H
#define IBWATCH_NAME_INDEX_H

#include "fabric.h"

/* It is only read once it is built, so threads may share it. */
struct name_index {
	const struct fabric *fabric;
	struct alias *aliases;
	size_t count;
};

void name_index_init(struct name_index *index, const struct fabric *fabric);
void name_index_free(struct name_index *index);

enum match { NO_MATCH, MATCH, AMBIGUOUS };

/*
 * These set `chosen`, by index, for the nodes that match best. A name without a
 * domain is ambiguous if hosts of several domains have it.
 */
enum match match_name(const struct name_index *index, const char *name,
		      bool *chosen);
bool match_exactly(const struct name_index *index, const char *name,
		   bool *chosen);
bool match_glob(const struct name_index *index, const char *glob, bool *chosen);

/* With 0x, or as the sixteen bare digits that the diagnostic tools also print. */
bool parse_any_guid(const char *word, uint64_t *guid);

#endif
