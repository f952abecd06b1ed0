/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Cabling plans as they are written: lists of cables, not yet tied to a fabric. */
#ifndef IBWATCH_PLAN_H
#define IBWATCH_PLAN_H

#include "fabric.h"
#include "tools/import/dump.h"
#include "tools/util/json_tree.h"
#include "tools/import/text_file.h"

#define PLAN_SIZE_LIMIT (256 << 20)
#define PLAN_PORTS_LIMIT 2000000

/* What a file does not say is 0 or NULL. Every end has a name. */
struct plan_end {
	char *name;
	char *label; /* of a port that is not given by its number */
	char *location; /* where people find it, such as a rack */
	uint64_t guid, port_guid;
	uint8_t num, kind, last_port;
};

struct plan_cable {
	struct plan_end ends[2]; /* without the second, the port is to be free */
	struct rate rate;
	struct origin origin;
};

/* A zeroed plan is empty. */
struct plan {
	struct plan_cable *cables;
	size_t count;
	bool is_whole; /* a cable that it does not have should not be there */
	struct fault remark; /* on something that was not understood, or "" */
};

/* These add a file in any format to the plan. The path must outlive it. */
bool plan_parse(struct plan *plan, const char *path, const char *text,
		struct fault *fault);
bool plan_read(struct plan *plan, const char *path, struct fault *fault);
/* Reads a plan's file, or the .db_csv in a directory, for plan_parse(). */
bool plan_text(const char *path, struct buf *text, struct fault *fault);
void plan_free(struct plan *plan);

/* The formats that are only plans. Those that hold a whole fabric are in import/. */

/* Each format has a test for a line of its own, and a reader from that line on. */
bool is_port_list_line(const char *line), is_sheet_header(const char *line);
bool read_port_list(struct plan *plan, struct text_file *f),
	read_sheet(struct plan *plan, struct text_file *f);

#endif
