// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "phrases.h"

#include <inttypes.h>

/*
 * A spreadsheet runs what starts like a formula, and turns what starts like a
 * number into one, unless an apostrophe comes first. Some split at semicolons.
 */
void put_cell(FILE *out, const char *text, bool is_name)
{
	fputs(",\"", out);
	if (*text && (strchr("=+-@ '", *text) ||
		      (is_name && strchr("0123456789.$(", *text))))
		putc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			putc('"', out);
		putc(*text, out);
		if (*text == ';' &&
		    strcspn(text + 1, "=+-@") == strspn(text + 1, " \"") &&
		    strpbrk(text + 1, "=+-@"))
			putc('\'', out);
	}
	putc('"', out);
}

void put_end_cells(FILE *out, struct end end)
{
	if (!end.name) {
		fputs(",,,", out);
		return;
	}
	put_cell(out, end.name, true);
	fprintf(out, end.num ? ",%u" : ",", end.num);
	fprintf(out, ",0x%016" PRIx64, end.guid);
}
