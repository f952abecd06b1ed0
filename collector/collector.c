// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Connects the parts of the collector, which share only the settings. */
#include "collector.h"

#include <errno.h>
#include <stdlib.h>
#include <syslog.h>

#include "log/devlog.h"
#include "log/logger.h"
#include "manager_watch.h"
#include "serve/server.h"
#include "settings/file.h"
#include "status.h"
#include "track/tracker.h"

#define SETTINGS_PERIOD (1 * SECOND)
#define LOG_PERIOD_WITHOUT_SWEEPS (30 * SECOND)

struct collector {
	struct collector_host host;
	struct settings settings;
	struct settings_file settings_file;
	struct tracker *tracker;
	struct logger *logger;
	struct server *server;
	struct manager_watch managers;
	int64_t start, settings_checked;
	/* What had been dropped when the last two sweeps ended, oldest first. */
	struct drops drops_then[2];
};

static struct host_state host_state(const struct collector *c)
{
	return c->host.state(c->host.context);
}

static struct drops drops_so_far(const struct collector *c)
{
	const struct tracker_status *tracker = tracker_status(c->tracker);
	struct server_status server = server_status(c->server);
	struct logger_status log = logger_status(c->logger);

	return (struct drops){ {
		[DROPPED_READINGS] =
			host_state(c).readings_dropped + tracker->strays,
		[DROPPED_EVENTS] = server.events_dropped,
		[DROPPED_CLIENTS] = server.clients_refused,
		[DROPPED_LINES] = log.dropped,
		[HELD_BACK_LINES] = log.held_back,
		[DROPPED_NODES] = tracker->nodes_forgotten,
	} };
}

static void count_heavy_sweeps(struct collector *c,
			       const struct host_state *host)
{
	manager_watch_count_sweeps(&c->managers, host->heavy_sweeps, now_ns());
	c->managers.report.counts_heavy_sweeps = host->counts_heavy_sweeps;
}

static void write_status(void *context, const char *id, struct buf *out)
{
	struct collector *c = context;
	const struct status status = {
		.host = host_state(c),
		.start = c->start,
		.fabric = tracker_fabric(c->tracker),
		.tracker = tracker_status(c->tracker),
		.managers = manager_watch_report(&c->managers,
						 tracker_fabric(c->tracker)),
		.server = server_status(c->server),
		.log = logger_status(c->logger),
		.settings = &c->settings,
		.file = &c->settings_file,
		.drops = drops_so_far(c),
		.earlier_drops = c->drops_then[0],
	};

	count_heavy_sweeps(c, &status.host);
	status_write(out, id, &status);
}

static uint64_t host_guid(void *context)
{
	return host_state(context).guid;
}

static void adjust_settings(struct collector *c)
{
	if (c->host.adjust_settings)
		c->host.adjust_settings(c->host.context, &c->settings);
}

/* A complaint may come while the file is being read, and the host decides where it goes. */
static void complain(void *context, const char *line)
{
	adjust_settings(context);
	collector_complain(context, line);
}

static void report_event(void *context, const struct event *event)
{
	struct collector *c = context;

	logger_write_event(c->logger, event);
	server_publish(c->server, event);
}

static void report_nodes_left(void *context, size_t count)
{
	logger_write_nodes_left(((struct collector *)context)->logger, count);
}

static bool wants_traffic(void *context)
{
	return server_wants_traffic(((struct collector *)context)->server);
}

/* Returns whether the file has changed. */
static bool read_settings(struct collector *c)
{
	bool changed = settings_file_refresh(&c->settings_file, &c->settings);

	adjust_settings(c);
	return changed;
}

static bool start(struct collector *c, const char *settings_path)
{
	const struct tracker_output output = { c, report_event,
					       report_nodes_left,
					       wants_traffic };
	const struct server_owner owner = { c, c->host.name, write_status,
					    host_guid, complain };

	settings_init(&c->settings, c->host.log_name);
	c->logger = logger_create(&c->settings, c->host.log, c->host.context);
	if (!c->logger)
		return false;
	settings_file_init(&c->settings_file, settings_path, complain, c);
	read_settings(c);
	c->tracker = tracker_create(&c->settings, &output);
	if (c->tracker)
		c->server = server_create(&c->settings,
					  tracker_fabric(c->tracker), &owner);
	return c->server;
}

struct collector *collector_create(const struct collector_host *host,
				   const char *settings_path)
{
	struct collector *c = calloc(1, sizeof(*c));

	if (!c)
		return NULL;
	c->host = *host;
	c->start = c->settings_checked = now_ns();
	if (start(c, settings_path))
		return c;
	collector_destroy(c);
	errno = ENOMEM;
	return NULL;
}

void collector_destroy(struct collector *c)
{
	if (!c)
		return;
	server_destroy(c->server);
	tracker_destroy(c->tracker);
	logger_destroy(c->logger);
	buf_free(&c->settings.text);
	free(c);
}

void collector_refresh_settings(struct collector *c)
{
	if (!host_state(c).log_ready)
		return;
	c->settings_checked = now_ns();
	if (read_settings(c))
		tracker_apply_settings(c->tracker);
}

const struct settings *collector_settings(const struct collector *c)
{
	return &c->settings;
}

bool collector_take_topology(struct collector *c,
			     const struct topology *topology)
{
	return tracker_take_topology(c->tracker, topology);
}

void collector_begin_sweep(struct collector *c, int64_t start)
{
	tracker_begin_sweep(c->tracker, start);
	collector_refresh_settings(c);
}

void collector_take_reading(struct collector *c, const struct reading *reading)
{
	tracker_take_reading(c->tracker, reading);
}

const struct phy *collector_take_phy(struct collector *c,
				     const struct phy_reading *reading)
{
	return tracker_take_phy(c->tracker, reading);
}

void collector_take_device(struct collector *c, uint64_t guid,
			   const char *firmware, const char *psid,
			   uint32_t uptime_s)
{
	tracker_take_device(c->tracker, guid, firmware, psid, uptime_s);
}

void collector_take_managers(struct collector *c, const struct manager *seen,
			     size_t count)
{
	manager_watch_take(&c->managers, seen, count, now_ns());
}

void collector_take_duplicates(struct collector *c,
			       const struct duplicate *seen, size_t count)
{
	manager_watch_take_duplicates(&c->managers, seen, count);
}

void collector_end_sweep(struct collector *c)
{
	tracker_end_sweep(c->tracker, host_state(c).skips_hosts);
	logger_end_period(c->logger);
	c->drops_then[0] = c->drops_then[1];
	c->drops_then[1] = drops_so_far(c);
}

bool collector_has_read(const struct collector *c,
			const struct reading *reading)
{
	return tracker_has_read(c->tracker, reading);
}

static void keep_time(struct collector *c)
{
	struct host_state host = host_state(c);
	int64_t period = host.sweeping_on ? 2 * SECOND * (host.sweep_time + 1) :
					    LOG_PERIOD_WITHOUT_SWEEPS;

	count_heavy_sweeps(c, &host);
	/* The limit on log lines must be renewed even if there are no sweeps. */
	if (now_ns() - logger_status(c->logger).period_start > period)
		logger_end_period(c->logger);
	if (now_ns() - c->settings_checked >= SETTINGS_PERIOD)
		collector_refresh_settings(c);
}

void collector_serve(struct collector *c, int wake_fd, int timeout_ms)
{
	struct pollfd fds[2 + SERVER_FDS] = { { wake_fd, POLLIN } };
	size_t n;

	keep_time(c);
	fds[1] = logger_flush(c->logger);
	n = server_pollfds(c->server, fds + 2);
	/* A poll that keeps failing must not become a busy loop. */
	if (poll(fds, 2 + n, timeout_ms) < 0)
		nanosleep(&(struct timespec){ 0, 20 * MS }, NULL);
	server_serve(c->server, fds + 2);
}

void collector_complain(struct collector *c, const char *line)
{
	logger_complain(c->logger, line);
}

void collector_complain_once(const char *line)
{
	struct devlog log;

	if (devlog_init(&log))
		devlog_add(&log, LOG_DAEMON | LOG_ERR, line);
	devlog_free(&log);
}
