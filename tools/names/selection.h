/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The nodes that a user names: by GUID, name, glob or host list. */
#ifndef IBWATCH_SELECTION_H
#define IBWATCH_SELECTION_H

#include "hostlist.h"
#include "tools/util/json_tree.h"

struct selection {
	char *const *words;
	size_t n_words;
	struct hostlist patterns;
	size_t *ends; /* of each word's patterns */
};

/* Whatever it returns, the selection must be freed. */
bool selection_parse(struct selection *selection, char *const *words, size_t n,
		     struct fault *fault);
void selection_free(struct selection *selection);

/* Adds filters to a request, unless they would pass the plugin's limits. */
void selection_filter(const struct selection *selection, json_t *request);

/*
 * Whether each node is named, by its index; all are if no name was given. The
 * caller frees it. NULL if a name matches nothing.
 */
bool *selection_match(const struct selection *selection,
		      const struct fabric *fabric, struct fault *fault);

#endif
