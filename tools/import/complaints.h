/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a file holds against a port, and no collector's record has a place for. */
#ifndef IBWATCH_COMPLAINTS_H
#define IBWATCH_COMPLAINTS_H

#include "tools/util/json_tree.h"

#define COMPLAINT_LIMIT 10000

enum complaint_kind {
	FLAGGED_RATE, /* ibdiagnet found an error rate past its threshold */
	FLAGGED_RAW_RATE, /* the same, before FEC */
	NEW_BLOCKS, /* uncorrectable FEC blocks, in the interval */
	OLD_BLOCKS, /* those of the first reading, no older than the interval */
	INVALID_LID,
	N_COMPLAINT_KINDS
};

struct complaint {
	enum complaint_kind kind;
	uint64_t guid; /* of the node */
	uint8_t num;
	int64_t time; /* Unix time in ms */

	/* Of a flagged rate: ibdiagnet's own words. */
	char text[256];

	/* Of blocks. */
	int64_t interval_ms; /* before the time; 0 if it is not known */
	uint64_t blocks, drops; /* that the port counted in it */
	double allowed; /* the blocks that its limit allows in an hour */
};

/* The latest run's come first. */
struct complaints {
	struct complaint *list;
	size_t count;
};

/* Appends the member `complaints` to a `status` record. */
void complaints_write(struct buf *b, const struct complaints *all);
/* The reverse. The caller frees the list. */
struct complaints complaints_read(const json_t *status);

#endif
