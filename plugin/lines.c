// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "lines.h"

#include <inttypes.h>

#define FIRST_CODE 0x5431

static bool follows(const char *name, const char *at, const char *word)
{
	size_t len = strlen(word);

	return (size_t)(at - name) >= len && !strncmp(at - len, word, len);
}

/*
 * Scrapers look for quotes and for the line's own phrases, and know nothing of
 * a backslash before them. So none of these may appear within a name.
 */
static void put_name(struct buf *line, const char *name)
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

static void put_end(struct buf *line, const char *lead, const struct port *port)
{
	buf_printf(line, "%s \"", lead);
	put_name(line, port->node->name);
	buf_printf(line, "\" (NodeGUID: 0x%" PRIx64 ") : port %u",
		   port->node->info.guid, port->num);
}

static void put_cable(struct buf *line, const struct port *port)
{
	put_end(line, "node", port);
	if (port->peer)
		put_end(line, " connected to", port->peer);
}

void log_increment(struct logger *log, const struct increment *increment)
{
	const struct meter *meter = &increment->port->meter;

	for_each_counter(c, increment->counters & ERROR_BANK_COUNTERS) {
		unsigned int flags = increment->flags;
		struct buf *line;

		if (meter->last[c] <= log->settings->threshold[c])
			continue;
		line = logger_begin(log);
		if (!line)
			continue;
		buf_printf(line,
			   "perfmgr_log_errors: ERR %X: %s : %" PRIu64 " : ",
			   (unsigned int)(FIRST_CODE + c),
			   c == XMIT_WAIT ? "XmitWait" : counters[c].name,
			   meter->last[c]);
		put_cable(line, increment->port);
		if (meter->saturated & BIT(c))
			flags |= BIT(FLAG_SATURATED);
		for (int flag = 0; flag < N_FLAGS; flag++)
			if (flags & BIT(flag))
				buf_printf(line, " [%s]", flag_names[flag]);
		logger_commit(log, LOG_WARNING);
	}
}

void log_link(struct logger *log, const struct link_change *change)
{
	static const char *const words[] = { "UP", "DOWN", "MOVED", "DEGRADED",
					     "RESTORED" };
	enum link_event event = change->event;
	struct buf *line = logger_begin(log);

	if (!line)
		return;
	buf_printf(line, "LINK %s: ", words[event]);
	put_cable(line, change->port);
	if (event != WENT_DOWN)
		buf_printf(line, " : %s", rate_text(change->rate).s);
	if (event == MOVED) {
		put_end(line, " (was", change->was);
		buf_str(line, ")");
	}
	if (event == DEGRADED)
		buf_printf(line, " (Could be %s)",
			   rate_parts(change->port->verdict.could_be).s);
	logger_commit(log, event == WENT_DOWN || event == DEGRADED ?
				   LOG_WARNING :
				   LOG_NOTICE);
}

void log_nodes_left(struct logger *log, size_t count)
{
	struct buf *line = logger_begin(log);

	if (!line)
		return;
	buf_printf(line, "%zu %s left the subnet manager's sight", count,
		   count == 1 ? "node" : "nodes");
	logger_commit(log, LOG_NOTICE);
}
