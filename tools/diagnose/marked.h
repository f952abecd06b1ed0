/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What marks do to the evidence and to the findings. */
#ifndef IBWATCH_MARKED_H
#define IBWATCH_MARKED_H

#include "finding.h"

/* Excuses what a cable did before a repair, or during maintenance. */
void excuse_marked_times(const struct evidence *evidence, struct cable *cable);

/* The time of a cable's latest repair by a mark, or also by a new serial; or 0. */
int64_t last_marked_repair(const struct evidence *evidence,
			   const struct port *port);
int64_t last_repair(const struct evidence *evidence, const struct port *port);

/* Lets a finding tell of its cable's repairs, and of maintenance. */
void mark_finding(const struct evidence *evidence, struct finding *finding);
/* Gives the worst finding of a cable its `known` mark, if that still applies. */
void mark_if_known(const struct evidence *evidence, struct findings *group);

/* The repairs of the cable at a port, oldest first, as a JSON list. */
json_t *repairs_json(const struct evidence *evidence, const struct port *port);

/* Whether a mark's reason has passed, so that it must not come to life again. */
bool mark_has_lapsed(const struct evidence *evidence, const struct mark *mark,
		     const json_t *record);

#endif
