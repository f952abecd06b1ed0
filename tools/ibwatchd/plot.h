/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One cable's past, summed into a fixed number of steps for the page's plot. */
#ifndef IBWATCH_PLOT_H
#define IBWATCH_PLOT_H

#include "daemon.h"

/* The filter gives the times. NULL if there is nothing to read them from. */
json_t *plot_json(const struct daemon *daemon, const struct port *port,
		  const struct event_filter *times, int64_t now,
		  struct fault *fault);

#endif
