/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric as it was at the time that is judged, which may be the present. */
#ifndef IBWATCH_AS_OF_H
#define IBWATCH_AS_OF_H

#include "explain.h"
#include "tools/model/marks.h"

/*
 * Gives a whole fabric the cabling, the states and the rates of that time, and
 * takes out what had been replaced or retired by then. All nodes are then chosen.
 */
void set_fabric_as_of(struct snapshot *snapshot, const struct scope *scope,
		      const struct marks *marks);

#endif
