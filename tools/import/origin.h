/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The line of a file on which something was said. */
#ifndef IBWATCH_ORIGIN_H
#define IBWATCH_ORIGIN_H

#include "tools/util/fail.h"

struct origin {
	const char *path;
	unsigned int line; /* or 0 if it is not known */
};

/* Sets a fault that starts with the path and the line, and returns false. */
bool fail_at(struct fault *fault, struct origin origin, const char *format, ...)
	PRINTF(3, 4);

#endif
