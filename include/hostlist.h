/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Slurm's host lists, such as cn[001-064,100],gpu[1-2]n[1-4]. */
#ifndef IBWATCH_HOSTLIST_H
#define IBWATCH_HOSTLIST_H

#include "util.h"

#define HOSTLIST_LIMIT 100000 /* names */
#define GLOB_LIMIT 1024 /* of those names */
#define HOSTLIST_DEPTH 8 /* bracket groups in one name */

/* What stands between the items of a list, and between the words of an item. */
#define BETWEEN_ITEMS ",\r\n"
#define BETWEEN_WORDS " \t"

/* A part of a longer text. */
struct span {
	const char *text;
	size_t len;
};

/* Takes the next piece off a list, without the blanks around it. */
bool hostlist_next(struct span *list, const char *separators,
		   struct span *piece);

/* The limits hold for all that one of these expands. */
struct expansion {
	bool (*take)(void *context, const char *name); /* false stops it */
	void *context;
	size_t names, globs;
	const char *fault; /* or NULL */
};

/*
 * Gives each name that an item stands for to take(), if there is one. Brackets
 * that hold anything but numbers are kept, since they belong to a glob.
 */
bool hostlist_expand(struct expansion *e, struct span item);
/* Only counts the names of a whole list, and looks for faults. */
bool hostlist_check(struct expansion *e, const char *list);

bool is_glob(const char *name);

#endif
