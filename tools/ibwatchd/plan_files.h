/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Follows the edits of the files that --plan names. */
#ifndef IBWATCH_PLAN_FILES_H
#define IBWATCH_PLAN_FILES_H

#include "tools/plan/plans.h"

#define PLAN_FILE_LIMIT 256

struct plan_files {
	const char *paths[PLAN_FILE_LIMIT];
	size_t count;
	/* Their sizes and times: at the last look, and when they were read. */
	struct buf seen, read;
	struct fault trouble; /* with an edit that was not taken, or "" */
};

/* Dies if they are broken, unless the stored plans are those of these files. */
void plan_files_start(struct plan_files *files, struct plans **plans);
/* Returns whether the plans or their troubles have changed. */
bool plan_files_look(struct plan_files *files, struct plans **plans);
void plan_files_free(struct plan_files *files);

#endif
