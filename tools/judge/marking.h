/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a new mark records of the moment at which it is made. */
#ifndef IBWATCH_MARKING_H
#define IBWATCH_MARKING_H

#include "judgement.h"

/* Sets its time, by the collector's clock and seq. It lasts `length_ms`, unless that is 0. */
void stamp_mark(struct mark *mark, const struct judgement *j,
		int64_t length_ms);
/* Sets its place, and the severity and cause of the finding that it answers there. */
void place_mark(struct mark *mark, const struct judgement *j,
		struct place place);

#endif
