/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An answer for people and for programs. */
#ifndef IBWATCH_REPORT_H
#define IBWATCH_REPORT_H

#include "tools/judge/answer.h"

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
/* The work list. */
void report_csv(FILE *out, const struct answer *answer);
void report_prometheus(FILE *out, const struct answer *answer);

#endif
