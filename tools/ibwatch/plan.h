/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads the output of ibnetdiscover, among whatever else a terminal caught. */
#ifndef IBWATCH_PLAN_H
#define IBWATCH_PLAN_H

#include "fabric.h"
#include "tools/util/fail.h"

#define PLAN_SIZE_LIMIT (256 << 20)
#define PLAN_PORTS_LIMIT 2000000

/*
 * Fills an empty fabric with the plan's nodes and cables, cutting up the text.
 * A fault names the path and the line. Either way the fabric must be freed.
 */
bool plan_parse(struct fabric *plan, const char *path, char *text,
		struct fault *fault);

#endif
