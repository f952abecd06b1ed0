/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What report_check() says of each host, for all hosts in one pass. */
#ifndef IBWATCH_DRAIN_H
#define IBWATCH_DRAIN_H

#include "answer.h"

/*
 * Writes a line for each host that is not "ok": its name, a blank, and what
 * report_check() says. `doubt` is as for answer_init(). Returns how many hosts
 * there are in all.
 */
size_t report_drain(FILE *out, const struct judgement *judgement,
		    const char *doubt);
/* A series for each host that is to be drained. */
void report_drain_prometheus(FILE *out, const struct judgement *judgement);

/*
 * Writes "3, 7" for the marks that have set evidence of the chosen nodes aside, or
 * are on their findings. NULL chooses all hosts. A long list ends in "more".
 */
void list_marks(struct buf *ids, const struct judgement *judgement,
		const bool *chosen);

#endif
