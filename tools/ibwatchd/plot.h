/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One cable's past, summed into a fixed number of steps for the page's plot. */
#ifndef IBWATCH_PLOT_H
#define IBWATCH_PLOT_H

#include "tools/diagnose/evidence.h"

json_t *plot_json(const struct evidence *evidence, const struct port *port);

#endif
