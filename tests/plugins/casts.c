// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Logs each data event whose unicast and multicast fields are not all zero. */
#include "plugin/opensm/internals.h"

static void *create(osm_opensm_t *osm)
{
	return osm;
}

static void destroy(void *osm)
{
}

static void report(void *context, osm_epi_event_id_t id, void *event)
{
	const osm_epi_dc_event_t *e = event;
	osm_opensm_t *osm = context;

	if (id == OSM_EVENT_ID_PORT_DATA_COUNTERS &&
	    (e->unicast_xmit_pkts | e->unicast_rcv_pkts |
	     e->multicast_xmit_pkts | e->multicast_rcv_pkts))
		osm_log(&osm->log, OSM_LOG_ERROR,
			"casts: %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
			"\n",
			e->unicast_xmit_pkts, e->unicast_rcv_pkts,
			e->multicast_xmit_pkts, e->multicast_rcv_pkts);
}

__attribute__((visibility("default")))
osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, destroy, report };
