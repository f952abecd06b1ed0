/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The page's files. All but its plotting library are part of the program. */
#ifndef IBWATCH_PAGE_H
#define IBWATCH_PAGE_H

#include <stdio.h>

/* Writes the file at this path, and returns its media type; or NULL. */
const char *write_page_file(FILE *out, const char *path);

#endif
