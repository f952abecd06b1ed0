/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The sections of ibdiagnet's .db_csv, each a table from START_NAME to END_NAME. */
#ifndef IBWATCH_SECTIONS_H
#define IBWATCH_SECTIONS_H

#include "text_file.h"

#define COLUMN_LIMIT 512

/* What a number is where the file says -1 or N/A, or has no such column. */
#define NO_VALUE UINT64_MAX

/* The name in a line such as START_NODES; of length 0 for any other line. */
struct span section_marker(const char *line, const char *prefix);
/* Checks that the sections that we need are whole, and that the last one is there. */
bool sections_check(struct text_file *file);

struct section {
	struct text_file *file;
	const char *name;
	bool failed; /* the file has the fault, and there are no more rows */
	char separator;
	int text_column; /* whose text may hold quotes and separators, or -1 */
	int n_columns;
	char *headings[COLUMN_LIMIT], *cells[COLUMN_LIMIT];
};

/*
 * Goes to a section's header. One that is absent has no columns and no rows. Its
 * lines are cut up in place, so each can be read only once.
 */
void section_open(struct section *t, struct text_file *file, const char *name);
/* The same for a file that stands at the section's START_ line. */
void section_open_here(struct section *t, struct text_file *file,
		       const char *name);
/* Whether a text is this heading, whatever its case and blanks. */
bool is_heading(const char *text, const char *heading);
/* The column of this heading, or -1. */
int section_column(const struct section *t, const char *heading);
/* The same, but a section that has a header and lacks it has failed. */
int section_needs(struct section *t, const char *heading);
/* Goes to the next row. Returns false after the last, or once it has failed. */
bool section_next(struct section *t);

/* The current row's cell, without its quotes; "" for the column -1. */
const char *cell_text(const struct section *t, int column);
/* In decimal or with 0x. The section fails at anything else, or past `max`. */
uint64_t cell_number(struct section *t, int column, uint64_t max);
/* The same, with 0 for NO_VALUE. */
uint64_t cell_or_zero(struct section *t, int column, uint64_t max);

/* Fails at the current row, unless the section has failed already. */
#define section_fail(t, ...) \
	((t)->failed = (t)->failed || !fail_here((t)->file, __VA_ARGS__))

#endif
