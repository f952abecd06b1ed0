/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* GUIDs and LIDs that two devices have. */
#ifndef IBWATCH_DUPLICATES_H
#define IBWATCH_DUPLICATES_H

#include "map.h"

/* Returns how many it has found in the map. It asks the fabric nothing. */
size_t find_duplicates(const struct map *map,
		       struct duplicate found[DUPLICATE_LIMIT]);

#endif
