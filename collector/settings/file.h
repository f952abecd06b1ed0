/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The settings file: where it is, and whether it has changed. */
#ifndef IBWATCH_SETTINGS_FILE_H
#define IBWATCH_SETTINGS_FILE_H

#include <limits.h>
#include <sys/stat.h>

#include "settings.h"
#include "text.h"

struct settings_file {
	char path[PATH_MAX];
	complain_fn *complain;
	void *context;
	bool named; /* by the admin, so it is expected to exist */
	bool loaded;
	bool was_empty; /* or missing, at the last look */
	int error; /* of the last attempt to read it */
	unsigned int faults; /* wrong lines in it */
	struct stat stat;
};

/* path is NULL for the default. */
void settings_file_init(struct settings_file *file, const char *path,
			complain_fn *complain, void *context);
/* Reads the file if it is new or has changed, and says whether it did. */
bool settings_file_refresh(struct settings_file *file,
			   struct settings *settings);

#endif
