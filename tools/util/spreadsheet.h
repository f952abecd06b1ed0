/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Cells of a CSV file, which stay text when a spreadsheet opens it. */
#ifndef IBWATCH_SPREADSHEET_H
#define IBWATCH_SPREADSHEET_H

#include <stdio.h>

#include "event.h"

/* Each starts with its comma. A name stays text even if it looks like a number. */
void put_cell(FILE *out, const char *text, bool is_name);
/* Three cells: the name, the port's number and the GUID. */
void put_end_cells(FILE *out, struct end end);

#endif
