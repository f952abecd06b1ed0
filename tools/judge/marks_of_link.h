/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What marks and new serials do to a link's evidence, and to its findings. */
#ifndef IBWATCH_MARKS_OF_LINK_H
#define IBWATCH_MARKS_OF_LINK_H

#include "finding.h"

/* Up to the time that is judged. */
struct marks_of_link *marks_of_link(const struct evidence *evidence,
				    const struct port *port);
void marks_of_link_free(struct marks_of_link *marks);
bool has_marks(const struct link *link);

/* The time before which nothing counts, for a mark or a new serial; or 0. */
int64_t last_repair(const struct link *link);

/*
 * Whether something came before a repair, or during maintenance. If a mark is the
 * reason, it sets *mark, unless that is NULL.
 */
bool marks_cover(const struct marks_of_link *marks, struct stamp when,
		 const struct mark **mark);
/* Labels the outages that were part of the work. */
void label_outages(const struct evidence *evidence, struct link *link);

/* Gives a symptom its link's latest mark, or the maintenance that it is in. */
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

/* serials.c: what follows from knowing a cable by its serial. */

/* When a new cable or module last came to either end of a link, or 0. */
int64_t last_swap(const struct evidence *e, const struct port *port);
/* What is known of the module in a port, or NULL. */
const struct module_label *label_at(const struct evidence *e,
				    const struct port *port);
/* Appends each new serial as a repair. */
void add_swaps(struct repairs *repairs, const struct evidence *e,
	       const struct port *port);

#endif
