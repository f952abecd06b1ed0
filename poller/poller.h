/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The poller: passes over the fabric, and the collector that they feed. It is run
 * by ibwatch-poller and by `ibwatch scan`, and needs one thread.
 */
#ifndef IBWATCH_POLLER_H
#define IBWATCH_POLLER_H

#include <signal.h>

#include "collector/collector.h"
#include "devices.h"
#include "inspector.h"
#include "manager_search.h"
#include "name_map.h"
#include "port_choice.h"
#include "tables.h"
#include "walk.h"
#include "wire.h"
#include "map.h"

/* What the poller is busy with. */
enum activity {
	DISCOVERING,
	READING_COUNTERS,
	READING_ROUTES,
	RESTING,
	N_ACTIVITIES
};

extern const char *const activity_names[N_ACTIVITIES];

/* Start it zeroed, but for the options. It is too large for a stack. */
struct poller {
	struct poller_options {
		const char *settings_path, *record_path; /* or NULL */
		bool is_scan;
		/* Both may be NULL. The first has the last word on the settings. */
		void (*adjust_settings)(void *context,
					struct settings *settings);
		void (*show_progress)(void *context);
		void *context;
	} options;
	/* For signal handlers. Either ends a rest, and the first a pass too. */
	volatile sig_atomic_t must_stop, must_wake;

	struct collector *collector;
	const struct poller_settings *settings;
	struct recording recording;
	struct port_choice choice;
	struct wire *wire;
	struct map map;
	struct manager_search managers;
	struct inspector inspector;
	struct tables tables;
	struct name_map names;
	uint32_t passes;
	int64_t pass_began; /* monotonic */
	enum activity activity;

	/* For `status`. */
	char local_port[DEVICE_NAME_SIZE + 16], key_fault[512];
	const char *trouble; /* that keeps it from seeing, or NULL */
	char master[20]; /* its port's GUID, or "" */
	bool is_limited, has_seen_fabric;
	uint64_t queries, silent_peers, ports_barred;
};

/* Opens only the wire, for single queries. Returns NULL, or why it cannot. */
const char *poller_open_wire(struct poller *p);
/* The same, and the collector with its socket. */
const char *poller_open(struct poller *p);
/* Also for one that has failed to open. */
void poller_close(struct poller *p);

/* Returns NULL, or why there can be no further pass. */
const char *poller_pass(struct poller *p, enum effort effort);
/*
 * Reads registers and serves the socket until the next pass is due, or until a
 * monotonic time if that comes first.
 */
void poller_rest(struct poller *p, int64_t latest);
/* Reads the registers of all ports, if that is on, as fast as the devices allow. */
void poller_read_all_registers(struct poller *p);

/* What the collector is to say of its host, which is a struct poller. */
struct host_state poller_state(void *poller);

/* trial.c: asks for one port's registers in every way, and prints the replies and the reading. */

/* Returns NULL, or why the port gave no reading. */
const char *try_port(struct wire *wire, uint16_t lid, uint8_t num);

/* duplicates.c: GUIDs and LIDs that two devices have. */

/* Returns how many it has found in the map. It asks the fabric nothing. */
size_t find_duplicates(const struct map *map,
		       struct duplicate found[DUPLICATE_LIMIT]);

#endif
