/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What marks and new serials do to a link's evidence, and to its findings. */
#ifndef IBWATCH_MARKS_OF_LINK_H
#define IBWATCH_MARKS_OF_LINK_H

#include "finding.h"

/* Up to the time that is judged. */
const struct care *care_create(const struct evidence *evidence,
			       const struct port *port);
void care_destroy(const struct care *care);

static inline bool care_is_empty(const struct care *care)
{
	return !care->repair && !care->swapped && !care->maintenance.count;
}

/* The time of the latest repair, by a mark or by a new serial; or 0. */
int64_t last_repair(const struct link *link);

/*
 * Whether something came before a repair, or during maintenance. If a mark is the
 * reason, it sets *mark, unless that is NULL.
 */
bool care_covers(const struct care *care, struct stamp when,
		 const struct mark **mark);
/* Labels those that were part of the work. Returns a mark that has excused any. */
const struct mark *label_outages(const struct care *care,
				 struct outages *outages);

/* Lets a symptom tell of its link's repairs, and of maintenance. */
void mark_symptom(const struct evidence *evidence, struct symptom *symptom);
/* The maintenance that a link or switch is in, or NULL. */
const struct mark *maintenance_at(const struct evidence *evidence,
				  const struct port *port);
/* All of them. Of the evidence, this reads only the scope, the snapshot and the marks. */
struct repairs repairs_of(const struct evidence *evidence,
			  const struct port *port);
/* Gives a finding its repairs, and its `known` mark if that still applies. */
void mark_finding(const struct evidence *evidence, struct finding *finding);

/* Whether a mark's reason has passed, so that it must not come to life again. */
bool mark_has_lapsed(const struct evidence *evidence, const struct mark *mark,
		     const struct finding *finding);

#endif
