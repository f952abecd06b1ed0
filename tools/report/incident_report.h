/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Incidents as users see them. */
#ifndef IBWATCH_INCIDENT_REPORT_H
#define IBWATCH_INCIDENT_REPORT_H

#include "tools/store/incident_table.h"

/* The record that ibwatch(1) describes. */
json_t *incident_json(const struct incident *incident);

#endif
