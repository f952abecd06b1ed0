/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An answer for people and for programs. */
#ifndef IBWATCH_REPORT_H
#define IBWATCH_REPORT_H

#include "tools/judge/answer.h"
#include "tools/judge/finding.h"

enum form { JSON_FORM, TEXT_FORM, REPORT_FORM, CSV_FORM, N_FORMS };

extern const char *const form_names[N_FORMS];

/* One line for each finding. */
void report_lines(FILE *out, const struct answer *answer);
/* The whole of it in one object. */
json_t *report_json(const struct answer *answer);
/*
 * The first line is a monitoring plugin's. `paints`, unless NULL, has an escape
 * code for each severity and then one that ends it.
 */
void report_text(FILE *out, const struct answer *answer,
		 const char *const *paints);
/* Its two parts. */
void report_findings(FILE *out, const struct answer *answer,
		     const char *const *paints);
void report_caveats(FILE *out, const struct answer *answer);
/* The work list, and the ids of its findings in the same order. */
void report_csv(FILE *out, const struct answer *answer);
json_t *work_list_json(const struct answer *answer);
void report_prometheus(FILE *out, const struct answer *answer);

/* wording.c: one finding, for people and as the record that ibwatch(1) describes. */

/* Which link or switch it is about. The caller frees it. */
char *finding_heading(struct view view);
/* The lines below that: the evidence, where it is, its mark and what to do. */
void print_finding_body(FILE *out, struct view view);

json_t *finding_json(struct view view);

/* News of the watching itself, in the shape of a finding. It takes over the summary. */
json_t *watching_json(const char *id, enum severity severity, json_t *summary,
		      const char *action, int64_t time);
json_t *mark_json(const struct mark *mark);

/* incident_report.c: incidents as users see them. */

/* The record that ibwatch(1) describes. */
json_t *incident_json(const struct incident *incident);
/* Sets how it stands in a finding's record. It may be NULL. */
void set_incident_members(json_t *record, const struct incident *incident);
/* The incident of a lost collector, in the shape of a finding. */
json_t *collector_json(const struct incident *incident);
/* One line, indented. */
void print_step(FILE *out, const struct repair_step *step);

/* drain.c: what a scheduler is told: /check, /drain and the metric, from the table of hosts. */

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
