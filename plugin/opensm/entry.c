// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The plugin as OpenSM sees it. */
#include "internals.h"

#include <errno.h>

#include "plugin/worker.h"

#define CONFIG_OPTION "--ibwatch-config="

#define TRAP_PORT_LEFT 65

/* These pointers lead back into the same struct, so none is followed. */
static bool layout_matches(const osm_opensm_t *osm)
{
	return osm->subn.p_osm == osm && osm->sm.p_subn == &osm->subn &&
	       osm->sm.p_log == &osm->log && osm->sm.p_lock == &osm->lock;
}

/* The file that event_plugin_options names, or "". */
static void find_config(const char *options, char path[PATH_MAX])
{
	const char *separators = " \t\r\n\"";

	path[0] = '\0';
	while (options && *options) {
		size_t len = strcspn(options, separators);
		size_t skip = strlen(CONFIG_OPTION);

		if (!strncmp(options, CONFIG_OPTION, skip))
			snprintf(path, PATH_MAX, "%.*s", (int)(len - skip),
				 options + skip);
		options += len + strspn(options + len, separators);
	}
}

static void *create(osm_opensm_t *osm)
{
	char path[PATH_MAX];
	struct worker *worker;

	if (!layout_matches(osm)) {
		/* OpenSM's log is one of the things that we cannot find. */
		collector_complain_once(
			"not loaded: OpenSM's structures are not laid out "
			"as in the headers that ibwatch was built with; "
			"rebuild it with --with-opensm set to the headers "
			"of this OpenSM");
		return NULL;
	}
	find_config(osm->subn.opt.event_plugin_options, path);
	worker = worker_create(osm, path[0] ? path : NULL);
	if (!worker)
		osm_log(&osm->log, OSM_LOG_ERROR, "ibwatch: not loaded: %s\n",
			strerror(errno));
	return worker;
}

static void record_reading(struct worker *worker, const osm_epi_port_id_t *id,
			   enum bank bank)
{
	struct reading reading;

	if (copy_reading(worker->osm, id, bank, &reading))
		queue_add_reading(worker->queue, &reading);
}

static void record_topology(struct worker *worker)
{
	struct topology *topology = copy_topology(worker->osm, &worker->routes);

	worker->unannounced = false;
	if (topology)
		worker_add_topology(worker, topology);
	else
		worker_request_topology(worker, true);
}

/* This trap is the only sign that a standby's own link has failed. */
static bool port_left_standby(osm_opensm_t *osm, ib_mad_notice_attr_t *notice)
{
	return ib_notice_is_generic(notice) &&
	       cl_ntoh16(notice->g_or_v.generic.trap_num) == TRAP_PORT_LEFT &&
	       PEEK(osm->subn.sm_state) != IB_SMINFO_STATE_MASTER;
}

static void report(void *context, osm_epi_event_id_t id, void *event)
{
	struct worker *worker = context;

	if (!atomic_load_explicit(&worker->had_event, memory_order_relaxed))
		worker->had_event = true;
	switch (id) {
	case OSM_EVENT_ID_PORT_ERRORS:
		record_reading(worker, event, ERROR_BANK);
		break;
	case OSM_EVENT_ID_PORT_DATA_COUNTERS:
		record_reading(worker, event, DATA_BANK);
		break;
	case OSM_EVENT_ID_HEAVY_SWEEP_START:
		worker->managers.heavy_sweeps++;
		worker->managers_changing = true;
		worker->managers.discovery_events++;
		break;
	case OSM_EVENT_ID_HEAVY_SWEEP_DONE:
		worker->managers.discovery_events++;
		worker->unannounced = true;
		break;
	case OSM_EVENT_ID_SUBNET_UP:
		record_topology(worker);
		break;
	case OSM_EVENT_ID_LFT_CHANGE:
		worker->routes.changed = true;
		break;
	case OSM_EVENT_ID_UCAST_ROUTING_DONE:
		/* A master's first sweep has no LFT_CHANGE, and a mere reroute no SUBNET_UP. */
		if (PEEK(worker->osm->subn.first_time_master_sweep))
			worker->routes.changed = true;
		if ((uintptr_t)event == UCAST_ROUTING_REROUTE)
			worker_request_topology(worker, true);
		break;
	case OSM_EVENT_ID_TRAP:
		if (port_left_standby(worker->osm, event))
			worker_request_topology(worker, false);
		break;
	case OSM_EVENT_ID_STATE_CHANGE:
		worker->managers.discovery_events++;
		worker_request_topology(worker, false);
		break;
	default:
		break;
	}
}

__attribute__((visibility("default"))) osm_event_plugin_t osm_event_plugin = {
	.osm_version = OSM_VERSION,
	.create = create,
	.delete = worker_destroy,
	.report = report,
};
