/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One finding, for people and as the record that ibwatch(1) describes. */
#ifndef IBWATCH_WORDING_H
#define IBWATCH_WORDING_H

#include "tools/judge/finding.h"

/* Which link or switch it is about. The caller frees it. */
char *finding_heading(struct view view);
/* The lines below that: the evidence, where it is, its mark and what to do. */
void print_finding_body(FILE *out, struct view view);
/* A symptom's summary as a sentence. The caller frees it. */
char *summary_sentence(const struct symptom *symptom);

json_t *finding_json(struct view view);
json_t *repairs_json(const struct repairs *repairs);

json_t *mark_json(const struct mark *mark);

/* The findings' records by id, as they are stored for the next start and for `path`. */
json_t *findings_note(const struct findings *findings);

#endif
