/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Aligned columns. */
#ifndef IBWATCH_TABLE_H
#define IBWATCH_TABLE_H

#include <libsmartcols/libsmartcols.h>

#include "tools/util/fail.h"

/* Headings end with NULL. One that starts with '>' is aligned to the right. */
struct libscols_table *table_create(const char *const *headings);
/* One text for each column. */
void table_add(struct libscols_table *table, const char *const *cells);
/* Prints the table, never cutting a name short, and frees it. */
void table_print(struct libscols_table *table);

#define CELLS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#endif
