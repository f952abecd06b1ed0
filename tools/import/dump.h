/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The dump format: a header, the collector's own records, and a count of them. */
#ifndef IBWATCH_DUMP_H
#define IBWATCH_DUMP_H

#include "util.h"
#include "tools/util/fail.h"

#define DUMP_VERSION 1

/* Unix time in ms. */
struct time_range {
	int64_t from, to;
};

struct time_ranges {
	struct time_range *list;
	size_t count;
};

struct text_file;

/*
 * Keeps only the dump's own lines of a file that stands at its header, and
 * checks that it is whole.
 */
bool dump_check(struct text_file *file);

/* The line of a file on which something was said. */

struct origin {
	const char *path;
	unsigned int line; /* or 0 if it is not known */
};

/* Sets a fault that starts with the path and the line, and returns false. */
bool fail_at(struct fault *fault, struct origin origin, const char *format, ...)
	PRINTF(3, 4);

#endif
