// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sweep.h"

#include "lines.h"

#define SURVEY_PATIENCE (1 * SECOND)

/*
 * No event ends a sweep. It is over when OpenSM has nothing left to send or
 * to wait for, and the readings have stopped for a time: longer if some are
 * missing, and much longer if OpenSM's queues never look empty.
 */
#define QUIET_IF_WHOLE (20 * MS)
#define QUIET_IF_SHORT (250 * MS)
#define QUIET_IF_BUSY (5 * SECOND)

static struct port *find_port(struct watch *w, const struct reading *reading)
{
	return node_port(fabric_find(&w->fabric, reading->guid), reading->num);
}

static bool was_read(const struct watch *w, const struct port *port,
		     enum bank_id bank)
{
	return port->meter.bank[bank].sweep == w->sweep.number;
}

static unsigned int link_flags(const struct port *port, enum bank_id bank)
{
	/* Up, with an unknown peer, while the old one is cabled elsewhere. */
	bool forsaken = port->state == LINK_UNREACHABLE && port->peer &&
			!port_is_cabled(port);

	return (port->state == LINK_DOWN ? BIT(FLAG_LINK_DOWN) : 0) |
	       (forsaken || (port->moved & BIT(bank)) ? BIT(FLAG_PEER_CHANGED) :
							0);
}

static void tell_errors(struct watch *w, struct port *port)
{
	struct meter *meter = &port->meter;
	struct increment increment = {
		.port = port,
		.counters = counters_nonzero(meter->last, ERROR_BANK_COUNTERS),
		.bank = &meter->bank[ERROR_BANK],
	};

	if (!increment.counters)
		return;
	increment.flags = increment.bank->flags;
	log_increment(&w->log, &increment);
	publish_increment(&w->events, ERRORS, &increment);
	if (!(increment.counters & ERROR_COUNTERS))
		return;
	port->error_time = unix_ms();
	meter->total_flags |= (uint8_t)(increment.flags & ~BIT(FLAG_LINK_DOWN));
	if (meter->saturated & ERROR_COUNTERS)
		meter->total_flags |= BIT(FLAG_SATURATED);
}

/* Traffic spans both banks, so it is told when a port's readings are all in. */
static void finish_port(struct watch *w, struct port *port)
{
	const struct meter *meter = &port->meter;
	struct increment increment = { .port = port };

	if (!w->events.traffic_wanted)
		return;
	for (enum bank_id bank = 0; bank < N_BANKS; bank++) {
		uint32_t rose = counters_nonzero(
			meter->last, bank == DATA_BANK ? DATA_BANK_COUNTERS :
							 BIT(XMIT_WAIT));

		if (!rose || !was_read(w, port, bank))
			continue;
		increment.counters |= rose;
		increment.bank = &meter->bank[bank];
		increment.flags |= increment.bank->flags;
	}
	publish_increment(&w->events, TRAFFIC, &increment);
}

static bool should_be_read(const struct port *port, const struct sm_status *sm)
{
	if (sm->ignores_hosts && port->node->info.kind == HOST)
		return false;
	return port->listed && port->info.port_state > PORT_DOWN;
}

static void end(struct watch *w, const struct sm_status *sm)
{
	struct sweep *s = &w->sweep;

	s->last.ports = s->last.missing = 0;
	for_each_node(node, &w->fabric) {
		for_each_port(port, node) {
			bool read = was_read(w, port, ERROR_BANK);

			if (read != was_read(w, port, DATA_BANK))
				finish_port(w, port);
			s->last.ports += read;
			if (read || !should_be_read(port, sm)) {
				port->missed = 0;
				continue;
			}
			s->last.missing++;
			if (port->missed < UINT8_MAX)
				port->missed++;
		}
	}
	s->active = false;
	s->last.end = s->latest;
	s->last.duration = s->latest - s->start;
	s->last.readings = s->readings;
	logger_end_period(&w->log);
	publish_sweep(&w->events, s->number, s->last.ports, s->last.missing,
		      s->last.duration);
}

bool sweep_begin(struct watch *w, const struct reading *reading)
{
	struct sweep *s = &w->sweep;

	if (s->active) {
		const struct port *port = find_port(w, reading);
		struct sm_status sm;

		/* A second reading of a port ends a sweep that had no pause. */
		if (!port || !was_read(w, port, reading->bank))
			return false;
		sm = sm_status(w->osm);
		end(w, &sm);
	}
	s->active = true;
	s->number++;
	s->readings = 0;
	s->start = s->latest = reading->time;
	s->hold_until = now_ns() + SURVEY_PATIENCE;
	return true;
}

void sweep_take(struct watch *w, const struct reading *reading)
{
	struct port *port = find_port(w, reading);
	bool has_increments;

	w->sweep.latest = reading->time;
	w->sweep.readings++;
	if (!port) {
		w->sweep.strays++;
		return;
	}
	has_increments = meter_update(&port->meter, reading);
	port->meter.bank[reading->bank].sweep = w->sweep.number;
	port->meter.bank[reading->bank].flags |=
		(uint8_t)link_flags(port, reading->bank);
	port->moved &= (uint8_t)~BIT(reading->bank);
	port->listed = true;
	if (reading->bank == ERROR_BANK && has_increments)
		tell_errors(w, port);
	else if (reading->bank == ERROR_BANK)
		publish_baseline(&w->events, port);
	if (was_read(w, port, ERROR_BANK) && was_read(w, port, DATA_BANK))
		finish_port(w, port);
}

void sweep_end_if_over(struct watch *w, const struct sm_status *sm)
{
	const struct sweep *s = &w->sweep;
	bool whole = s->number > 1 && s->readings >= s->last.readings;
	int64_t quiet = whole ? QUIET_IF_WHOLE : QUIET_IF_SHORT;

	if (sm->querying || sm->awaiting)
		quiet = QUIET_IF_BUSY;
	if (now_ns() - s->latest >= quiet)
		end(w, sm);
}

void sweep_flush(struct watch *w)
{
	const struct reading *reading;

	while (!intake_is_empty(w->intake)) {
		intake_collect(w->intake);
		for (; (reading = intake_peek(w->intake));
		     intake_pop(w->intake)) {
			sweep_begin(w, reading);
			sweep_take(w, reading);
		}
	}
	logger_end_period(&w->log);
}
