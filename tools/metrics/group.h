/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A performance group in LIKWID's file format. */
#ifndef IBWATCH_GROUP_H
#define IBWATCH_GROUP_H

#include "formula.h"

#define GROUP_SIZE_LIMIT (1 << 20)
#define GROUP_EVENT_LIMIT 512
#define GROUP_METRIC_LIMIT 512

/* The variables that come before a group's own counters. */
enum {
	VAR_TIME,
	VAR_LINK_RATE,
	VAR_LINK_WIDTH,
	VAR_LINK_BEST_RATE,
	VAR_LINK_TICK,
	VAR_BER, /* one for each kind */
	VAR_EFFECTIVE_LIMIT = VAR_BER + 3,
	VAR_TEMPERATURE,
	VAR_RX_POWER,
	N_BUILTINS = VAR_RX_POWER + 4 /* and three for a CPU */
};

#define VARIABLE_LIMIT (N_BUILTINS + GROUP_EVENT_LIMIT)

/* Where something stands in the file. */
struct file_position {
	unsigned int line, column;
};

struct group {
	char *name, *path;
	const char *summary;
	struct buf text; /* which the strings point into */
	struct buf explanation;
	struct variables variables;
	struct group_event {
		const char *name;
		struct file_position place;
		int counter; /* of ours, once the group is bound to ports */
		bool of_peer;
	} * events; /* event i feeds variable N_BUILTINS + i */
	size_t n_events;
	struct metric {
		const char *name, *source;
		struct file_position place;
		struct formula formula;
	} * metrics;
	size_t n_metrics;
	unsigned int stray_line; /* the first that a blank line cut off, or 0 */
};

/* Reads group->text, for which group->path speaks in a fault. */
bool group_parse(struct group *group, struct fault *fault);
void group_free(struct group *group);

bool group_fault(const struct group *group, struct file_position place,
		 struct fault *fault, const char *cause);

#endif
