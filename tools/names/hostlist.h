/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Slurm's host lists, such as cn[001-064,100],gpu[1-2]n[1-4]. */
#ifndef IBWATCH_HOSTLIST_H
#define IBWATCH_HOSTLIST_H

#include "tools/util/fail.h"

#define HOSTLIST_LIMIT 100000 /* names */
#define HOSTLIST_DEPTH 8 /* bracket groups in one name */

struct hostlist {
	char **names;
	size_t count;
};

/*
 * Appends the names that a list stands for. Brackets that hold anything but
 * numbers are kept, since they belong to a glob.
 */
bool hostlist_expand(struct hostlist *list, const char *text,
		     struct fault *fault);
void hostlist_free(struct hostlist *list);

#endif
