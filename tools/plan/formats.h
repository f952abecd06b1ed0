/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the readers of the formats share. */
#ifndef IBWATCH_FORMATS_H
#define IBWATCH_FORMATS_H

#include "plan.h"
#include "text.h"

#define BLANKS " \t"

struct plan_file {
	struct plan *plan;
	const char *path;
	struct fault *fault;
	char **lines;
	unsigned int count;
	unsigned int at; /* the index of the line that is being read */
};

static inline struct origin here(const struct plan_file *f)
{
	return (struct origin){ f->path, f->at + 1 };
}

/* Each format has a test for a line of its own, and a reader from that line on. */
bool is_netdiscover_line(const char *line), is_port_list_line(const char *line),
	is_sheet_header(const char *line);
bool read_netdiscover(struct plan_file *f), read_port_list(struct plan_file *f),
	read_sheet(struct plan_file *f);

/* A cleaned copy of the start of a text. */
char *copy_name(const char *text, size_t len);

enum rate_found { NO_RATE, RATE, BAD_RATE };

/* Finds "4xEDR" or "4x EDR" among words. "4x???" is a rate that is not known. */
enum rate_found find_rate(const char *words, struct rate *rate);

#define BAD_RATE_TEXT "the rate is not one such as 4xEDR"

#endif
