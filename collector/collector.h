/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The collector turns topologies and counter readings into log lines and a
 * socket. Its host decides where they come from. It has no thread and no lock:
 * all calls come from one thread at a time, and only collector_serve() waits.
 */
#ifndef IBWATCH_COLLECTOR_COLLECTOR_H
#define IBWATCH_COLLECTOR_COLLECTOR_H

#include "managers.h"
#include "topology.h"

#define HOST_FACTS_LIMIT 24

struct host_state {
	uint64_t guid; /* of the port through which it sees the fabric */
	bool sweeping_on;
	unsigned int sweep_time; /* seconds from one sweep to the next */
	bool skips_hosts; /* it reads only the ports of switches */
	bool log_ready; /* until then, the settings are not read again */
	uint64_t readings_dropped;
	bool counts_heavy_sweeps; /* of the master subnet manager */
	uint64_t heavy_sweeps; /* so far */
	/* What else `status` is to say: a text, a count, or else yes or no. */
	struct host_fact {
		const char *name, *text;
		bool yes, is_count;
		uint64_t count;
	} facts[HOST_FACTS_LIMIT];
};

struct settings;

struct collector_host {
	const char *name; /* in messages */
	const char *log_name; /* of its own log, in [log] to */
	void *context;
	struct host_state (*state)(void *context);
	void (*log)(void *context, const char *line);
	/* Unless NULL, it has the last word on the settings, whenever they are read. */
	void (*adjust_settings)(void *context, struct settings *settings);
};

struct collector;

/* settings_path is NULL for the default. Fails with errno. */
struct collector *collector_create(const struct collector_host *host,
				   const char *settings_path);
/* Accepts NULL. */
void collector_destroy(struct collector *c);

/* They change as the file does, in any later call. */
const struct settings *collector_settings(const struct collector *c);

/* Reads the file now if it has changed, and not only within a second. */
void collector_refresh_settings(struct collector *c);

/* Returns false if memory ran out; the host then offers a whole one again. */
bool collector_take_topology(struct collector *c,
			     const struct topology *topology);

/* A sweep reads each bank of each port once. `start` is monotonic. */
void collector_begin_sweep(struct collector *c, int64_t start);
void collector_take_reading(struct collector *c, const struct reading *reading);
void collector_end_sweep(struct collector *c);
/* Whether this sweep has had a reading of the same port and bank. */
bool collector_has_read(const struct collector *c,
			const struct reading *reading);

/* The next four may be called at any time, in a sweep or not. */

/* Returns what is now known of the port, or NULL. Keep no such pointer. */
const struct phy *collector_take_phy(struct collector *c,
				     const struct phy_reading *reading);
/*
 * What a node of the latest topology tells of itself. A text may be NULL and the
 * uptime 0, if it does not tell them. The boot time is withdrawn when all of the
 * node's links have dropped, so call this again after a drop.
 */
void collector_take_device(struct collector *c, uint64_t guid,
			   const char *firmware, const char *psid,
			   uint32_t uptime_s);
/*
 * All the subnet managers that the host sees now, or NULL if it cannot tell.
 * The collector sets `since`, and finds those that are lost. Here and below, a
 * `name` is used only for a node that no topology has had.
 */
void collector_take_managers(struct collector *c, const struct manager *seen,
			     size_t count);
/* All the duplicates that the host knows of now. */
void collector_take_duplicates(struct collector *c,
			       const struct duplicate *seen, size_t count);

/*
 * Serves the socket and the log once, and looks at the settings file. Waits
 * until there is work, wake_fd (or -1) is readable, or the time is up.
 */
void collector_serve(struct collector *c, int wake_fd, int timeout_ms);

/* Logs a fault in the host's set-up. */
void collector_complain(struct collector *c, const char *line);
/* The same, to syslog, from a host that is not going to create a collector. */
void collector_complain_once(const char *line);

#endif
