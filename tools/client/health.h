/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the plugin's status means: where monitoring is blind, and the remedy. */
#ifndef IBWATCH_HEALTH_H
#define IBWATCH_HEALTH_H

#include "tools/util/json_tree.h"

/*
 * A list of {cause, severity, summary, action}, worst first. The severity is
 * "warning", or "unknown" where no answer about counters can be trusted.
 */
json_t *blind_spots(const json_t *status);

/* Whether the collector is the poller; and "the poller" or "the subnet manager". */
bool is_poller(const json_t *status);
const char *collector_role(const json_t *status);

bool is_stale(const json_t *status);

/* Whether the counters, or the cabling, are current; if not, why. */
bool counters_are_current(const json_t *status, struct fault *why);
bool topology_is_current(const json_t *status, struct fault *why);

#endif
