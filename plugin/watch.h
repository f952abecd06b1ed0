/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The plugin's state, and the thread that owns it. OpenSM's threads touch only
 * the intake and the survey, so nothing else here needs a lock.
 */
#ifndef IBWATCH_WATCH_H
#define IBWATCH_WATCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "reload.h"
#include "events.h"
#include "logger.h"
#include "survey.h"

/* The performance manager's pass over the ports, as the readings betray it. */
struct sweep {
	uint32_t number; /* of the one under way, or else the last */
	bool active;
	int64_t hold_until; /* readings wait this long for the survey */
	int64_t start, latest; /* its first and its latest reading */
	size_t readings;
	uint64_t strays; /* readings of ports that the table lacks */
	struct {
		int64_t end, duration;
		size_t readings, ports, missing;
	} last;
};

struct topology {
	int64_t time; /* of the latest snapshot with ports; 0 before one */
	int64_t lock_time; /* that all snapshots held OpenSM's lock */
	bool rules_changed; /* by a rename, since the links were checked */
	size_t peak_ports;
	uint64_t nodes_forgotten;
};

struct watch {
	struct osm_opensm *osm;
	struct intake *intake;
	struct survey *survey;
	atomic_bool stop;
	/* Until an event, OpenSM may yet destroy its log without telling us. */
	atomic_bool had_event;
	/* A master's sweep that aborts leaves a new topology, but no SUBNET_UP. */
	atomic_bool unannounced;
	pthread_t thread;
	bool running;

	int64_t start;
	struct config config;
	struct settings settings;
	struct fabric fabric;
	struct topology topology;
	struct sweep sweep;
	struct logger log;
	struct events events;
	struct server *server;
};

/* config is the settings file, or NULL for the default. Fails with errno. */
struct watch *watch_create(struct osm_opensm *osm, const char *config);
void watch_destroy(struct watch *watch);

static inline void watch_note_event(struct watch *watch)
{
	if (!atomic_load_explicit(&watch->had_event, memory_order_relaxed))
		watch->had_event = true;
}

#endif
