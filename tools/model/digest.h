/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the rules need of the history's series, in a few bytes for each end. */
#ifndef IBWATCH_DIGEST_H
#define IBWATCH_DIGEST_H

#include "series.h"

#define TREND_DAYS 7

/* The steps in which a port waited past the limit. Times are Unix time in ms. */
struct stall {
	int64_t first, last; /* 0 if there is none */
	int64_t worst; /* the start of that step */
	float peak; /* the share of its worst sweep */
	bool at_least;
};

/* Both arrays are by end_index(), and may be shorter than the inventory. */
struct digest {
	struct stalls {
		struct stall as_root, held_up;
		struct moments when; /* of both */
		size_t root; /* that held it up in the worst of those */
	} * stalls;
	size_t n_stalls;
	int64_t oldest; /* the end of the first step with any */

	struct days {
		struct {
			float bits, errors; /* effective ones */
		} ago[TREND_DAYS];
	} * days;
	size_t n_days;
	int64_t days_end;
};

/* A step may be added again as it grows. `limit` is stall_percent. */
void digest_add_traffic(struct digest *d, const struct step *step,
			const struct inventory *inv, double limit);
/* `days_end` must have been set. */
void digest_add_phy(struct digest *d, const struct step *step,
		    const struct inventory *inv);
void digest_free(struct digest *d);

#endif
