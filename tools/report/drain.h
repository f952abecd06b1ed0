/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a scheduler is told: /check, /drain and the metric, from the table of hosts. */
#ifndef IBWATCH_DRAIN_H
#define IBWATCH_DRAIN_H

#include "tools/judge/answer.h"

/*
 * One line for the hosts that an answer has chosen, which is safe in a shell: "ok",
 * "drain: REASON" or "unknown: REASON". `doubt` is as for answer_init().
 */
void report_check(FILE *out, const struct answer *answer, const char *doubt);
/*
 * Writes a line for each host that is not "ok": its name, a blank, and what
 * report_check() says. Returns how many hosts there are in all.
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
