/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The plugin's two threads. One owns the collector and feeds it from the queue.
 * The other waits for OpenSM's lock, which routing can hold for seconds, so
 * that neither a callback nor the socket has to.
 */
#ifndef IBWATCH_PLUGIN_WORKER_H
#define IBWATCH_PLUGIN_WORKER_H

#include <pthread.h>
#include <semaphore.h>

#include "queue.h"
#include "sm.h"

struct worker {
	/* For OpenSM's callbacks. */
	struct osm_opensm *osm;
	struct queue *queue;
	/* Until an event, OpenSM may yet destroy its log without telling us. */
	atomic_bool had_event;
	/* A master's sweep that aborts leaves a new topology, but no SUBNET_UP. */
	atomic_bool unannounced;
	struct routes_memory routes;
	struct manager_memory managers;
	atomic_bool managers_changing; /* so they are looked at more often */

	/* Between the two threads. */
	pthread_t threads[2];
	size_t n_threads;
	sem_t wake_fetcher;
	atomic_bool stop, topology_wanted, ports_wanted;
	atomic_bool managers_wanted;
	struct managers *_Atomic new_managers; /* the taker frees it */

	/* The collector's thread alone. Times are monotonic. */
	struct collector *collector;
	bool sweeping;
	int64_t first_reading, latest_reading;
	int64_t topology_deadline; /* readings wait for one until then; or 0 */
	int64_t managers_asked; /* or 0 to ask again at once */
	unsigned int role; /* sm_role() at that time */
	size_t readings, last_sweeps_readings;
};

/* settings_path is NULL for the default. Fails with errno. */
struct worker *worker_create(struct osm_opensm *osm, const char *settings_path);
void worker_destroy(void *worker);

/* Takes it over. For any thread. */
void worker_add_topology(struct worker *w, struct topology *topology);
/* Has sm_fetch_topology() tried until it succeeds. Never blocks. */
void worker_request_topology(struct worker *w, bool need_ports);

#endif
