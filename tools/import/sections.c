// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sections.h"

#include <ctype.h>
#include <errno.h>

#include "readers.h"

#define SEPARATORS ",;\t|"
/* A spreadsheet fills a short line with separators, and may quote its one word. */
#define PADDING SEPARATORS " \""
#define NAME_LETTERS \
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define LAST_SECTION "INDEX_TABLE"

struct span section_marker(const char *line, const char *prefix)
{
	struct span name;

	line += strspn(line, PADDING);
	if (strncasecmp(line, prefix, strlen(prefix)) != 0)
		return (struct span){ "" };
	name.text = line + strlen(prefix);
	name.len = strspn(name.text, NAME_LETTERS);
	line = name.text + name.len;
	return line[strspn(line, PADDING)] ? (struct span){ "" } : name;
}

static bool same_name(struct span a, struct span b)
{
	return a.len == b.len && !strncasecmp(a.text, b.text, a.len);
}

static bool is_named(struct span a, const char *name)
{
	return same_name(a, (struct span){ name, strlen(name) });
}

/* Whether a run would be misjudged if a part of this section were lost. */
static bool is_needed(struct span name)
{
	static const char *const names[] = {
		"RUN_INFO",   "NODES",	 "SWITCHES", "PORTS",	 "LINKS",
		"NODES_INFO", "SM_INFO", "PM_INFO",  "PM_DELTA", LAST_SECTION,
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(name, names[i]))
			return true;
	return false;
}

/* A banner or a script may well have a word such as START_TIME. */
bool is_db_csv_line(const char *line)
{
	return is_needed(section_marker(line, "START_")) ||
	       is_needed(section_marker(line, "END_")) ||
	       !strncmp(line, "# " LAST_SECTION, strlen("# " LAST_SECTION));
}

bool sections_check(struct text_file *f)
{
	struct span open = { "" };
	bool has_nodes = false, has_ended = false;

	for (; f->at < f->count; f->at++) {
		struct span start = section_marker(f->lines[f->at], "START_");
		struct span end = section_marker(f->lines[f->at], "END_");

		if (!start.len && !end.len)
			continue;
		if (is_needed(end) && !same_name(end, open))
			return fail_here(
				f, "END_%.*s has no START; is a part cut off?",
				(int)end.len, end.text);
		if (is_needed(open) && !same_name(end, open))
			break;
		if (has_nodes && is_named(start, "NODES"))
			return fail_here(
				f,
				"a second run starts here; give each run as a file of its own");
		has_nodes |= is_named(start, "NODES");
		has_ended |= is_named(end, LAST_SECTION);
		open = start;
	}
	if (open.len)
		return fail(f->fault,
			    "%s is cut short: its section %.*s has no end",
			    f->path, (int)open.len, open.text);
	if (!has_ended)
		return fail(
			f->fault,
			"%s is cut short: it lacks its last section, " LAST_SECTION,
			f->path);
	return true;
}

/*
 * ibdiagnet does not escape the quotes in a node's name, so a CSV library would
 * misread it. A quote ends a cell only before a separator.
 */
static char *end_of_cell(char *cell, char separator)
{
	char *at = cell + strspn(cell, " ");

	if (*at != '"')
		return strchrnul(at, separator);
	while ((at = strchr(at + 1, '"'))) {
		char *next = at + 1 + strspn(at + 1, " ");

		if (!*next || *next == separator)
			return next;
	}
	return strchrnul(cell, separator);
}

static char *unquote(char *cell)
{
	size_t len;

	cell = text_trim(cell);
	len = strlen(cell);
	if (len < 2 || *cell != '"' || cell[len - 1] != '"')
		return cell;
	cell[len - 1] = '\0';
	return cell + 1;
}

static bool is_empty(const char *cell, const char *end)
{
	return cell + strspn(cell, " \"") >= end;
}

/*
 * Returns how many cells there are, but for empty ones past the last column. If
 * there are still too many, the separators are taken to be part of the text.
 */
static int split(const struct section *t, char *line, char **cells)
{
	char *starts[COLUMN_LIMIT], *ends[COLUMN_LIMIT];
	int n = 0, kept = 0;

	do {
		starts[n] = n ? ends[n - 1] + 1 : line;
		ends[n] = end_of_cell(starts[n], t->separator);
	} while (*ends[n++] && n < COLUMN_LIMIT);
	while (n > 0 && n > t->n_columns &&
	       is_empty(starts[n - 1], ends[n - 1]))
		n--;
	for (int i = 0; i < n; i++) {
		char *start = starts[i];

		while (kept == t->text_column && i + 1 < n &&
		       kept + n - i > t->n_columns)
			i++;
		*ends[i] = '\0';
		cells[kept++] = unquote(start);
	}
	return kept;
}

/* The next line of the section that is neither empty nor a comment, or NULL. */
static char *next_line(struct section *t)
{
	struct text_file *f = t->file;

	while (f->at + 1 < f->count &&
	       !section_marker(f->lines[f->at + 1], "END_").len &&
	       !section_marker(f->lines[f->at + 1], "START_").len) {
		char *line = f->lines[++f->at];

		if (line[strspn(line, PADDING)] &&
		    line[strspn(line, BLANKS)] != '#')
			return line;
	}
	return NULL;
}

void section_open(struct section *t, struct text_file *f, const char *name)
{
	for (f->at = 0; f->at < f->count; f->at++)
		if (is_named(section_marker(f->lines[f->at], "START_"), name))
			break;
	section_open_here(t, f, name);
}

void section_open_here(struct section *t, struct text_file *f, const char *name)
{
	char *header;

	*t = (struct section){ f, name, .text_column = -1 };
	header = next_line(t);
	if (!header)
		return;
	header = text_trim(header);
	t->separator = header[strcspn(header, SEPARATORS)];
	t->n_columns = split(t, header, t->headings);
	if (t->n_columns == COLUMN_LIMIT)
		section_fail(t, "%s has %d columns or more", name,
			     COLUMN_LIMIT);
}

bool is_heading(const char *text, const char *heading)
{
	for (; *text; text++)
		if (*text != ' ' && tolower((unsigned char)*text) !=
					    tolower((unsigned char)*heading++))
			return false;
	return !*heading;
}

int section_column(const struct section *t, const char *heading)
{
	for (int i = 0; i < t->n_columns; i++)
		if (is_heading(t->headings[i], heading))
			return i;
	return -1;
}

int section_needs(struct section *t, const char *heading)
{
	int column = section_column(t, heading);

	if (column < 0 && t->n_columns)
		section_fail(t, "the header of %s lacks the column %s", t->name,
			     heading);
	return column;
}

bool section_next(struct section *t)
{
	char *line = t->failed ? NULL : next_line(t);
	int n = line ? split(t, line, t->cells) : 0;

	if (line && n != t->n_columns)
		section_fail(
			t,
			"this row has %d values, and the header of %s has %d",
			n, t->name, t->n_columns);
	return line && !t->failed;
}

const char *cell_text(const struct section *t, int column)
{
	return column < 0 ? "" : t->cells[column];
}

uint64_t cell_number(struct section *t, int column, uint64_t max)
{
	static const char *const no_values[] = { "", "-1", "N/A", "NA", "ERR" };
	const char *text = cell_text(t, column);
	uint64_t value;
	char *end;

	if (!isdigit((unsigned char)*text) && FIND_WORD(no_values, text) >= 0)
		return NO_VALUE;
	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno)
		section_fail(t, "%s is \"%.40s\", which is not a whole number",
			     t->headings[column], text);
	else if (value >= NO_VALUE - 1)
		return NO_VALUE;
	else if (value > max)
		section_fail(t, "%s is %s, which is too large",
			     t->headings[column], text);
	return t->failed ? NO_VALUE : value;
}

uint64_t cell_or_zero(struct section *t, int column, uint64_t max)
{
	uint64_t value = cell_number(t, column, max);

	return value == NO_VALUE ? 0 : value;
}
