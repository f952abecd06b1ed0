// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "status.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "protocol.h"
#include "record.h"
#include "server.h"

static void put_bool(struct buf *b, const char *key, bool value)
{
	put_json(b, key, value ? "true" : "false");
}

/* The seconds since a monotonic time, or null for 0. */
static void put_age(struct buf *b, const char *key, int64_t time)
{
	if (time)
		put_seconds(b, key, (now_ns() - time) / MS);
	else
		put_json(b, key, "null");
}

static void put_system(struct buf *b, const struct watch *w)
{
	struct sm_status sm = sm_status(w->osm);
	struct utsname system = { 0 };

	uname(&system);
	put_number(b, "protocol", PROTOCOL_VERSION);
	put_word(b, "version", PACKAGE_VERSION);
	put_text(b, "opensm_version", sm.version);
	put_text(b, "host", system.nodename);
	put_text(b, "kernel", system.release);
	put_word(b, "run", w->events.run);
	put_number(b, "seq", w->events.seq);
	put_seconds(b, "time", unix_ms());
	put_age(b, "uptime", w->start);
	put_guid(b, "sm_guid", sm.guid);
	put_word(b, "sm_state", sm.state);
	put_bool(b, "perfmgr", sm.perfmgr);
	put_bool(b, "perfmgr_ignore_cas", sm.ignores_hosts);
	put_bool(b, "perfmgr_log_errors", sm.logs_errors);
	put_number(b, "sweep_time", sm.sweep_time);
}

static void put_progress(struct buf *b, const struct watch *w)
{
	put_number(b, "sweeps", w->sweep.number - w->sweep.active);
	put_bool(b, "sweeping", w->sweep.active);
	put_age(b, "sweep_age", w->sweep.last.end);
	put_seconds(b, "sweep_duration", w->sweep.last.duration / MS);
	put_age(b, "topology_age", w->topology.time);
	put_number(b, "lock_time_us", (uint64_t)w->topology.lock_time / 1000);
	put_number(b, "clients", w->server->n_clients);
	put_number(b, "log_lines_waiting", devlog_waiting(&w->log.devlog));
}

static void put_census(struct buf *b, const struct watch *w)
{
	size_t nodes = 0, state[N_STATES] = { 0 }, degraded = 0;
	size_t silent = 0, never_read = 0;

	for_each_node(node, &w->fabric) {
		nodes += node->present;
		for_each_port(port, node) {
			state[port->state] += port->listed;
			degraded += port->state == LINK_UP &&
				    port->verdict.reason && port->peer &&
				    port_leads(port, port->peer);
			if (port->missed >= MISSES_TO_REPORT)
				++*(port->meter.known ? &silent : &never_read);
		}
	}
	put_number(b, "nodes", nodes);
	put_number(b, "nodes_absent", w->fabric.count - nodes);
	put_number(b, "ports",
		   state[LINK_UP] + state[LINK_DOWN] + state[LINK_UNREACHABLE]);
	put_number(b, "ports_up", state[LINK_UP]);
	put_number(b, "ports_down", state[LINK_DOWN]);
	put_number(b, "ports_unreachable", state[LINK_UNREACHABLE]);
	put_number(b, "ports_read", w->sweep.last.ports);
	put_number(b, "ports_missing", w->sweep.last.missing);
	put_number(b, "ports_silent", silent);
	put_number(b, "ports_never_read", never_read);
	put_number(b, "links_degraded", degraded);
}

static void put_dropped(struct buf *b, const struct watch *w)
{
	put_json(b, "dropped", "{");
	put_number(b, "readings", intake_dropped(w->intake) + w->sweep.strays);
	put_number(b, "events", w->server->events_dropped);
	put_number(b, "clients", w->server->clients_refused);
	put_number(b, "log_lines", w->log.devlog.dropped);
	put_number(b, "log_lines_held_back", w->log.held_back_total);
	put_number(b, "nodes", w->topology.nodes_forgotten);
	buf_str(b, "}");
}

static void put_rules(struct buf *b, const struct settings *s)
{
	put_json(b, "thresholds", "{");
	for_each_counter(c, ERROR_BANK_COUNTERS) {
		if (s->threshold[c] == THRESHOLD_OFF)
			put_word(b, counters[c].name, "off");
		else if (s->threshold[c] || c == XMIT_WAIT)
			put_number(b, counters[c].name, s->threshold[c]);
	}
	buf_str(b, "}");
	put_json(b, "diagnose", "{");
	for (int i = 0; i < N_TOLERANCES; i++) {
		put_key(b, tolerances[i].name);
		buf_printf(b, "%.15g", s->tolerance[i]);
	}
	buf_str(b, "}");
	put_json(b, "expect", "[");
	for (size_t i = 0; i < s->n_expect; i++) {
		struct rate rate = s->expect[i].rate;

		buf_str(b, i ? ",{" : "{");
		put_text(b, "glob", s->expect[i].glob);
		put_word(b, "rate", rate.width ? rate_text(rate).s : "off");
		buf_str(b, "}");
	}
	buf_str(b, "]");
}

static void put_settings(struct buf *b, const struct watch *w)
{
	const struct listener *listener = &w->server->listener;
	const struct settings *s = &w->settings;

	put_json(b, "settings", "{");
	put_text(b, "file", w->config.path);
	put_bool(b, "file_read", w->config.loaded);
	if (w->config.error)
		put_text(b, "file_error", strerror(w->config.error));
	put_number(b, "lines_skipped", w->config.faults);
	put_word(b, "to", destination_names[s->to]);
	put_word(b, "facility", facility_names[s->facility]);
	put_number(b, "max_lines_per_sweep", s->max_lines_per_sweep);
	put_word(b, "check", check_names[s->check_supported]);
	put_rules(b, s);
	put_text(b, "socket", listener->address.sun_path);
	put_key(b, "mode");
	buf_printf(b, "\"%04o\"}", listener->stat.st_mode & 0777);
}

void status_write(struct watch *w, const char *id, struct buf *out)
{
	record_begin(out, "status", id);
	put_system(out, w);
	put_progress(out, w);
	put_census(out, w);
	put_dropped(out, w);
	put_settings(out, w);
	record_end(out);
}
