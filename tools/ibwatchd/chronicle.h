/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* All that the page shows of one cable: its plot, its modules and what befell it. */
#ifndef IBWATCH_CHRONICLE_H
#define IBWATCH_CHRONICLE_H

#include "daemon.h"

/* The filter gives the times. NULL if there is nothing to read them from. */
json_t *chronicle_json(const struct daemon *daemon,
		       const struct edition *edition, const struct port *port,
		       const struct event_filter *times, int64_t now,
		       struct fault *fault);

#endif
