/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the two halves of ibwatchd share. */
#ifndef IBWATCH_DAEMON_H
#define IBWATCH_DAEMON_H

#include <stdatomic.h>

#include "tools/util/fail.h"

struct daemon {
	const char *socket;
	const char *db; /* NULL to keep no history */
	int64_t keep_ms;
	atomic_bool recording; /* the database is keeping up with the socket */
};

#endif
