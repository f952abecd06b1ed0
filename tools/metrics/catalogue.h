/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Finds group files: in $IBWATCH_GROUPS, then the site's, then our own. */
#ifndef IBWATCH_CATALOGUE_H
#define IBWATCH_CATALOGUE_H

#include "group.h"

struct catalogue {
	struct listed {
		char *name, *path;
	} * groups; /* in order of name */
	size_t count;
};

struct catalogue catalogue_read(void);
void catalogue_free(struct catalogue *catalogue);

/* Whatever these return, the group must be freed. */
bool group_load_file(struct group *group, const char *path,
		     struct fault *fault);
/* By name, in any letter case; or by path, if `paths` are allowed. */
bool group_load(struct group *group, const char *name, bool paths,
		struct fault *fault);

#endif
