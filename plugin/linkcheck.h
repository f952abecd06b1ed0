/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Is a link as wide and as fast as it should be? */
#ifndef IBWATCH_LINKCHECK_H
#define IBWATCH_LINKCHECK_H

#include "fabric.h"
#include "settings.h"

/*
 * The rate of a link that is up. Unknown if its ends disagree, which means
 * that it retrained between OpenSM's looks at them.
 */
struct rate link_rate(const struct port *port);

/* Judges a link that is up. port->best is its history. */
struct verdict link_check(const struct port *port,
			  const struct settings *settings);

#endif
