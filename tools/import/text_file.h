/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A text file that is being read line by line, and what its readers share. */
#ifndef IBWATCH_TEXT_FILE_H
#define IBWATCH_TEXT_FILE_H

#include "dump.h"
#include "rate.h"
#include "text.h"

#define BLANKS " \t"

struct text_file {
	const char *path;
	struct fault *fault;
	char **lines;
	unsigned int count;
	unsigned int at; /* the index of the line that is being read */
};

/* With more, the table of lines would take more memory than the text. */
#define LINE_COUNT_LIMIT 20000000

/* Reads a site's file, of up to so many bytes. If it cannot, says what to do. */
bool read_site_file(const char *path, size_t limit, struct buf *text,
		    struct fault *fault);
/* Cuts the text into lines, in place. The caller frees `lines`. */
struct text_file text_file_of(const char *path, char *text,
			      struct fault *fault);

static inline struct origin here(const struct text_file *f)
{
	return (struct origin){ f->path, f->at + 1 };
}

#define fail_here(file, ...) fail_at((file)->fault, here(file), __VA_ARGS__)

/* A cleaned copy of the start of a text. */
char *copy_name(const char *text, size_t len);

enum rate_found { NO_RATE, RATE, BAD_RATE };

/* Finds "4xEDR" or "4x EDR" among words. "4x???" is a rate that is not known. */
enum rate_found find_rate(const char *words, struct rate *rate);

#define BAD_RATE_TEXT "the rate is not one such as 4xEDR"

#endif
