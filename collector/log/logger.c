// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "logger.h"

#include <inttypes.h>
#include <stdlib.h>
#include <syslog.h>

#include "devlog.h"
#include "protocol.h"
#include "text.h"

/* Three names, each escaped at worst to four times its length. */
#define LINE_SIZE (13 * NAME_LIMIT)

struct logger {
	const struct settings *settings;
	void (*host_log)(void *context, const char *line);
	void *context;
	struct devlog devlog;
	struct buf line;
	int64_t period_start;
	uint64_t lines, held_back; /* in this period, which is one sweep */
	uint64_t held_back_total;
};

struct logger *logger_create(const struct settings *settings,
			     void (*host_log)(void *context, const char *line),
			     void *context)
{
	struct logger *log = calloc(1, sizeof(*log));

	if (!log)
		return NULL;
	*log = (struct logger){ settings, host_log, context,
				.period_start = now_ns() };
	if (devlog_init(&log->devlog) && buf_reserve(&log->line, LINE_SIZE))
		return log;
	logger_destroy(log);
	return NULL;
}

void logger_destroy(struct logger *log)
{
	if (!log)
		return;
	logger_end_period(log);
	devlog_free(&log->devlog);
	buf_free(&log->line);
	free(log);
}

struct logger_status logger_status(const struct logger *log)
{
	return (struct logger_status){ devlog_waiting(&log->devlog),
				       log->devlog.dropped,
				       log->held_back_total,
				       log->period_start };
}

struct pollfd logger_flush(struct logger *log)
{
	devlog_send(&log->devlog);
	return devlog_pollfd(&log->devlog);
}

static void deliver(struct logger *log, int to, int severity)
{
	const char *line = buf_text(&log->line);

	if (to & TO_SYSLOG)
		devlog_add(&log->devlog,
			   log->settings->facility << 3 | severity, line);
	if (to & TO_HOST)
		log->host_log(log->context, line);
	buf_clear(&log->line);
}

/* Whether one more line about the fabric is wanted, and within the limit. */
static bool admit_line(struct logger *log)
{
	if (!log->settings->to)
		return false;
	if (log->lines < log->settings->max_lines_per_sweep) {
		log->lines++;
		return true;
	}
	log->held_back++;
	log->held_back_total++;
	return false;
}

void logger_end_period(struct logger *log)
{
	if (log->held_back) {
		buf_printf(&log->line,
			   "%" PRIu64 " more %s held back in this sweep "
			   "(max_lines_per_sweep = %" PRIu64 ")",
			   log->held_back,
			   log->held_back == 1 ? "line" : "lines",
			   log->settings->max_lines_per_sweep);
		deliver(log, log->settings->to, LOG_WARNING);
	}
	log->lines = log->held_back = 0;
	log->period_start = now_ns();
}

void logger_complain(struct logger *log, const char *line)
{
	buf_str(&log->line, line);
	text_clean(buf_text(&log->line));
	deliver(log, log->settings->to | TO_HOST, LOG_ERR);
}

static bool follows(const char *name, const char *at, const char *word)
{
	size_t len = strlen(word);

	return (size_t)(at - name) >= len && !strncmp(at - len, word, len);
}

/*
 * Scrapers look for quotes and for the line's own phrases, and know nothing of
 * a backslash before them. So none of these may appear within a name.
 */
static void add_name(struct buf *line, const char *name)
{
	for (const char *p = name; *p; p++) {
		if (*p == '"' || *p == '\\' ||
		    (*p == ':' && follows(name, p, "NodeGUID")) ||
		    (!strncmp(p, " to", 3) && follows(name, p, "connected")))
			buf_printf(line, "\\x%02x", (unsigned int)*p);
		else
			buf_add(line, p, 1);
	}
}

static void add_end(struct buf *line, const char *lead, const struct end *end)
{
	buf_printf(line, "%s \"", lead);
	add_name(line, end->name);
	buf_printf(line, "\" (NodeGUID: 0x%" PRIx64 ") : port %u", end->guid,
		   end->num);
}

static void add_cable(struct buf *line, const struct event *event)
{
	add_end(line, "node", &event->port);
	if (event->peer.name)
		add_end(line, " connected to", &event->peer);
}

static void report_errors(struct logger *log, const struct event *event)
{
	for_each_counter(c, LOGGED_COUNTERS) {
		unsigned int flags = event->flags;

		if (event->amount[c] <= log->settings->threshold[c] ||
		    !admit_line(log))
			continue;
		buf_printf(&log->line,
			   ERROR_LINE_START " %X: %s : %" PRIu64 " : ",
			   counters[c].log_code, counter_log_name(c),
			   event->amount[c]);
		add_cable(&log->line, event);
		if (event->at_least & COUNTER(c))
			flags |= BIT(FLAG_SATURATED);
		add_flag_tags(&log->line, flags);
		deliver(log, log->settings->to, LOG_WARNING);
	}
}

static void report_link(struct logger *log, const struct event *event)
{
	static const char *const words[N_LINK_CHANGES] = {
		[CAME_UP] = "UP", "DOWN", "MOVED", "DEGRADED", "RESTORED",
	};
	bool bad = event->change == WENT_DOWN || event->change == DEGRADED;
	struct buf *line = &log->line;

	if (!admit_line(log))
		return;
	buf_printf(line, "LINK %s: ", words[event->change]);
	add_cable(line, event);
	if (event->change != WENT_DOWN)
		buf_printf(line, " : %s", rate_text(event->rate_check.rate).s);
	if (event->change == MOVED) {
		add_end(line, " (was", &event->was);
		buf_str(line, ")");
	}
	if (event->change == DEGRADED)
		buf_printf(line, " (Could be %s)",
			   rate_parts(event->rate_check.could_be).s);
	deliver(log, log->settings->to, bad ? LOG_WARNING : LOG_NOTICE);
}

void logger_write_event(struct logger *log, const struct event *event)
{
	if (event->type == EVENT_ERRORS)
		report_errors(log, event);
	else if (event->type == EVENT_LINK)
		report_link(log, event);
}

void logger_write_nodes_left(struct logger *log, size_t count)
{
	if (!admit_line(log))
		return;
	buf_printf(&log->line, "%zu %s left the subnet manager's sight", count,
		   count == 1 ? "node" : "nodes");
	deliver(log, log->settings->to, LOG_NOTICE);
}
