// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

struct libscols_table *table_create(const char *const *headings)
{
	struct libscols_table *table = must(scols_new_table());

	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (; *headings; headings++) {
		bool right = **headings == '>';

		must(scols_table_new_column(table, *headings + right, 0,
					    right ? SCOLS_FL_RIGHT : 0));
	}
	return table;
}

void table_add(struct libscols_table *table, const char *const *cells)
{
	struct libscols_line *line = must(scols_table_new_line(table, NULL));

	for (size_t i = 0; cells[i]; i++)
		scols_line_set_data(line, i, cells[i]);
}

void table_print(struct libscols_table *table)
{
	if (scols_table_get_nlines(table))
		scols_print_table(table);
	scols_unref_table(table);
}
