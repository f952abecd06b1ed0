/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What there is to tell about a port, in a log line and in an event alike. */
#ifndef IBWATCH_CHANGE_H
#define IBWATCH_CHANGE_H

#include "fabric.h"

enum link_event { CAME_UP, WENT_DOWN, MOVED, DEGRADED, RESTORED };

struct link_change {
	enum link_event event;
	const struct port *port;
	const struct port *was; /* MOVED: the port's peer until now */
	struct rate rate;
};

/* The latest increments of a set of a port's counters. */
struct increment {
	const struct port *port;
	uint32_t counters; /* those that rose */
	unsigned int flags; /* but for FLAG_SATURATED, which is per counter */
	const struct bank *bank;
};

#endif
