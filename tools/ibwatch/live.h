/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Reads ports now, as the poller does. It only ever sends Get. */
#ifndef IBWATCH_LIVE_H
#define IBWATCH_LIVE_H

#include "tools/client/status.h"
#include "tools/util/json_tree.h"

/*
 * Reads the ports twice, a second apart, and puts the readings and increments
 * in their meters. details[i] gets an object with the finer counters that port
 * i has, or NULL if it did not answer. The queries leave from the collector's
 * port if that is a local one, with the key of its settings.
 */
bool read_live(struct port *const *ports, size_t n, const struct status *status,
	       json_t **details, struct fault *fault);

#endif
