// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "watch.h"

#include <stdlib.h>

#include "cabling.h"
#include "nodes.h"
#include "server.h"
#include "sweep.h"
#include "thread.h"

/* During a sweep readings are fetched in batches, and wake nobody. */
#define BUSY_TICK_MS 20
#define IDLE_TICK_MS 500

static void apply_snapshots(struct watch *w, int64_t taken_by)
{
	struct snapshot *snapshot;

	while ((snapshot = intake_snapshot(w->intake, taken_by))) {
		w->topology.lock_time += snapshot->lock_time;
		if (snapshot->time >= w->sweep.start)
			w->sweep.hold_until = 0;
		if (!nodes_update(w, snapshot))
			survey_request_topology(w->survey);
		else if (snapshot->has_ports &&
			 snapshot->time > w->topology.time)
			cabling_update(w, snapshot);
		else if (w->topology.rules_changed)
			cabling_recheck(w);
		snapshot_free(snapshot);
	}
}

static void reread_settings(struct watch *w)
{
	if (!w->had_event || !config_refresh(&w->config, &w->settings, &w->log))
		return;
	nodes_match_rules(w);
	cabling_recheck(w);
}

/*
 * Takes readings and snapshots in the order in which they happened, except that
 * a sweep's readings wait for the survey that its first one asks for: on a
 * standby nothing else tells us of the discovery that came before them.
 */
static void digest(struct watch *w)
{
	const struct reading *reading;

	intake_collect(w->intake);
	if (w->sweep.hold_until)
		apply_snapshots(w, INT64_MAX);
	if (now_ns() < w->sweep.hold_until)
		return;
	w->sweep.hold_until = 0;
	while ((reading = intake_peek(w->intake))) {
		apply_snapshots(w, reading->time);
		if (sweep_begin(w, reading)) {
			if (atomic_exchange(&w->unannounced, false))
				survey_request_topology(w->survey);
			else
				survey_request(w->survey);
			reread_settings(w);
			return;
		}
		sweep_take(w, reading);
		intake_pop(w->intake);
	}
	if (intake_is_empty(w->intake))
		apply_snapshots(w, INT64_MAX);
}

static void keep_time(struct watch *w)
{
	struct sm_status sm = sm_status(w->osm);
	int64_t period = sm.perfmgr ? 2 * SECOND * (sm.sweep_time + 1) :
				      30 * SECOND;

	/* Asked in this order, a reading cannot slip between the two. */
	if (w->sweep.active && intake_is_empty(w->intake))
		sweep_end_if_over(w, &sm);
	/* Link lines come without sweeps too, and their limit must lift. */
	if (now_ns() - w->log.period_start > period)
		logger_end_period(&w->log);
	if (config_is_due(&w->config))
		reread_settings(w);
}

static void *run(void *context)
{
	struct watch *w = context;

	while (!w->stop) {
		struct pollfd fds[2 + SERVER_FDS] = {
			{ .fd = intake_fd(w->intake), .events = POLLIN },
		};
		size_t n;

		digest(w);
		keep_time(w);
		devlog_send(&w->log.devlog);
		fds[1] = devlog_pollfd(&w->log.devlog);
		n = server_pollfds(w->server, fds + 2);
		if (!w->sweep.active)
			intake_rest(w->intake);
		if (!w->stop &&
		    poll(fds, 2 + n,
			 w->sweep.active ? BUSY_TICK_MS : IDLE_TICK_MS) < 0)
			nanosleep(&(struct timespec){ 0, BUSY_TICK_MS * MS },
				  NULL);
		server_serve(w->server, fds + 2);
	}
	return NULL;
}

static bool start(struct watch *w, const char *config)
{
	if (!logger_init(&w->log, w->osm, &w->settings) ||
	    !events_init(&w->events))
		return false;
	config_init(&w->config, config, &w->settings, &w->log);
	if (!sm_status(w->osm).perfmgr)
		logger_complain(
			&w->log,
			"the performance manager is off, so no counters "
			"are read; set \"perfmgr TRUE\" in opensm.conf");
	w->intake = intake_create();
	if (!w->intake)
		return false;
	w->survey = survey_create(w->osm, w->intake);
	if (!w->survey)
		return false;
	w->server = server_create(w);
	if (!w->server)
		return false;
	w->running = thread_start(&w->thread, "ibwatch", run, w);
	return w->running;
}

struct watch *watch_create(struct osm_opensm *osm, const char *config)
{
	struct watch *w = calloc(1, sizeof(*w));
	int error;

	if (!w)
		return NULL;
	w->osm = osm;
	w->start = now_ns();
	if (start(w, config))
		return w;
	error = errno;
	watch_destroy(w);
	errno = error;
	return NULL;
}

void watch_destroy(struct watch *w)
{
	if (w->running) {
		w->stop = true;
		intake_wake(w->intake);
		pthread_join(w->thread, NULL);
		apply_snapshots(w, INT64_MAX);
		sweep_flush(w);
	}
	survey_destroy(w->survey);
	server_destroy(w->server);
	intake_destroy(w->intake);
	logger_free(&w->log);
	events_free(&w->events);
	fabric_free(&w->fabric);
	buf_free(&w->settings.text);
	free(w);
}
