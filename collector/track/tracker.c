// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <stdlib.h>

#include "private.h"

struct tracker *tracker_create(const struct settings *settings,
			       const struct tracker_output *output)
{
	struct tracker *t = calloc(1, sizeof(*t));

	if (t)
		*t = (struct tracker){ settings, *output };
	return t;
}

void tracker_destroy(struct tracker *t)
{
	if (t)
		fabric_free(&t->fabric);
	free(t);
}

const struct fabric *tracker_fabric(const struct tracker *t)
{
	return &t->fabric;
}

const struct tracker_status *tracker_status(const struct tracker *t)
{
	return &t->status;
}

void tracker_apply_settings(struct tracker *t)
{
	t->rules_changed = true;
	cabling_recheck(t);
}

bool tracker_take_topology(struct tracker *t, const struct topology *topology)
{
	t->status.lock_time += topology->lock_time;
	if (!nodes_update(t, topology))
		return false;
	if (topology->has_ports && topology->time > t->status.topology_time)
		cabling_update(t, topology);
	else if (t->rules_changed)
		cabling_recheck(t);
	return !topology->has_routes ||
	       topology->time <= t->status.routes_time ||
	       nodes_take_routes(t, topology);
}

static struct port *find_port(const struct tracker *t, const struct reading *r)
{
	const struct fabric *fabric = &t->fabric;

	/* Readings mostly come node by node. */
	if (t->last_read < fabric->sorted &&
	    fabric->entries[t->last_read].guid == r->guid)
		return node_port(fabric->entries[t->last_read].node, r->num);
	return node_port(fabric_find(fabric, r->guid), r->num);
}

/* A bit for each of a port's banks that this sweep has read. */
static unsigned int banks_read(const struct tracker *t, const struct port *port)
{
	unsigned int banks = 0;

	for (int bank = 0; bank < N_BANKS; bank++)
		if (tracked(port)->sweep[bank] == t->status.sweep)
			banks |= BIT(bank);
	return banks;
}

#define ALL_BANKS (BIT(N_BANKS) - 1)

bool tracker_has_read(const struct tracker *t, const struct reading *reading)
{
	const struct port *port = find_port(t, reading);

	return port && (banks_read(t, port) & BIT(reading->bank));
}

static uint8_t link_flags(const struct port *port, enum bank bank)
{
	/* Its peer is unknown, and the old one is cabled elsewhere. */
	bool peer_left = port->state == LINK_UNREACHABLE && port->peer &&
			 !port_is_cabled(port);
	bool changed = peer_left || (tracked(port)->moved & BIT(bank));

	return (port->state == LINK_DOWN ? BIT(FLAG_LINK_DOWN) : 0) |
	       (changed ? BIT(FLAG_PEER_CHANGED) : 0);
}

/* Sends an event with the latest increments of the counters that rose. */
static void report_rise(struct tracker *t, enum event_type type,
			const struct port *port, counter_set rose)
{
	const struct meter *m = port->meter;
	struct event event = { type, .port = port_end(port),
			       .peer = port_end(port->peer),
			       .at_least = rose & m->saturated };

	for_each_counter(c, rose) {
		event.amount[c] = m->last[c];
		event.flags |= tracked(port)->meter.flags[counters[c].bank];
		event.interval_ms = m->interval_ms[counters[c].bank];
	}
	t->output.event(t->output.context, &event);
}

static void report_errors(struct tracker *t, struct port *port, enum bank bank)
{
	struct meter *m = port->meter;
	const counter_set errors = ERROR_COUNTERS, logged = LOGGED_COUNTERS;
	counter_set rose = counters_nonzero(m->last, BANK_COUNTERS(bank) &
							     (errors | logged));

	if (rose)
		report_rise(t, EVENT_ERRORS, port, rose);
	if (!(rose & ERROR_COUNTERS))
		return;
	if (rose & COUNTER(LINK_DOWNED)) {
		device_note_drop(t, port);
		if (port_is_cabled(port))
			device_note_drop(t, port->peer);
	}
	note_change(t, true);
	port->error_time = unix_ms();
	m->total_flags |= tracked(port)->meter.flags[bank] &
			  (uint8_t)~BIT(FLAG_LINK_DOWN);
	if (m->saturated & ERROR_COUNTERS)
		m->total_flags |= BIT(FLAG_SATURATED);
}

static void report_baseline(struct tracker *t, struct port *port,
			    const struct reading *r)
{
	struct meter *m = port->meter;
	counter_set set = counters_nonzero(
		r->value, r->counters & ERROR_COUNTERS & ~m->implausible);
	struct event event;

	if (!set)
		return;
	event = (struct event){ EVENT_BASELINE, .port = port_end(port),
				.peer = port_end(port->peer) };
	if (!m->baseline)
		m->baseline = calloc(N_COUNTERS, sizeof(*m->baseline));
	for_each_counter(c, set)
		event.amount[c] = meter_raw(m, c);
	if (m->baseline)
		memcpy(m->baseline, event.amount, sizeof(event.amount));
	note_change(t, true);
	t->output.event(t->output.context, &event);
}

/* Both banks have traffic counters, and they go into one event. */
static void report_traffic(struct tracker *t, const struct port *port)
{
	counter_set read = 0;

	if (!t->output.wants_traffic(t->output.context))
		return;
	for (unsigned int bank = 0; bank < N_BANKS; bank++)
		if (banks_read(t, port) & BIT(bank))
			read |= BANK_COUNTERS(bank);
	read = counters_nonzero(port->meter->last, read & TRAFFIC_COUNTERS);
	if (read)
		report_rise(t, EVENT_TRAFFIC, port, read);
}

void tracker_begin_sweep(struct tracker *t, int64_t start)
{
	t->status.sweep++;
	t->status.sweeping = true;
	t->first_reading = t->latest_reading = start;
}

/* What a `node` record shows of a meter, besides amounts and intervals. */
struct meter_marks {
	counter_set known, full, implausible, saturated, zeroed, cleared;
	uint64_t wait_was_full, total_flags;
};

static struct meter_marks marks_of(const struct meter *m)
{
	/* A busy port's PortXmitWait has its errors cleared in every sweep. */
	counter_set cleared =
		counters_nonzero(m->raw, m->cleared & ERROR_COUNTERS);

	return (struct meter_marks){ m->known,
				     m->full,
				     m->implausible,
				     m->saturated & ERROR_COUNTERS,
				     m->zeroed[ERROR_BANK],
				     cleared,
				     m->wait_was_full,
				     m->total_flags };
}

/* meter_update(), and a note if it changed more than the traffic. */
static bool update_meter(struct tracker *t, struct port *port,
			 const struct reading *r)
{
	struct meter_memory *memory = &tracked(port)->meter;
	struct meter_marks before = marks_of(port->meter), after;
	bool has_increments = meter_update(port->meter, memory, r);

	after = marks_of(port->meter);
	note_change(t, !port->listed || memory->errors_moved ||
			       memcmp(&before, &after, sizeof(after)) != 0);
	port->listed = true;
	return has_increments;
}

void tracker_take_reading(struct tracker *t, const struct reading *r)
{
	struct port *port = find_port(t, r);
	struct tracked_port *own;
	bool has_increments;

	t->latest_reading = r->time;
	if (!port) {
		t->status.strays++;
		return;
	}
	t->last_read = port->node->index;
	own = tracked(port);
	has_increments = update_meter(t, port, r);
	own->sweep[r->bank] = t->status.sweep;
	own->meter.flags[r->bank] |= link_flags(port, r->bank);
	own->moved &= (uint8_t)~BIT(r->bank);
	if (has_increments)
		report_errors(t, port, r->bank);
	else
		report_baseline(t, port, r);
	if (banks_read(t, port) == ALL_BANKS)
		report_traffic(t, port);
}

static bool should_be_read(const struct port *port, bool hosts_skipped)
{
	return port->listed && port->info.port_state > PORT_DOWN &&
	       !(hosts_skipped && port->node->info.kind == HOST);
}

/* Counts down `settling`, and counts the sweeps in a row that missed the port. */
static void age_port(struct tracker *t, struct port *port, bool is_missing)
{
	uint8_t missed = is_missing ? port->missed : 0;

	if (is_missing && missed < UINT8_MAX)
		missed++;
	note_change(t, port->settling || port->missed != missed);
	port->missed = missed;
	if (port->settling)
		port->settling--;
}

void tracker_end_sweep(struct tracker *t, bool hosts_skipped)
{
	struct event event = { EVENT_SWEEP, .number = t->status.sweep };

	for_each_node(node, &t->fabric) {
		for_each_port(port, node) {
			unsigned int banks = banks_read(t, port);
			bool read = banks & BIT(ERROR_BANK);
			bool is_missing = !read &&
					  should_be_read(port, hosts_skipped);

			if (banks && banks != ALL_BANKS)
				report_traffic(t, port);
			if (port->phy)
				signal_forget_if_old(t, port);
			age_port(t, port, is_missing);
			event.ports += read;
			event.ports_missing += is_missing;
		}
	}
	t->status.sweeping = false;
	t->status.last_sweep.end = t->latest_reading;
	t->status.last_sweep.duration = t->latest_reading - t->first_reading;
	t->status.last_sweep.ports = event.ports;
	t->status.last_sweep.missing = event.ports_missing;
	event.duration_ms = t->status.last_sweep.duration / MS;
	event.start =
		(clock_ns(CLOCK_REALTIME) - (now_ns() - t->first_reading)) / MS;
	t->output.event(t->output.context, &event);
}
