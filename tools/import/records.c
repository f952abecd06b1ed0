// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A capture as the records that a collector would have told; see ibwatch-protocol(7). */
#include <inttypes.h>

#include "capture.h"
#include "event.h"
#include "json_writer.h"
#include "node_record.h"
#include "protocol.h"
#include "tools/util/phrases.h"

static void put_census(struct buf *b, const struct fabric *fabric)
{
	size_t state[N_STATES] = { 0 }, read = 0, missed = 0, full = 0;
	size_t present = 0, never_read = 0, degraded = 0, without_peer = 0;

	for_each_node(node, fabric) {
		present += node->present;
		for_each_port(port, node) {
			if (!port->listed)
				continue;
			state[port->state]++;
			read += port->state == LINK_UP &&
				port_was_just_read(port);
			never_read += port->missed && !port->meter->known;
			missed += !!port->missed;
			full += node->present &&
				(port->meter->full & ERROR_COUNTERS);
			degraded += port->rate_check.reason &&
				    port_leads(port, port->peer);
			without_peer += port->num && port->state == LINK_UP &&
					!port->peer;
		}
	}
	put_number(b, "nodes", present);
	put_number(b, "nodes_absent", fabric->count - present);
	put_number(b, "ports",
		   state[LINK_UP] + state[LINK_DOWN] + state[LINK_UNREACHABLE]);
	put_number(b, "ports_up", state[LINK_UP]);
	put_number(b, "ports_down", state[LINK_DOWN]);
	put_number(b, "ports_unreachable", state[LINK_UNREACHABLE]);
	put_number(b, "ports_read", read);
	put_number(b, "ports_missing", missed);
	put_number(b, "ports_never_read", never_read);
	put_number(b, "ports_silent", missed - never_read);
	put_number(b, "ports_full", full);
	put_number(b, "links_degraded", degraded);
	put_number(b, "silent_peers", without_peer);
}

/* Thirty nights would repeat most of theirs thirty times. */
static void put_earlier_remarks(struct buf *b, const struct history *h)
{
	size_t n = h->runs_with_remarks;
	char *text = format(
		"%zu earlier %s, %s of %s; give that run alone to see them", n,
		n > 1 ? "runs have remarks of their own" :
			"run has remarks of its own",
		n > 1 ? "the last being that" : "that",
		time_text(h->last_with_remarks).s);

	put_element(b, text);
	free(text);
}

static void put_remarks(struct buf *b, const struct capture *c)
{
	const struct time_ranges *lost = &c->history.unwatched;
	char *text = NULL;

	if (lost->count)
		text = format(
			"%s the counters, so what they had counted since the run before is lost; leave out -pc",
			lost->count > 1 ? "several runs cleared" :
					  "a later run cleared");
	else if (c->has_cleared)
		text = format(
			"this run cleared the counters, so it shows only the %s after that",
			duration_text((double)later(c->interval_ms, 1000) /
				      1000)
				.s);
	put_json(b, "remarks", "[");
	if (text)
		put_element(b, text);
	for_each_in(remark, &c->remarks)
		put_element(b, *remark);
	if (c->history.runs_with_remarks)
		put_earlier_remarks(b, &c->history);
	buf_str(b, "]");
	free(text);
}

static void put_unwatched(struct buf *b, const struct time_ranges *all)
{
	put_json(b, "unwatched", "[");
	for_each_in(range, all) {
		buf_str(b, range == all->list ? "{" : ",{");
		put_seconds(b, "from", range->from);
		put_seconds(b, "to", range->to);
		buf_str(b, "}");
	}
	buf_str(b, "]");
}

static void write_status(struct buf *b, const struct capture *c)
{
	int64_t uptime = c->time - c->history.begin;
	uint64_t own_port = c->local_port;

	for (size_t i = c->managers.count; i--;)
		if (c->managers.list[i].state == MANAGER_MASTER)
			own_port = c->managers.list[i].guid;
	record_begin(b, "status", NULL);
	put_number(b, "protocol", PROTOCOL_VERSION);
	put_string(b, "collector", "file");
	put_string(b, "source",
		   c->format == IBDIAGNET ? "ibdiagnet" : "ibnetdiscover");
	put_key(b, "run");
	buf_printf(b, "\"%08" PRIx32 "\"", (uint32_t)(c->time / 1000));
	put_number(b, "seq", c->history.seq);
	put_seconds(b, "time", c->time);
	put_seconds(b, "uptime", uptime);
	if (own_port)
		put_guid(b, "sm_guid", own_port);
	put_census(b, &c->fabric);
	put_bool(b, "perfmgr", true);
	put_number(b, "sweep_time", (uint64_t)c->interval_ms / 1000);
	put_number(b, "sweeps", !c->has_counts ? 0 : uptime ? 2 : 1);
	put_json(b, "sweep_age", c->has_counts ? "0" : "null");
	put_number(b, "topology_age", 0);
	managers_write(b, &c->managers);
	put_remarks(b, c);
	put_unwatched(b, &c->history.unwatched);
	complaints_write(b, &c->complaints);
	record_end(b);
}

static bool is_listed(const struct port *port)
{
	return port->listed;
}

void capture_write(struct buf *out, struct capture *c)
{
	const struct record_options options = {
		NULL, is_listed, c->fabric.without_counters ? 0 : ALL_COUNTERS,
		true
	};
	struct history *h = &c->history;

	write_status(out, c);
	for_each_node(node, &c->fabric) {
		/* Counts since a clear must not be averaged over an uptime that began before it. */
		if (h->began_with_clear && node->report &&
		    node->report->booted <= h->begin)
			node->report->booted = 0;
		node_record_write(out, node, &options);
	}
	buf_str(out, buf_text(&h->events));
	out->failed |= h->events.failed;
}
