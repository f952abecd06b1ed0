// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A spreadsheet with a row for each cable, saved as text. UFM calls it NDT. */
#include <ctype.h>

#include <csv.h>

#include "plan.h"
#include "name_index.h"

#define SEPARATORS ",;\t|"

/* The columns before RATE_CELL are needed. */
enum {
	START_DEVICE,
	START_PORT,
	END_DEVICE,
	END_PORT,
	RATE_CELL,
	START_LOCATION,
	END_LOCATION,
	N_COLUMNS
};

static const char *const column_names[N_COLUMNS] = {
	"StartDevice", "StartPort",	"EndDevice",  "EndPort",
	"Rate",	       "StartLocation", "EndLocation"
};

struct sheet {
	struct csv_parser csv;
	char separator;
	char **cells; /* of the row that is being read */
	size_t n_cells;
	bool row_has_ended;
	int *columns; /* what the header calls each place in a row, or -1 */
	size_t n_columns;
};

static void take_cell(void *text, size_t len, void *context)
{
	char *cell = must(strndup(len ? text : "", len));
	struct sheet *s = context;

	/* Excel saves a no-break space as this one byte, which starts no UTF-8 letter. */
	for (char *p = cell; (p = strchr(p, '\xa0')); p++)
		if (p == cell || !(p[-1] & 0x80))
			*p = ' ';
	*APPEND(s->cells, s->n_cells) = cell;
}

static void end_row(int terminator, void *context)
{
	((struct sheet *)context)->row_has_ended = true;
}

/* A row may go on over several lines, inside quotes. */
static void feed_line(struct sheet *s, const char *line)
{
	s->row_has_ended = false;
	csv_parse(&s->csv, line, strlen(line), take_cell, end_row, s);
	csv_parse(&s->csv, "\n", 1, take_cell, end_row, s);
}

static void forget_row(struct sheet *s)
{
	while (s->n_cells)
		free(s->cells[--s->n_cells]);
}

static void sheet_free(struct sheet *s)
{
	forget_row(s);
	free(s->cells);
	free(s->columns);
	csv_free(&s->csv);
}

/* "#Fields:StartDevice" and "start device" are StartDevice. */
static int column_of(const char *heading)
{
	static const char *const in_ufm[N_COLUMNS] = {
		[START_LOCATION] = "StartDeviceLocation",
		[END_LOCATION] = "EndDeviceLocation",
	};
	const char *colon = strchr(heading, ':');
	char letters[24] = "";
	size_t len = 0;
	int column;

	for (const char *p = colon && colon[1] ? colon : heading;
	     *p && len < sizeof(letters) - 1; p++)
		if (isalnum((unsigned char)*p))
			letters[len++] = *p;
	column = FIND_WORD(column_names, letters);
	return column >= 0 ? column : FIND_WORD(in_ufm, letters);
}

/* If the row is a header, it gives the columns from here on. */
static bool take_header(struct sheet *s)
{
	const unsigned int needed = BIT(RATE_CELL) - 1;
	unsigned int found = 0;

	for (size_t i = 0; i < s->n_cells; i++)
		if (column_of(s->cells[i]) >= 0)
			found |= BIT(column_of(s->cells[i]));
	if ((found & needed) != needed)
		return false;
	for (s->n_columns = 0; s->n_columns < s->n_cells;) {
		int column = column_of(s->cells[s->n_columns]);

		*APPEND(s->columns, s->n_columns) = column;
	}
	return true;
}

/* The header tells the separator. On success, the sheet must be freed. */
static bool sheet_open(struct sheet *s, const char *header)
{
	for (const char *c = SEPARATORS; *c; c++) {
		*s = (struct sheet){ .separator = *c };
		csv_init(&s->csv, CSV_REPALL_NL);
		csv_set_delim(&s->csv, (unsigned char)*c);
		feed_line(s, header);
		if (s->row_has_ended && take_header(s))
			return true;
		sheet_free(s);
	}
	return false;
}

bool is_sheet_header(const char *line)
{
	struct sheet s;

	if (!strcasestr(line, "device") || !sheet_open(&s, line))
		return false;
	sheet_free(&s);
	return true;
}

/* "21", "Port 21" or "P21"; anything else is a label. False for no such number. */
static bool read_end(struct plan_end *end, const char *device, const char *port)
{
	const char *digits = port;
	unsigned long num;
	char *rest;

	end->name = copy_name(device, strlen(device));
	parse_any_guid(device, &end->port_guid);
	if (tolower((unsigned char)*port) == 'p')
		digits += strncasecmp(port, "port", 4) ? 1 : 4;
	digits += strspn(digits, BLANKS "_");
	num = strtoul(digits, &rest, 10);
	if (rest == digits || (*rest && strcmp(rest, ".0") != 0)) {
		end->label = copy_name(port, strlen(port));
		return true;
	}
	end->num = (uint8_t)num;
	return num && num <= UINT8_MAX;
}

/* Whether a text has enough of a separator to be a cable's row. */
static bool looks_like_row(const char *text, char separator)
{
	int n = 0;

	while (text && (text = strchr(text, separator)) && text++)
		n++;
	return n >= END_PORT;
}

/* A row that is no cable may be a title or a spare port, but nothing else. */
static bool check_other_row(struct text_file *f, const char *const *cell,
			    struct origin at)
{
	int filled = 0, empty = 0;

	for (int i = END_PORT; i >= 0; i--) {
		filled += !!*cell[i];
		empty = *cell[i] ? empty : i;
		for (const char *c = SEPARATORS; *c; c++)
			if (looks_like_row(cell[i], *c))
				return fail_at(
					f->fault, at,
					"this row has another separator than the header");
	}
	if (filled < 2 || !(*cell[END_DEVICE] || *cell[END_PORT]) ||
	    !(*cell[START_DEVICE] || *cell[START_PORT]))
		return true;
	return fail_at(f->fault, at, "%s is empty", column_names[empty]);
}

static bool read_row(struct plan *plan, struct text_file *f, struct sheet *s,
		     struct origin at)
{
	const char *cell[N_COLUMNS] = { "", "", "", "", "", "", "" };
	struct plan_cable *c;

	if (!s->n_cells || take_header(s) || *s->cells[0] == '#')
		return true;
	for (size_t i = 0; i < s->n_cells; i++) {
		if (looks_like_row(strchr(s->cells[i], '\n'), s->separator))
			return fail_at(f->fault, at, "a quote is not closed");
		if (i < s->n_columns && s->columns[i] >= 0 &&
		    !*cell[s->columns[i]])
			cell[s->columns[i]] = text_trim(s->cells[i]);
	}
	for (int i = 0; i <= END_PORT; i++)
		if (!*cell[i])
			return check_other_row(f, cell, at);
	c = APPEND(plan->cables, plan->count);
	c->origin = at;
	for (int i = 0; i < 2; i++)
		if (*cell[START_LOCATION + i])
			c->ends[i].location =
				copy_name(cell[START_LOCATION + i], NAME_LIMIT);
	if (*cell[RATE_CELL] && !rate_parse_typed(cell[RATE_CELL], &c->rate))
		fail_at(&plan->remark, at,
			BAD_RATE_TEXT ", and is not checked");
	return (read_end(&c->ends[0], cell[START_DEVICE], cell[START_PORT]) &&
		read_end(&c->ends[1], cell[END_DEVICE], cell[END_PORT])) ||
	       fail_at(f->fault, at, "ports are numbered from 1 to 255");
}

bool read_sheet(struct plan *plan, struct text_file *f)
{
	struct origin start = here(f);
	struct sheet s;
	bool ok = sheet_open(&s, f->lines[f->at]);

	if (!ok)
		return false;
	while (ok && ++f->at < f->count) {
		if (s.row_has_ended) {
			forget_row(&s);
			start = here(f);
		}
		feed_line(&s, f->lines[f->at]);
		ok = !s.row_has_ended || read_row(plan, f, &s, start);
	}
	if (!s.row_has_ended)
		ok = fail_at(f->fault, start, "a quote is not closed");
	sheet_free(&s);
	return ok;
}
