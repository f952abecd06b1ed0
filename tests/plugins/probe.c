// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A plugin that stands between OpenSM and the one in $PROBE_TARGET, and counts
 * in the file "probe.counts". The target "print" writes a line for each event,
 * as OpenSM's sample does, and "none" does nothing. With $PROBE_TIMED it times
 * the counter callbacks; with $PROBE_SHIFTED it hands the target a copy of
 * OpenSM's struct, in which nothing is where its own pointers say.
 */
#include "plugin/opensm/internals.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct probe {
	struct {
		int64_t events, first, latest, inside;
	} * counts;
	bool timed;
	FILE *file;
	const osm_event_plugin_t *target;
	void *context;
};

static void *create(osm_opensm_t *osm)
{
	static struct probe probe;
	static osm_opensm_t copy;
	const char *name = getenv("PROBE_TARGET");
	int fd = open("probe.counts", O_RDWR | O_CREAT, 0600);

	if (!name || ftruncate(fd, sizeof(*probe.counts)))
		return NULL;
	probe.counts = mmap(NULL, sizeof(*probe.counts), PROT_READ | PROT_WRITE,
			    MAP_SHARED, fd, 0);
	close(fd);
	probe.timed = getenv("PROBE_TIMED");
	if (!strcmp(name, "print"))
		probe.file = fopen("probe.lines", "w");
	if (probe.file || !strcmp(name, "none"))
		return &probe;
	probe.target = dlsym(dlopen(name, RTLD_LAZY), "osm_event_plugin");
	if (getenv("PROBE_SHIFTED"))
		osm = memcpy(&copy, osm, sizeof(copy));
	probe.context = probe.target->create(osm);
	return probe.context ? &probe : NULL;
}

static void destroy(void *context)
{
	struct probe *probe = context;

	if (probe->target)
		probe->target->delete (probe->context);
}

static void report(void *context, osm_epi_event_id_t id, void *event)
{
	struct probe *probe = context;
	bool counter = id <= OSM_EVENT_ID_PORT_DATA_COUNTERS;
	const osm_epi_pe_event_t *e = event;
	int64_t start = counter ? now_ns() : 0;

	if (probe->target)
		probe->target->report(probe->context, id, event);
	if (!counter)
		return;
	if (probe->file)
		fprintf(probe->file,
			"Port counters %" PRIu64 " for 0x%" PRIx64
			" (%s) port %d\n",
			e->symbol_err_cnt, e->port_id.node_guid,
			e->port_id.node_name, e->port_id.port_num);
	if (probe->timed)
		probe->counts->inside += now_ns() - start;
	if (!probe->counts->events++)
		probe->counts->first = start;
	probe->counts->latest = start;
}

__attribute__((visibility("default")))
osm_event_plugin_t osm_event_plugin = { OSM_VERSION, create, destroy, report };
