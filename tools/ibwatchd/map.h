/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* All nodes and cables as they are now, for the page. */
#ifndef IBWATCH_MAP_H
#define IBWATCH_MAP_H

#include "daemon.h"

struct edition_tag {
	char s[24];
};

/* Differs between any two editions, also across a restart. */
struct edition_tag edition_tag(const struct edition *edition);

json_t *map_json(const struct edition *edition);

#endif
