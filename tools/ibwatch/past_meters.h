/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* For `top`: a window of the history, in the shape of one long sweep. */
#ifndef IBWATCH_PAST_METERS_H
#define IBWATCH_PAST_METERS_H

#include "command.h"
#include "tools/model/series.h"

struct past_meters {
	struct intake intake;
	struct past_end {
		double ms; /* that has samples */
		struct traffic_sample traffic;
	} * ends;
};

/* Fills call->snapshot with what --since, --until and --db ask for, or dies. */
void past_meters_load(struct past_meters *m, struct call *call);
struct traffic_sample past_traffic(const struct past_meters *m,
				   const struct port *port);
void past_meters_free(struct past_meters *m);

#endif
