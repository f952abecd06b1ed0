/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds the nodes of a fabric by each of the ways in which people name them. */
#ifndef IBWATCH_NAME_INDEX_H
#define IBWATCH_NAME_INDEX_H

#include "fabric.h"
#include "hostlist.h"

/*
 * It points into the nodes' names, so it lasts only while they do. It is only
 * read once it is built, so threads may share it.
 */
struct name_index {
	const struct fabric *fabric;
	struct alias *aliases;
	struct address *addresses;
	size_t n_aliases, n_addresses;
};

/* False if memory ran out. */
bool name_index_init(struct name_index *index, const struct fabric *fabric);
void name_index_free(struct name_index *index);

/* A name without a domain is ambiguous if hosts of several domains have it. */
enum match { NO_MATCH, MATCH, AMBIGUOUS };

struct search {
	const struct name_index *index;
	/* Each node that matches best, perhaps more than once. */
	void (*found)(void *context, struct node *node);
	/* Each name of a list that matches none. Either may be NULL. */
	void (*missed)(void *context, const char *name, enum match match);
	void *context;
	struct expansion expansion; /* has the fault, if a list has one */
};

/* One name, GUID or LID. */
enum match search_name(struct search *search, const char *name);
/* A NODE: any of those, a glob or a list. Returns whether any node matches. */
bool search_nodes(struct search *search, const char *word);
/* The same for the key of an [expect] rule, in which leaf[12] is a glob first. */
bool search_rule(struct search *search, const char *key);

/* What follows "lid:", in decimal or with 0x; or 0. */
uint16_t parse_lid(const char *text);
/* With 0x, or as the diagnostic tools print one: sixteen digits, or with colons. */
bool parse_any_guid(const char *word, uint64_t *guid);

#endif
