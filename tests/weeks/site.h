/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The real collector, daemon and command, watching a model cluster in simulated
 * time. All runs in one thread: the collector is served whenever a client waits.
 */
#ifndef IBWATCH_SITE_H
#define IBWATCH_SITE_H

#include "cluster.h"
#include "collector/collector.h"
#include "tools/judge/inquiry.h"
#include "tools/ibwatchd/daemon.h"

/* What differs from site to site. */
struct setup {
	unsigned int sweep_time; /* seconds */
	/* The poller clears nothing and looks once a pass. The plugin is told at once. */
	bool is_poller;
	bool skips_hosts, tells_uptimes;
	bool tells_traffic, tells_modules;
};

struct site {
	struct setup setup;
	struct cluster cluster;
	char folder[64], socket[96], settings[96], db[96];

	struct collector *collector; /* or NULL while it is stopped */
	int64_t next_sweep; /* Unix time in ms */
	struct daemon daemon;
	struct watcher *watcher; /* or NULL while the daemon is stopped */
	struct recorder *recorder;

	/* Called before each sweep, unless NULL, and with each of the daemon's judgements. */
	void (*before_sweep)(void *context);
	void (*judged)(void *context, const struct judgement *j);
	void *context;
};

/* Its setup, cluster and hooks must be set. It keeps its files in a new folder. */
void site_start(struct site *site);
void site_stop(struct site *site);
/* Its log would bury a report. IBWATCH_WEEKS_LOG in the environment keeps it. */
void silence_daemon(void);
void reset_clock(void);
/* The time of the simulation, as Unix time in ms. It never goes back. */
int64_t read_clock(void);
void advance_clock(int64_t time);

void start_collector(struct site *site);
void stop_collector(struct site *site);
void start_daemon(struct site *site);
void stop_daemon(struct site *site);

/* The parts of a sweep, for a caller that sets its own pace. */
void show_topology(struct site *site);
void read_ports(struct site *site);
void let_daemon_judge(struct site *site);
void let_daemon_record(struct site *site);

/* After the cluster has been changed. A brief change is one that nobody notices. */
void site_changed(struct site *site, bool is_brief);
void pass_seconds(struct site *site, double seconds);
void pass_sweeps(struct site *site, int sweeps);
/* Lets quiet time pass, in which the sweeps are left out. */
void leap(struct site *site, int64_t ms);

struct place place_of_cable(const struct cable *cable);
/* What `ibwatch diagnose` would judge, with --until unless that is 0. */
void ask_command(struct site *site, struct inquiry *inquiry, int64_t until);
/* What `ibwatch mark` would store. */
void make_mark(struct site *site, enum mark_kind kind, struct place place,
	       int64_t length_ms);
/* The same from the daemon's judgement, which is quicker than the command's. */
void make_quick_mark(struct site *site, enum mark_kind kind, struct place place,
		     int64_t length_ms);

#endif
