// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A run reads each counter twice, at its start and at its end. So it has up to two
 * rises: from the last reading of an earlier run to its start, and during the run.
 */
#include "sequel.h"

#include <inttypes.h>

#include "tools/util/phrases.h"

/* For a link whose effective error rate has no limit: the laxest of any that has. */
#define LAXEST_LIMIT 1e-11

/* How a port's first reading in this run follows its last one before. */
struct step {
	int64_t from; /* that reading, or a restart since */
	bool has_restarted;
	uint8_t flags;
};

static int64_t boot_time(const struct port *port)
{
	return port && port->node->report ? port->node->report->booted : 0;
}

/* A run gives its second reading, and the rise since its first. */
static uint64_t first_reading(uint64_t value, uint64_t rise)
{
	return value >= rise ? value - rise : value;
}

static uint64_t first_count(const struct port *port, int c)
{
	return first_reading(meter_raw(port->meter, c), port->meter->last[c]);
}

/* After a clear or a restart, the new value is a lower bound of the rise. */
static uint64_t rise_since(const struct step *step, uint64_t before,
			   uint64_t first, uint64_t second)
{
	if (step->has_restarted || second < before)
		return first;
	return first > before ? first - before : 0;
}

static counter_set readable(const struct port *port)
{
	return port->meter->known & ~port->meter->implausible;
}

static struct step step_to(const struct sequel *s, const struct port *port,
			   const struct port *was)
{
	struct step step = { .from = port_notes(was)->read_at };
	bool was_cleared = s->run->has_cleared;

	for_each_counter(c, readable(port) & readable(was))
		was_cleared |= port->meter->raw[c] < was->meter->raw[c];
	step.has_restarted = boot_time(port) > step.from;
	/* The counts since a restart are exact, for the time since then. */
	if (step.has_restarted && boot_time(port) < s->start &&
	    !s->run->has_cleared)
		step.from = boot_time(port);
	else if (was_cleared || step.has_restarted)
		step.flags |= BIT(FLAG_CLEARED);
	if (has_new_peer(s, port))
		step.flags |= BIT(FLAG_PEER_CHANGED);
	return step;
}

static void tell_rise(struct sequel *s, struct port *port,
		      const uint64_t amount[N_COUNTERS], struct time_range when,
		      uint8_t flags)
{
	counter_set risen = counters_nonzero(amount, ERROR_COUNTERS);
	struct meter *m = port->meter;
	struct event *event;

	for_each_counter(c, ALL_COUNTERS)
		m->total[c] += MIN(amount[c], INT64_MAX - m->total[c]);
	if (!risen)
		return;
	event = tell(s, EVENT_ERRORS, port, when.to);
	for_each_counter(c, risen)
		event->amount[c] = amount[c];
	event->interval_ms = when.to - when.from;
	event->at_least = m->full & risen;
	event->flags = flags | (event->at_least ? BIT(FLAG_SATURATED) : 0);
	m->total_flags |= event->flags;
	port->error_time = when.to;
}

/* Complains if uncorrectable FEC blocks reach the limit, with each taken as one wrong bit. */
static void complain_of_blocks(struct sequel *s, const struct port *port,
			       enum complaint_kind kind, uint64_t blocks,
			       uint64_t drops, struct time_range when)
{
	int64_t ms = when.from ? when.to - when.from : 0;
	double limit, allowed;
	struct complaint *c;

	if (!blocks || !port_is_up(port))
		return;
	limit = ber_limit(EFFECTIVE_BER, port->info.speed,
			  node_notes(port->node)->chip, port_notes(port)->fec,
			  UNKNOWN_MEDIUM);
	allowed = (isnan(limit) ? LAXEST_LIMIT : limit) *
		  rate_bps(port_rate(port)) * 3600;
	if ((double)blocks < allowed * (double)ms / 3600000)
		return;
	c = capture_complain(s->run, port, kind);
	c->time = when.to;
	c->interval_ms = allowed > 0 ? ms : 0;
	c->blocks = blocks;
	c->drops = drops;
	c->allowed = allowed;
}

static void tell_baseline(struct sequel *s, const struct port *port)
{
	const struct port_notes *notes = port_notes(port);
	bool tells_age = !s->run->has_cleared && boot_time(port) < s->start;
	uint64_t old[N_COUNTERS] = { 0 };

	complain_of_blocks(s, port, OLD_BLOCKS,
			   first_reading(notes->blocks, notes->new_blocks),
			   first_count(port, LINK_DOWNED),
			   (struct time_range){ tells_age ? boot_time(port) : 0,
						s->start });
	for_each_counter(c, ERROR_COUNTERS)
		old[c] = first_count(port, c);
	if (!counters_nonzero(old, ERROR_COUNTERS))
		return;
	port->meter->baseline =
		memcpy(NEW_ARRAY(uint64_t, N_COUNTERS), old, sizeof(old));
	memcpy(tell(s, EVENT_BASELINE, port, s->start)->amount, old,
	       sizeof(old));
}

/*
 * Splits a port's drops if its peer has restarted between the runs. The peer's own counter
 * has those after the restart, and the rest came before. Otherwise one reboot would
 * explain a whole night of flapping.
 */
static void tell_drops_around_restart(struct sequel *s, struct port *port,
				      const struct step *step, uint64_t *drops)
{
	int64_t restart = boot_time(port->peer);
	uint64_t amount[N_COUNTERS] = { 0 }, since;

	if (restart <= step->from || restart >= s->start || step->flags ||
	    port_notes(port->peer)->read_at != s->run->time)
		return;
	since = MIN(*drops, first_count(port->peer, LINK_DOWNED));
	amount[LINK_DOWNED] = *drops - since;
	tell_rise(s, port, amount, (struct time_range){ step->from, restart },
		  0);
	amount[LINK_DOWNED] = since;
	tell_rise(s, port, amount, (struct time_range){ restart, s->start }, 0);
	*drops = 0;
}

static void tell_between_runs(struct sequel *s, struct port *port,
			      const struct port *was)
{
	const struct port_notes *notes = port_notes(port);
	const struct step step = step_to(s, port, was);
	const struct time_range when = { step.from, s->start };
	uint64_t amount[N_COUNTERS] = { 0 };

	for_each_counter(c, readable(port) & readable(was))
		amount[c] = rise_since(&step, meter_raw(was->meter, c),
				       first_count(port, c),
				       meter_raw(port->meter, c));
	if (port_notes(was)->has_blocks && !has_new_peer(s, port))
		complain_of_blocks(s, port, NEW_BLOCKS,
				   rise_since(&step, port_notes(was)->blocks,
					      first_reading(notes->blocks,
							    notes->new_blocks),
					      notes->blocks),
				   amount[LINK_DOWNED], when);
	if (has_new_peer(s, port) && amount[SYMBOL_ERRORS] + amount[RCV_ERRORS])
		capture_remark(
			s->run,
			"%s counted %" PRIu64
			" errors while its peer changed, which count for neither cable",
			port_text(port).s,
			amount[SYMBOL_ERRORS] + amount[RCV_ERRORS]);
	tell_drops_around_restart(s, port, &step, &amount[LINK_DOWNED]);
	tell_rise(s, port, amount, when, step.flags);
}

/* A port that this run has not read keeps its last reading too. */
static void keep_totals(struct port *port, const struct port *was)
{
	const struct meter *old = was->meter;
	struct port_notes *notes = port_notes(port);
	struct meter *m = port->meter;

	memcpy(m->total, old->total, sizeof(m->total));
	m->total_flags |= old->total_flags;
	m->wait_was_full |= old->wait_was_full;
	port->error_time = was->error_time;
	if (old->baseline)
		m->baseline = memcpy(NEW_ARRAY(uint64_t, N_COUNTERS),
				     old->baseline,
				     N_COUNTERS * sizeof(*m->baseline));
	if (m->known)
		return;
	m->known = old->known;
	m->full = old->full;
	m->implausible = old->implausible;
	memcpy(m->raw, old->raw, sizeof(m->raw));
	notes->read_at = port_notes(was)->read_at;
	notes->blocks = port_notes(was)->blocks;
	notes->has_blocks = port_notes(was)->has_blocks;
}

static void follow_port(struct sequel *s, struct port *port)
{
	const struct time_range run = { s->start, s->run->time };
	const struct port *was = same_port(s->before, port);

	if (was)
		keep_totals(port, was);
	if (port_notes(port)->read_at != s->run->time)
		return;
	if (was && was->meter->known)
		tell_between_runs(s, port, was);
	else
		tell_baseline(s, port);
	complain_of_blocks(s, port, NEW_BLOCKS, port_notes(port)->new_blocks,
			   port->meter->last[LINK_DOWNED], run);
	tell_rise(s, port, port->meter->last, run, 0);
}

void follow_counters(struct sequel *s)
{
	for_each_node(node, &s->run->fabric)
		for_each_port(port, node)
			if (port->meter->known)
				port_notes(port)->read_at = s->run->time;
	for_each_node(node, &s->run->fabric)
		for_each_port(port, node)
			follow_port(s, port);
}
