// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "status.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "json_writer.h"
#include "protocol.h"

/* The seconds since a monotonic time, or null for 0. */
static void put_age(struct buf *b, const char *key, int64_t time)
{
	if (time)
		put_seconds(b, key, (now_ns() - time) / MS);
	else
		put_json(b, key, "null");
}

static void put_system(struct buf *b, const struct status *s)
{
	struct utsname system = { 0 };

	uname(&system);
	put_number(b, "protocol", PROTOCOL_VERSION);
	put_string(b, "version", PACKAGE_VERSION);
	put_unclean_string(b, "host", system.nodename);
	put_unclean_string(b, "kernel", system.release);
	put_string(b, "run", s->server.run);
	put_number(b, "seq", s->server.seq);
	put_seconds(b, "time", unix_ms());
	put_age(b, "uptime", s->start);
	put_guid(b, "sm_guid", s->host.guid);
	for (size_t i = 0; i < HOST_FACTS_LIMIT && s->host.facts[i].name; i++) {
		const struct host_fact *fact = &s->host.facts[i];

		if (fact->text)
			put_unclean_string(b, fact->name, fact->text);
		else if (fact->is_count)
			put_number(b, fact->name, fact->count);
		else
			put_bool(b, fact->name, fact->yes);
	}
	put_number(b, "sweep_time", s->host.sweep_time);
}

static void put_progress(struct buf *b, const struct status *s)
{
	const struct tracker_status *t = s->tracker;

	put_number(b, "sweeps", t->sweep - t->sweeping);
	put_bool(b, "sweeping", t->sweeping);
	put_age(b, "sweep_age", t->last_sweep.end);
	put_seconds(b, "sweep_duration", t->last_sweep.duration / MS);
	put_age(b, "topology_age", t->topology_time);
	put_number(b, "changes", t->changes);
	put_number(b, "routings", t->routings);
	put_number(b, "lock_time_us", (uint64_t)t->lock_time / 1000);
	put_number(b, "clients", s->server.clients);
	put_number(b, "log_lines_waiting", s->log.waiting);
}

static void put_census(struct buf *b, const struct status *s)
{
	size_t nodes = 0, state[N_STATES] = { 0 }, degraded = 0;
	size_t silent = 0, never_read = 0, full = 0, routes = 0;

	for_each_node(node, s->fabric) {
		nodes += node->present;
		routes += !!node->routes;
		for_each_port(port, node) {
			state[port->state] += port->listed;
			degraded += port->state == LINK_UP &&
				    port->rate_check.reason && port->peer &&
				    port_leads(port, port->peer);
			full += node->present &&
				(port->meter->full & ERROR_COUNTERS);
			if (port_is_missed(port))
				++*(port->meter->known ? &silent : &never_read);
		}
	}
	put_number(b, "nodes", nodes);
	put_number(b, "nodes_absent", s->fabric->count - nodes);
	put_number(b, "ports",
		   state[LINK_UP] + state[LINK_DOWN] + state[LINK_UNREACHABLE]);
	put_number(b, "ports_up", state[LINK_UP]);
	put_number(b, "ports_down", state[LINK_DOWN]);
	put_number(b, "ports_unreachable", state[LINK_UNREACHABLE]);
	put_number(b, "ports_read", s->tracker->last_sweep.ports);
	put_number(b, "ports_missing", s->tracker->last_sweep.missing);
	put_number(b, "ports_silent", silent);
	put_number(b, "ports_never_read", never_read);
	put_number(b, "ports_full", full);
	put_number(b, "links_degraded", degraded);
	put_number(b, "routes", routes);
}

static void put_drops(struct buf *b, const char *key, const struct drops *now,
		      const struct drops *then)
{
	static const char *const names[N_DROPS] = {
		"readings",
		"events",
		"clients",
		"log_lines",
		"log_lines_held_back",
		"nodes",
	};

	put_json(b, key, "{");
	for (int i = 0; i < N_DROPS; i++)
		put_number(b, names[i], now->count[i] - then->count[i]);
	buf_str(b, "}");
}

static void put_rules(struct buf *b, const struct settings *s,
		      const bool *is_idle)
{
	put_json(b, "thresholds", "{");
	for_each_counter(c, LOGGED_COUNTERS) {
		if (s->threshold[c] == THRESHOLD_OFF)
			put_string(b, counters[c].name, "off");
		else if (s->threshold[c] || c == XMIT_WAIT)
			put_number(b, counters[c].name, s->threshold[c]);
	}
	buf_str(b, "}");
	put_json(b, "diagnose", "{");
	for (enum tolerance i = 0; i < N_TOLERANCES; i++) {
		put_key(b, tolerances[i].name);
		buf_printf(b, "%.15g", tolerance_of(s->tolerance, i));
	}
	buf_str(b, "}");
	put_bool(b, "bit_error_rate_set", s->tolerance[BIT_ERROR_RATE] > 0);
	put_key(b, "drain_limit");
	buf_printf(b, "{\"hosts\":%.0f,\"percent\":%.15g}",
		   s->drain_limit.hosts, s->drain_limit.percent);
	put_json(b, "phy", "{");
	put_string(b, "read", s->poller.reads_phy ? "on" : "off");
	put_number(b, "interval", s->poller.phy_interval);
	buf_str(b, "}");
	put_json(b, "expect", "[");
	for (size_t i = 0; i < s->n_expect; i++) {
		struct rate rate = s->expect[i].rate;

		buf_str(b, i ? ",{" : "{");
		put_unclean_string(b, "glob", s->expect[i].nodes);
		put_string(b, "rate", rate.width ? rate_text(rate).s : "off");
		if (is_idle[i])
			put_bool(b, "matches_no_node", true);
		buf_str(b, "}");
	}
	buf_str(b, "]");
}

static void put_settings(struct buf *b, const struct status *status)
{
	const struct settings_file *file = status->file;
	const struct settings *s = status->settings;

	put_json(b, "settings", "{");
	put_unclean_string(b, "file", file->path);
	put_bool(b, "file_read", file->loaded);
	if (file->error)
		put_unclean_string(b, "file_error", strerror(file->error));
	put_number(b, "lines_skipped", file->faults);
	put_string(b, "to", s->destination_names[s->to]);
	put_string(b, "facility", facility_names[s->facility]);
	put_number(b, "max_lines_per_sweep", s->max_lines_per_sweep);
	put_string(b, "check", check_names[s->check_supported]);
	put_rules(b, s, status->tracker->rule_is_idle);
	put_unclean_string(b, "socket", status->server.path);
	put_key(b, "mode");
	buf_printf(b, "\"%04o\"}", status->server.mode);
}

void status_write(struct buf *out, const char *id, const struct status *s)
{
	record_begin(out, "status", id);
	put_system(out, s);
	put_progress(out, s);
	put_census(out, s);
	managers_write(out, s->managers);
	put_drops(out, "dropped", &s->drops, &(struct drops){ 0 });
	put_drops(out, "dropped_lately", &s->drops, &s->earlier_drops);
	put_settings(out, s);
	record_end(out);
}
