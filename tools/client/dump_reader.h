/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads the file of --from: a dump, or another tool's file as if it were one. */
#ifndef IBWATCH_DUMP_READER_H
#define IBWATCH_DUMP_READER_H

#include "tools/import/dump.h"
#include "tools/util/files.h"

#define DUMP_SIZE_LIMIT ((size_t)1 << 30)

/* Checks that the file is whole. Leaves its records in `text`, each with a terminator. */
bool dump_read(const char *path, struct buf *text, struct fault *fault);

#endif
