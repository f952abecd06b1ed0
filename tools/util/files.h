/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reading a whole file, and replacing one in one step. */
#ifndef IBWATCH_FILES_H
#define IBWATCH_FILES_H

#include "fail.h"

/* Reads a text file, or standard input for "-". */
bool read_text_file(const char *path, size_t limit, struct buf *text,
		    struct fault *fault);

/* A file that appears whole or not at all. Standard output for NULL or "-". */
struct output {
	FILE *file;
	char *path, *temporary;
};

bool output_open(struct output *out, const char *path, struct fault *fault);
/* Puts the file in place if `keep`, and says whether that worked. */
bool output_close(struct output *out, bool keep, struct fault *fault);

#endif
