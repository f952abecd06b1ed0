/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a file tells of a fabric at one moment, whichever tool wrote it. */
#ifndef IBWATCH_CAPTURE_H
#define IBWATCH_CAPTURE_H

#include "complaints.h"
#include "fabric.h"
#include "managers.h"
#include "text_file.h"
#include "tools/util/json_tree.h"

#define CAPTURE_PORTS_LIMIT 2000000

/* The PortState of a link that has trained, where a file says no more than that. */
#define PORT_LINKED 15

#define LAST_UNICAST_LID 0xbfff

enum capture_format { NO_CAPTURE, DUMP, IBDIAGNET, IBNETDISCOVER };

/* What a run and those before it add up to. */
struct history {
	int64_t begin;
	bool began_with_clear;
	struct time_ranges
		unwatched; /* a later run cleared what was counted then */
	size_t runs_with_remarks; /* before the last run */
	int64_t last_with_remarks;
	struct buf events; /* as records */
	uint64_t seq; /* of the last */
};

/* Start it zeroed. Set fabric.without_counters if only the cables matter. */
struct capture {
	enum capture_format format;
	struct fabric fabric;
	size_t n_ports; /* it may start at those of other runs, as they share the limit */
	int64_t time; /* Unix time in ms; it stays as it was if the file names none */
	int64_t interval_ms; /* over which the counters' rises were taken, or 0 */
	bool has_date, has_counts;
	bool has_cleared; /* the counters, before it read them */
	uint64_t local_port; /* the GUID of the port that the tool ran on, or 0 */
	struct managers managers;
	struct texts remarks; /* sentences on what is left out */
	size_t n_remarks;
	struct complaints complaints;
	struct history history; /* from capture_follow() */
};

/* The format that this line belongs to, if it gives one away. */
enum capture_format capture_format_of(const char *line);
/* Reads a file that stands at such a line. Free the capture even if this fails. */
bool capture_read(struct capture *capture, struct text_file *file);
void capture_free(struct capture *capture);

/*
 * The file that a path stands for. That is the .db_csv of a directory of
 * ibdiagnet's or of a .net_dump_ext, and otherwise the path itself. The caller
 * frees it. Fails with NULL.
 */
char *capture_path(const char *path, struct fault *fault);

/* The line on which a port's cable is described, or with 0 the node; or 0. */
unsigned int capture_line(const struct node *node, unsigned int num);

/* Why a capture cannot follow another as a run of the same history, or NULL. */
const char *capture_mismatch(const struct capture *capture,
			     const struct capture *before);
/*
 * Adds to a capture what is known from the run before, and the events that lead from
 * that one to this. `before` is NULL for the first run; any other is used up.
 */
void capture_follow(struct capture *capture, struct capture *before);
/* After that, appends the records of a dump, without its header and end, a line for each. */
void capture_write(struct buf *out, struct capture *capture);

#endif
