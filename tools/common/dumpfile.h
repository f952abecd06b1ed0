/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The dump format: a header, the plugin's own records, and a count of them. */
#ifndef IBWATCH_DUMPFILE_H
#define IBWATCH_DUMPFILE_H

#include "source.h"

#define DUMP_SIZE_LIMIT ((size_t)1 << 30)

bool dumpfile_write(struct source *source, FILE *out);

/* For source.c: reads and checks a dump, and answers a request from it. */
bool dumpfile_read(struct source *source);
bool dumpfile_ask(struct source *source, const char *op, record_fn *take,
		  void *context);

#endif
