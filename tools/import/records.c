// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A capture as the records that a collector would have told; see ibwatch-protocol(7). */
#include <inttypes.h>

#include "capture.h"
#include "event.h"
#include "json_writer.h"
#include "node_record.h"
#include "protocol.h"

/* From this share of its limit on, a bit error rate is an event. */
#define NOTABLE 0.1

struct writer {
	struct buf *out;
	const struct capture *capture;
	uint64_t seq;
};

static void tell(struct writer *w, const struct port *port, struct event *event)
{
	event->seq = ++w->seq;
	event->time = w->capture->time;
	event->port = port_end(port);
	event->peer = port_end(port->peer);
	event_write(w->out, event);
}

static void tell_counters(struct writer *w, const struct port *port)
{
	struct event old = blank_event(EVENT_BASELINE);
	struct event rise = blank_event(EVENT_ERRORS);
	const struct meter *m = port->meter;
	counter_set risen = counters_nonzero(m->last, ERROR_COUNTERS);

	if (m->baseline) {
		memcpy(old.amount, m->baseline, sizeof(old.amount));
		tell(w, port, &old);
	}
	if (!risen)
		return;
	for_each_counter(c, risen)
		rise.amount[c] = m->last[c];
	rise.interval_ms = w->capture->interval_ms;
	rise.at_least = m->saturated & risen;
	rise.flags = rise.at_least ? BIT(FLAG_SATURATED) : 0;
	tell(w, port, &rise);
}

/* No file says over what time its rates were taken, so the interval is 0. */
static void tell_rates(struct writer *w, const struct port *port)
{
	struct event event = blank_event(EVENT_PHY);
	const struct phy *phy = port->phy;
	bool notable = false;

	for (int ber = EFFECTIVE_BER; phy && ber < N_BERS; ber++) {
		if (phy->ber[ber] >= NOTABLE * phy->limit[ber]) {
			event.ber[ber] = phy->ber[ber];
			event.ber_limit[ber] = phy->limit[ber];
			notable = true;
		}
	}
	if (notable)
		tell(w, port, &event);
}

/* Returns how many ports have counters. */
static size_t put_census(struct buf *b, const struct fabric *fabric)
{
	size_t state[N_STATES] = { 0 }, read = 0, missed = 0, full = 0;
	size_t degraded = 0, without_peer = 0;

	for_each_node(node, fabric) {
		for_each_port(port, node) {
			if (!port->listed)
				continue;
			state[port->state]++;
			read += !!port->meter->known;
			missed += !!port->missed;
			full += !!(port->meter->full & ERROR_COUNTERS);
			degraded += port->rate_check.reason &&
				    port_leads(port, port->peer);
			without_peer += port->num && port->state == LINK_UP &&
					!port->peer;
		}
	}
	put_number(b, "nodes", fabric->count);
	put_number(b, "ports", state[LINK_UP] + state[LINK_DOWN]);
	put_number(b, "ports_up", state[LINK_UP]);
	put_number(b, "ports_down", state[LINK_DOWN]);
	put_number(b, "ports_read", read);
	put_number(b, "ports_missing", missed);
	put_number(b, "ports_never_read", missed);
	put_number(b, "ports_full", full);
	put_number(b, "links_degraded", degraded);
	put_number(b, "silent_peers", without_peer);
	return read;
}

static void write_status(struct buf *b, const struct capture *c, uint64_t seq)
{
	uint64_t own_port = c->local_port;
	size_t read;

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
	put_number(b, "seq", seq);
	put_seconds(b, "time", c->time);
	put_seconds(b, "uptime", c->interval_ms);
	if (own_port)
		put_guid(b, "sm_guid", own_port);
	read = put_census(b, &c->fabric);
	put_bool(b, "perfmgr", true);
	put_number(b, "sweep_time", (uint64_t)c->interval_ms / 1000);
	put_number(b, "sweeps", !read ? 0 : c->interval_ms ? 2 : 1);
	put_json(b, "sweep_age", read ? "0" : "null");
	put_number(b, "topology_age", 0);
	managers_write(b, &c->managers);
	put_json(b, "remarks", "[");
	for (size_t i = 0; i < c->remarks.count; i++)
		put_element(b, c->remarks.list[i]);
	buf_str(b, "]");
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
	struct buf events = { 0 };
	struct writer w = { &events, c };

	for_each_node(node, &c->fabric) {
		for_each_port(port, node) {
			tell_counters(&w, port);
			tell_rates(&w, port);
		}
	}
	write_status(out, c, w.seq);
	for_each_node(node, &c->fabric)
		node_record_write(out, node, &options);
	buf_str(out, buf_text(&events));
	out->failed |= events.failed;
	buf_free(&events);
}
