/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The nodes that a user names: by GUID, name, glob or host list. */
#ifndef IBWATCH_SELECTION_H
#define IBWATCH_SELECTION_H

#include "name_index.h"
#include "tools/util/json_tree.h"

struct selection {
	char *const *words;
	size_t n_words;
};

/* name_index_init(), or the end of the program. */
void index_names(struct name_index *index, const struct fabric *fabric);

/* Fails if a list is wrong, or past a limit. The words are only lent. */
bool selection_parse(struct selection *selection, char *const *words, size_t n,
		     struct fault *fault);

/* Adds filters to a request, unless they would pass the plugin's limits. */
void selection_filter(const struct selection *selection, json_t *request);

/*
 * Sets `chosen`, by index, for the nodes that are named, or for all if none is.
 * Fails, and says which, if some names match nothing; the others are still set.
 */
bool selection_match(const struct selection *selection,
		     const struct name_index *index, bool *chosen,
		     struct fault *fault);

/* The port that a user names by its number or its label. Fails with NULL. */
struct port *find_typed_port(struct node *node, const char *text,
			     struct fault *fault);

#endif
