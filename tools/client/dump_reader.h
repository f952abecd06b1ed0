/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The dump format: a header, the collector's own records, and a count of them. */
#ifndef IBWATCH_DUMP_READER_H
#define IBWATCH_DUMP_READER_H

#include "tools/util/files.h"

#define DUMP_VERSION 1
#define DUMP_SIZE_LIMIT ((size_t)1 << 30)

/*
 * Reads a dump and checks that it is whole. Leaves its lines in `text`, header
 * and count too, each with a terminator.
 */
bool dump_read(const char *path, struct buf *text, struct fault *fault);

#endif
