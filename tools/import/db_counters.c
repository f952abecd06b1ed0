// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The counters of ibdiagnet's .db_csv: since the last clear, and during the run. */
#include <inttypes.h>

#include "ibdiagnet.h"
#include "protocol.h"
#include "readers.h"
#include "tools/util/phrases.h"

/* No link carries more bits in a second than this, so no counter rises faster. */
#define MOST_IN_A_SECOND 0x1p42
#define NARROW_TRAFFIC_BITS 32

/* The traffic counters whose headings are not made from our names. */
static const char *const traffic_headings[N_COUNTERS][2] = {
	[XMIT_BYTES] = { "PortXmitData", "PortXmitDataExtended" },
	[RCV_BYTES] = { "PortRcvData", "PortRcvDataExtended" },
	[XMIT_PACKETS] = { "PortXmitPkts", "PortXmitPktsExtended" },
	[RCV_PACKETS] = { "PortRcvPkts", "PortRcvPktsExtended" },
};

struct columns {
	struct port_columns port;
	int narrow[N_COUNTERS], wide[N_COUNTERS];
	int blocks;
};

static struct columns find_columns(struct section *t)
{
	struct columns all = { need_port_columns(t) };

	all.blocks = section_column(t, "PortFECUncorrectableBlockCounter");
	for_each_counter(c, ALL_COUNTERS) {
		char wide[64];

		snprintf(wide, sizeof(wide), "%sExt", counters[c].name);
		if (traffic_headings[c][0]) {
			all.narrow[c] =
				section_column(t, traffic_headings[c][0]);
			all.wide[c] = section_column(t, traffic_headings[c][1]);
		} else if (counters[c].bank == DATA_BANK) {
			all.narrow[c] = -1;
			all.wide[c] = section_column(t, counters[c].name);
		} else {
			all.narrow[c] = section_column(t, counters[c].name);
			all.wide[c] = section_column(t, wide);
		}
	}
	return all;
}

struct count {
	uint64_t value; /* in the hardware's steps, or NO_VALUE */
	bool is_full;
};

/* Some adapters leave a wide counter at 0, so it counts only if it has kept up. */
static struct count count_of(struct section *t, const struct columns *columns,
			     int c)
{
	uint64_t narrow = cell_number(t, columns->narrow[c], UINT64_MAX);
	uint64_t wide = cell_number(t, columns->wide[c], UINT64_MAX);
	unsigned int bits = counters[c].bank == DATA_BANK ?
				    NARROW_TRAFFIC_BITS :
				    counters[c].bits;

	if (wide != NO_VALUE && (narrow == NO_VALUE || wide >= narrow))
		return (struct count){ wide };
	return (struct count){ narrow, narrow == ((uint64_t)1 << bits) - 1 };
}

/*
 * Whether a link can have counted so much in that time, which is 0 if unknown.
 * A narrow counter fills up with its wide one, so it cannot stand in for that.
 */
static bool is_amount(struct capture *capture, const struct port *port, int c,
		      uint64_t value, int64_t ms)
{
	if (value <= INT64_MAX / counters[c].scale &&
	    (!ms || (double)value <= MOST_IN_A_SECOND * (double)ms / 1000))
		return true;
	capture_remark(capture,
		       "%s has an absurd %s of %" PRIu64
		       ", which no link can have counted; it is left out",
		       port_text(port).s, counters[c].name, value);
	if (counters[c].kind == ERROR_COUNT)
		port->meter->total_flags |= BIT(FLAG_UNCERTAIN);
	return false;
}

static void take_count(struct capture *capture, struct port *port, int c,
		       struct count count)
{
	const struct device_report *report = port->node->report;
	int64_t up_ms =
		report && report->booted ? capture->time - report->booted : 0;
	struct meter *m = port->meter;

	if (count.value == NO_VALUE)
		return;
	m->known |= COUNTER(c);
	if (!is_amount(capture, port, c, count.value, up_ms)) {
		m->implausible |= COUNTER(c);
		return;
	}
	m->full |= count.is_full ? COUNTER(c) : 0;
	m->raw[c] = count.value;
}

static void take_rise(struct capture *capture, struct port *port, int c,
		      struct count rise)
{
	struct meter *m = port->meter;

	if (!(m->known & ~m->implausible & COUNTER(c)) ||
	    rise.value == NO_VALUE ||
	    !is_amount(capture, port, c, rise.value, capture->interval_ms))
		return;
	m->interval_ms[counters[c].bank] = (uint32_t)capture->interval_ms;
	m->last[c] = rise.value * counters[c].scale;
	if (!(m->full & COUNTER(c)))
		return;
	m->saturated |= COUNTER(c);
	m->wait_was_full |= c == XMIT_WAIT;
}

static void take_blocks(struct port *port, uint64_t blocks, bool is_rise)
{
	if (blocks > INT64_MAX)
		return;
	if (is_rise) {
		port_notes(port)->new_blocks = blocks;
	} else {
		port_notes(port)->blocks = blocks;
		port_notes(port)->has_blocks = true;
	}
}

static bool read_section(struct capture *capture, struct text_file *f,
			 bool of_rises)
{
	struct columns columns;
	struct section t;
	struct port *port;

	section_open(&t, f, of_rises ? "PM_DELTA" : "PM_INFO");
	columns = find_columns(&t);
	while (section_next(&t) &&
	       (port = port_of_row(capture, &t, columns.port))) {
		for_each_counter(c, ALL_COUNTERS)
			(of_rises ? take_rise : take_count)(
				capture, port, c, count_of(&t, &columns, c));
		take_blocks(port, cell_number(&t, columns.blocks, UINT64_MAX),
			    of_rises);
	}
	return !t.failed;
}

bool read_counters(struct capture *c, struct text_file *f)
{
	bool has_rises = false;

	if (!read_section(c, f, false) ||
	    (c->interval_ms && !read_section(c, f, true)))
		return false;
	for_each_node(node, &c->fabric) {
		for_each_port(port, node) {
			c->has_counts |= !!port->meter->known;
			has_rises |= !!port->meter->interval_ms[ERROR_BANK];
		}
	}
	c->interval_ms = has_rises ? c->interval_ms : 0;
	c->has_cleared &= c->has_counts;
	for_each_node(node, &c->fabric)
		for_each_port(port, node)
			if (c->has_counts && port->peer && !port->meter->known)
				port->missed = MISSES_TO_REPORT;
	return true;
}
