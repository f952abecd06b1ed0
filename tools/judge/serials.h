/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What follows from knowing a cable by its serial. */
#ifndef IBWATCH_SERIALS_H
#define IBWATCH_SERIALS_H

#include "finding.h"

/* When a new cable or module last came to either end of a link, or 0. */
int64_t last_swap(const struct evidence *e, const struct port *port);
/* Whether the cable or module that the last swap took out had just been found bad. */
bool failed_before_swap(const struct evidence *e, const struct port *port);
/* What is known of the module in a port, or NULL. */
const struct module_label *label_at(const struct evidence *e,
				    const struct port *port);
/* Appends each new serial as a repair. */
void add_swaps(struct repairs *repairs, const struct evidence *e,
	       const struct port *port);

/* After the marks have had their say: tells cable and port apart by where each has failed. */
void compare_serials(const struct evidence *e, struct symptoms *symptoms);

#endif
