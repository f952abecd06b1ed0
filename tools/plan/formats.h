/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The formats that are only plans. Those that hold a whole fabric are in import/. */
#ifndef IBWATCH_FORMATS_H
#define IBWATCH_FORMATS_H

#include "plan.h"
#include "tools/import/text_file.h"

/* Each format has a test for a line of its own, and a reader from that line on. */
bool is_port_list_line(const char *line), is_sheet_header(const char *line);
bool read_port_list(struct plan *plan, struct text_file *f),
	read_sheet(struct plan *plan, struct text_file *f);

#endif
