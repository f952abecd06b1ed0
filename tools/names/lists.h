/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Lists of a fabric's ports and nodes, which PUSH() adds to. */
#ifndef IBWATCH_LISTS_H
#define IBWATCH_LISTS_H

#include "fabric.h"
#include "tools/util/fail.h"

struct ports {
	const struct port **list;
	size_t count;
};

struct nodes {
	const struct node **list;
	size_t count;
};

#endif
