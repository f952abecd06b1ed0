/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* All nodes and cables as they are now, for the page. */
#ifndef IBWATCH_MAP_H
#define IBWATCH_MAP_H

#include "tools/ibwatchd/daemon.h"

struct judgement_tag {
	char s[24];
};

/* Differs between any two judgements, also across a restart. */
struct judgement_tag judgement_tag(const struct published *published);

json_t *map_json(const struct daemon *daemon,
		 const struct published *published);

#endif
