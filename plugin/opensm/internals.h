/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* OpenSM's headers, and what the files that use them share. */
#ifndef IBWATCH_INTERNALS_H
#define IBWATCH_INTERNALS_H

/* First, or osm_opensm_t silently gets another layout than OpenSM's. */
#include <opensm/osm_config.h>

#include <opensm/osm_event_plugin.h>
#include <opensm/osm_opensm.h>
#include <opensm/osm_perfmgr.h>
#include <opensm/osm_version.h>

#include <limits.h>
#include <stdio.h>

#include "plugin/sm.h"

/* A word that OpenSM's threads write while we look. */
#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)

/* Only in the callback for SUBNET_UP: any other may deadlock on the lock. */
struct topology *copy_topology(osm_opensm_t *osm, struct routes_memory *routes);

/* Only in a counter callback, under the lock of the counter database. */
bool copy_reading(osm_opensm_t *osm, const osm_epi_port_id_t *id,
		  enum bank bank, struct reading *reading);

#endif
