/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The node name map of infiniband-diags: a GUID and a name on each line. */
#ifndef IBWATCH_NAME_MAP_H
#define IBWATCH_NAME_MAP_H

#include <sys/stat.h>

#include "buf.h"
#include "hash_table.h"
#include "text.h"

#define DEFAULT_NAME_MAP "/etc/rdma/ib-node-name-map"

/* A zeroed one is empty. */
struct name_map {
	struct buf text;
	struct hash_table by_guid;
	struct stat file; /* as it was last tried */
};

/* Reads the file if it has changed. `path` is NULL for the default. */
void name_map_refresh(struct name_map *map, const char *path,
		      complain_fn *complain, void *context);
/* A rename_fn. */
const char *name_map_find(void *map, uint64_t guid);
void name_map_free(struct name_map *map);

#endif
