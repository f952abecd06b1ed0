// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "logger.h"

#include <inttypes.h>

#include "text.h"

/* Three names, each escaped at worst to four times its length. */
#define LINE_SIZE (13 * NAME_LIMIT)

bool logger_init(struct logger *log, struct osm_opensm *osm,
		 const struct settings *settings)
{
	log->osm = osm;
	log->settings = settings;
	log->period_start = now_ns();
	return devlog_init(&log->devlog) && buf_reserve(&log->line, LINE_SIZE);
}

void logger_free(struct logger *log)
{
	devlog_free(&log->devlog);
	buf_free(&log->line);
}

static void deliver(struct logger *log, int to, int severity)
{
	const char *line = buf_text(&log->line);

	if (to & TO_SYSLOG)
		devlog_add(&log->devlog,
			   log->settings->facility << 3 | severity, line);
	if (to & TO_OPENSM)
		sm_log(log->osm, line);
	buf_clear(&log->line);
}

struct buf *logger_begin(struct logger *log)
{
	if (!log->settings->to)
		return NULL;
	if (log->lines < log->settings->max_lines_per_sweep) {
		log->lines++;
		return &log->line;
	}
	log->held_back++;
	log->held_back_total++;
	return NULL;
}

void logger_commit(struct logger *log, int severity)
{
	deliver(log, log->settings->to, severity);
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
		logger_commit(log, LOG_WARNING);
	}
	log->lines = log->held_back = 0;
	log->period_start = now_ns();
}

void logger_complain(struct logger *log, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(&log->line, format, args);
	va_end(args);
	text_clean(buf_text(&log->line));
	deliver(log, log->settings->to | TO_OPENSM, LOG_ERR);
}
