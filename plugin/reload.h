/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The settings file: where it is, and when to read it again. */
#ifndef IBWATCH_RELOAD_H
#define IBWATCH_RELOAD_H

#include <limits.h>
#include <sys/stat.h>

#include "logger.h"

struct config {
	char path[PATH_MAX];
	bool named; /* by the admin, so it is expected to exist */
	bool loaded;
	bool was_empty; /* or missing, at the last look */
	int error; /* of the last attempt to read it */
	unsigned int faults; /* wrong lines in it */
	struct stat stat;
	int64_t checked;
};

/* Reads the settings for the first time. path may be NULL. */
void config_init(struct config *config, const char *path,
		 struct settings *settings, struct logger *log);
bool config_is_due(const struct config *config);
/* Reads them again if the file has changed, and says whether it did. */
bool config_refresh(struct config *config, struct settings *settings,
		    struct logger *log);

#endif
