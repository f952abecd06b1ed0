/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* All that the page shows of one cable: its plot, its modules and what befell it. */
#ifndef IBWATCH_CABLE_HISTORY_H
#define IBWATCH_CABLE_HISTORY_H

#include "tools/ibwatchd/daemon.h"

/* The filter gives the times. NULL if there is nothing to read them from. */
json_t *cable_history_json(struct daemon *daemon,
			   const struct published *published,
			   const struct port *port, const struct window *times,
			   int64_t now, struct fault *fault);

#endif
