// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "worker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

/* During a sweep readings are fetched in batches, and wake nobody. */
#define BUSY_TICK_MS 20
#define IDLE_TICK_MS 500
#define READINGS_PER_TURN 512
#define TOPOLOGY_PATIENCE (1 * SECOND)

/* OpenSM's light sweeps and polls update its table of managers without an event. */
#define MANAGERS_PERIOD (10 * SECOND)
#define MANAGERS_PERIOD_IF_CHANGING (1 * SECOND)

/*
 * OpenSM does not announce the end of a counter sweep. We take it as over when
 * the readings have stopped for a time. That time is short if there were as
 * many as in the last sweep, longer if there were fewer, and much longer while
 * OpenSM still has queries to send or replies to wait for.
 */
#define QUIET_IF_WHOLE (20 * MS)
#define QUIET_IF_SHORT (250 * MS)
#define QUIET_IF_BUSY (5 * SECOND)

void worker_request_topology(struct worker *w, bool need_ports)
{
	if (need_ports)
		w->ports_wanted = true;
	if (!atomic_exchange(&w->topology_wanted, true))
		sem_post(&w->wake_fetcher);
}

void worker_add_topology(struct worker *w, struct topology *topology)
{
	if (!queue_add_topology(w->queue, topology))
		w->routes.changed = true;
}

/* Returns false if it must be tried again. */
static bool fetch_topology(struct worker *w)
{
	bool need_ports = atomic_exchange(&w->ports_wanted, false);
	struct topology *topology =
		sm_fetch_topology(w->osm, need_ports, &w->routes);

	if (topology)
		worker_add_topology(w, topology);
	else if (need_ports)
		w->ports_wanted = true;
	return topology;
}

static void fetch_managers(struct worker *w)
{
	struct managers *copy = malloc(sizeof(*copy));

	/* OpenSM's threads set this too, so it is cleared before the look. */
	w->managers_changing = false;
	if (sm_look_at_managers(w->osm, &w->managers) || !copy)
		w->managers_changing = true;
	if (!copy)
		return;
	*copy = w->managers.seen;
	free(atomic_exchange(&w->new_managers, copy));
	queue_wake(w->queue);
}

static void *run_fetcher(void *context)
{
	struct worker *w = context;
	bool pending = false;

	while (!w->stop) {
		if (pending)
			usleep(BUSY_TICK_MS * 1000);
		else if (sem_wait(&w->wake_fetcher) || w->stop)
			continue;
		if (atomic_exchange(&w->topology_wanted, false) || pending)
			pending = !fetch_topology(w);
		if (atomic_exchange(&w->managers_wanted, false))
			fetch_managers(w);
	}
	return NULL;
}

/* malloc() would keep the pages, once for each thread that has made a topology. */
static void topology_free(struct topology *topology)
{
	size_t page = (size_t)getpagesize();
	size_t skip = page - (uintptr_t)topology % page;

	if (topology->size > skip + page)
		madvise((char *)topology + skip,
			(topology->size - skip) / page * page, MADV_DONTNEED);
	free(topology);
}

static void pass_topologies(struct worker *w, int64_t made_by)
{
	struct topology *topology;

	while ((topology = queue_take_topology(w->queue, made_by))) {
		if (topology->time >= w->first_reading)
			w->topology_deadline = 0;
		if (topology->has_ports)
			w->managers_asked = 0;
		if (!collector_take_topology(w->collector, topology)) {
			w->routes.changed = true;
			worker_request_topology(w, true);
		}
		topology_free(topology);
	}
}

static void end_sweep(struct worker *w)
{
	w->sweeping = false;
	w->last_sweeps_readings = w->readings;
	collector_end_sweep(w->collector);
}

/* If sweeps follow without a pause, a second reading of a port begins the next. */
static bool begins_sweep(struct worker *w, const struct reading *reading)
{
	if (w->sweeping && !collector_has_read(w->collector, reading))
		return false;
	if (w->sweeping)
		end_sweep(w);
	w->sweeping = true;
	w->readings = 0;
	w->first_reading = w->latest_reading = reading->time;
	collector_begin_sweep(w->collector, reading->time);
	return true;
}

static bool sweep_is_over(struct worker *w)
{
	bool whole = w->last_sweeps_readings &&
		     w->readings >= w->last_sweeps_readings;
	int64_t quiet = whole ? QUIET_IF_WHOLE : QUIET_IF_SHORT;

	/* OpenSM is asked before our queue, or a reading could be missed by both. */
	if (sm_is_querying(w->osm))
		quiet = QUIET_IF_BUSY;
	return !queue_fetch(w->queue) && now_ns() - w->latest_reading >= quiet;
}

static void pass_reading(struct worker *w, const struct reading *reading)
{
	w->latest_reading = reading->time;
	w->readings++;
	collector_take_reading(w->collector, reading);
	queue_pop(w->queue);
}

/*
 * Passes on readings and topologies in the order in which they happened, with
 * one exception. A sweep's first reading asks for a topology, and the readings
 * wait for it, because a standby does not announce the discovery before them.
 * Returns whether there is more to do at once.
 */
static bool feed_collector(struct worker *w)
{
	int64_t before_fetch = now_ns();
	size_t waiting = queue_fetch(w->queue);
	const struct reading *reading;

	if (w->topology_deadline || !waiting)
		pass_topologies(w, waiting ? INT64_MAX : before_fetch);
	if (now_ns() < w->topology_deadline)
		return false;
	w->topology_deadline = 0;
	for (int n = 0; n < READINGS_PER_TURN; n++) {
		if (!(reading = queue_peek(w->queue)))
			return queue_has_topology(w->queue);
		pass_topologies(w, reading->time);
		if (begins_sweep(w, reading)) {
			w->topology_deadline = now_ns() + TOPOLOGY_PATIENCE;
			worker_request_topology(
				w, atomic_exchange(&w->unannounced, false) ||
					   w->routes.changed);
			return false;
		}
		pass_reading(w, reading);
	}
	return true;
}

static bool managers_are_due(struct worker *w, int64_t now)
{
	int64_t period = w->managers_changing ? MANAGERS_PERIOD_IF_CHANGING :
						MANAGERS_PERIOD;

	return !w->managers_asked || now - w->managers_asked >= period ||
	       sm_role(w->osm) != w->role;
}

static void pass_managers(struct worker *w)
{
	struct managers *m = atomic_exchange(&w->new_managers, NULL);
	int64_t now = now_ns();

	if (m) {
		collector_take_managers(w->collector, m->known ? m->list : NULL,
					m->count);
		collector_take_duplicates(w->collector, m->duplicates,
					  m->n_duplicates);
		free(m);
	}
	if (!w->had_event || !managers_are_due(w, now))
		return;
	w->managers_asked = now;
	w->role = sm_role(w->osm);
	if (!atomic_exchange(&w->managers_wanted, true))
		sem_post(&w->wake_fetcher);
}

static void *run_collector(void *context)
{
	struct worker *w = context;
	eventfd_t wakes;

	while (eventfd_read(queue_fd(w->queue), &wakes), !w->stop) {
		bool more = feed_collector(w);
		int tick;

		pass_managers(w);
		if (w->sweeping && sweep_is_over(w))
			end_sweep(w);
		if (!w->sweeping)
			queue_wake_on_reading(w->queue);
		tick = w->sweeping ? BUSY_TICK_MS : IDLE_TICK_MS;
		collector_serve(w->collector, queue_fd(w->queue),
				more ? 0 : tick);
	}
	/* OpenSM is exiting, and nothing is waited for any more. */
	pass_topologies(w, INT64_MAX);
	while (queue_fetch(w->queue)) {
		begins_sweep(w, queue_peek(w->queue));
		pass_reading(w, queue_peek(w->queue));
	}
	return NULL;
}

static struct host_state host_state(void *context)
{
	struct worker *w = context;
	struct host_state state = sm_state(w->osm);

	state.log_ready = w->had_event;
	state.readings_dropped = queue_dropped(w->queue);
	state.heavy_sweeps = w->managers.heavy_sweeps;
	return state;
}

static void host_log(void *context, const char *line)
{
	sm_log(((struct worker *)context)->osm, line);
}

/* The thread takes none of OpenSM's signals. Fails with errno. */
static bool start_thread(struct worker *w, const char *name,
			 void *(*run)(void *))
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&w->threads[w->n_threads], NULL, run, w);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error)
		pthread_setname_np(w->threads[w->n_threads++], name);
	errno = error;
	return !error;
}

struct worker *worker_create(struct osm_opensm *osm, const char *settings_path)
{
	struct worker *w = calloc(1, sizeof(*w));
	const struct collector_host host = { "OpenSM", "opensm", w, host_state,
					     host_log };
	int error;

	if (!w)
		return NULL;
	w->osm = osm;
	sem_init(&w->wake_fetcher, 0, 0);
	w->queue = queue_create();
	w->collector = w->queue ? collector_create(&host, settings_path) : NULL;
	if (w->collector && !sm_state(osm).sweeping_on)
		collector_complain(
			w->collector,
			"the performance manager is off, so no counters "
			"are read; set \"perfmgr TRUE\" in opensm.conf");
	if (w->collector && start_thread(w, "ibwatch-fetch", run_fetcher) &&
	    start_thread(w, "ibwatch", run_collector))
		return w;
	error = errno;
	worker_destroy(w);
	errno = error;
	return NULL;
}

void worker_destroy(void *worker)
{
	struct worker *w = worker;

	w->stop = true;
	sem_post(&w->wake_fetcher);
	if (w->queue)
		queue_wake(w->queue);
	while (w->n_threads)
		pthread_join(w->threads[--w->n_threads], NULL);
	collector_destroy(w->collector);
	queue_destroy(w->queue);
	free(w->new_managers);
	sem_destroy(&w->wake_fetcher);
	free(w);
}
