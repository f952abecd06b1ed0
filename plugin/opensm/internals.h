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

#define for_each_osm_node(n, osm)                                            \
	for (osm_node_t *n =                                                 \
		     (osm_node_t *)cl_qmap_head(&(osm)->subn.node_guid_tbl); \
	     &n->map_item != cl_qmap_end(&(osm)->subn.node_guid_tbl);        \
	     n = (osm_node_t *)cl_qmap_next(&n->map_item))

static inline void *map_lookup(const cl_qmap_t *map, uint64_t guid)
{
	cl_map_item_t *item = cl_qmap_get(map, guid);

	return item == cl_qmap_end(map) ? NULL : item;
}

/* A standby's discoveries belong to its counter sweeps. */
static inline bool runs_heavy_sweeps(const osm_opensm_t *osm)
{
	uint8_t state = PEEK(osm->subn.sm_state);

	return state == IB_SMINFO_STATE_MASTER ||
	       state == IB_SMINFO_STATE_DISCOVERING;
}

/* The caller of these four holds OpenSM's lock. */
bool is_cut_off(osm_opensm_t *osm);
bool discovery_is_over(osm_opensm_t *osm);
void copy_name(char name[MANAGER_NAME_SIZE], const osm_node_t *node);
/* Notices a discovery that repeats, and then looks for duplicate GUIDs. */
void follow_discovery(osm_opensm_t *osm, struct manager_memory *memory);

/* Only in the callback for SUBNET_UP: any other may deadlock on the lock. */
struct topology *copy_topology(osm_opensm_t *osm, struct routes_memory *routes);

/* Only in a counter callback, under the lock of the counter database. */
bool copy_reading(osm_opensm_t *osm, const osm_epi_port_id_t *id,
		  enum bank bank, struct reading *reading);

#endif
