/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric as it was, for --until. */
#ifndef IBWATCH_REWIND_H
#define IBWATCH_REWIND_H

#include "past.h"
#include "tools/history/memory.h"

/* Sets the states and rates of its links back to what they were at a time. */
void rewind_fabric(struct snapshot *snapshot, const struct inventory *inventory,
		   const struct past *past, int64_t time);

#endif
