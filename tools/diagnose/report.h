/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A diagnosis for people and for programs. */
#ifndef IBWATCH_REPORT_H
#define IBWATCH_REPORT_H

#include "diagnosis.h"

json_t *finding_json(const struct finding *finding);
/* One line for each finding. */
void report_lines(FILE *out, const struct diagnosis *diagnosis);
/* The whole of it in one object. */
json_t *report_json(const struct diagnosis *diagnosis);

/*
 * The first line is a monitoring plugin's. `paints`, unless NULL, has an escape
 * code for each severity and then one that ends it.
 */
void report_text(FILE *out, const struct diagnosis *diagnosis,
		 const char *const *paints);
void report_prometheus(FILE *out, const struct diagnosis *diagnosis);

#endif
