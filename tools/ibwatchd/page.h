/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The page: its files, which are part of the program, and its map of the fabric. */
#ifndef IBWATCH_PAGE_H
#define IBWATCH_PAGE_H

#include "tools/client/snapshot.h"

/* Writes the file at this path, and returns its media type; or NULL. */
const char *write_page_file(FILE *out, const char *path);

json_t *map_json(const struct snapshot *snapshot);

#endif
