/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Follows the cables from one snapshot to the next, and tells each change. */
#ifndef IBWATCH_CABLING_H
#define IBWATCH_CABLING_H

#include "watch.h"

/* The snapshot's nodes must be in the table. */
void cabling_update(struct watch *w, const struct snapshot *snapshot);
/* Runs the link check again, after a change of settings or names. */
void cabling_recheck(struct watch *w);

#endif
