// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "node_record.h"

#include <stdlib.h>

#include "event.h"
#include "field.h"

/* A field is written if all of its conditions hold. */
enum {
	ALWAYS = 0,
	NOT_EMPTY = BIT(0),
	CHANGED = BIT(1), /* from the port before it, as most are alike */
	HAS_PEER = BIT(2),
	IS_UP = BIT(3),
	IS_NOT_UP = BIT(4),
	COUNTED = BIT(5), /* the client wants counters */
	RAW_WANTED = BIT(6),
	RENAMED = BIT(7), /* by the name map */
	IN_PORT_RECORD = BIT(8), /* no condition: `port` records have it too */
	OF_METER = BIT(9), /* no condition: where its member is */
	METERED = COUNTED | OF_METER,
	IS_KEY = BIT(
		10), /* no condition: even a record of only counters has it */
};

enum {
	PEER_GUID = FIRST_OWN_TYPE,
	PEER_NUM,
	INTERVAL,
	BASELINE,
	RAW,
	CLEARED,
	PHY
};

#define NODE(member) AT(struct node, member)
#define REPORT(member) AT(struct device_report, member)
#define PORT(member) AT(struct port, member)
#define METER(member) AT(struct meter, member)
#define DERIVED 0, 0

/* clang-format off */
static const struct field node_fields[] = {
	{ "guid",           IS_KEY,    NODE(info.guid),           GUID },
	{ "name",           ALWAYS,    NODE(name),                TEXT },
	{ "kind",           IS_KEY,    NODE(info.kind),           WORD, WORDS(kind_names) },
	{ "system_guid",    ALWAYS,    NODE(info.system_guid),    GUID },
	{ "vendor",         ALWAYS,    NODE(info.vendor),         NUMBER, UINT32_MAX },
	{ "device",         ALWAYS,    NODE(info.device),         NUMBER, UINT16_MAX },
	{ "last_port",      IS_KEY,    NODE(info.last_port),      NUMBER, UINT8_MAX },
	{ "enhanced_port0", NOT_EMPTY, NODE(info.enhanced_port0), TRUE_IF_SET },
	{ "absent",         NOT_EMPTY, NODE(present),             TRUE_IF_CLEAR },
	{ "description",    RENAMED,   NODE(description),         TEXT },
	{ 0 },
};

static const struct field report_fields[] = {
	{ "firmware", NOT_EMPTY, REPORT(firmware), CHARS },
	{ "psid",     NOT_EMPTY, REPORT(psid),     CHARS },
	{ "booted",   NOT_EMPTY, REPORT(booted),   SECONDS },
	{ 0 },
};

static const struct field port_fields[] = {
	{ "num",              IS_KEY,   PORT(num),                   NUMBER, UINT8_MAX },
	{ "peer",             HAS_PEER, DERIVED,                     PEER_GUID },
	{ "peer_num",         HAS_PEER, DERIVED,                     PEER_NUM },
	{ "state",            CHANGED,  PORT(state),                 WORD, WORDS(state_names) },
	{ "port_guid",        CHANGED,  PORT(info.guid),             GUID },
	{ "lid",              CHANGED,  PORT(info.lid),              NUMBER, UINT16_MAX },
	{ "lmc",              CHANGED,  PORT(info.lmc),              NUMBER, 7 },
	{ "port_state",       CHANGED,  PORT(info.port_state),       NUMBER, 15 },
	{ "physical_state",   CHANGED,  PORT(info.physical_state),   NUMBER, 15 },
	{ "width",            CHANGED,  PORT(info.width),            NUMBER, N_WIDTHS - 1 },
	{ "widths_enabled",   CHANGED,  PORT(info.widths_enabled),   NUMBER, BIT(N_WIDTHS) - 1 },
	{ "widths_supported", CHANGED,  PORT(info.widths_supported), NUMBER, BIT(N_WIDTHS) - 1 },
	{ "speed",            CHANGED,  PORT(info.speed),            NUMBER, N_SPEEDS - 1 },
	{ "speeds_enabled",   CHANGED,  PORT(info.speeds_enabled),   NUMBER, BIT(N_SPEEDS) - 1 },
	{ "speeds_supported", CHANGED,  PORT(info.speeds_supported), NUMBER, BIT(N_SPEEDS) - 1 },
	{ "hoq_life",         CHANGED,  PORT(info.hoq_life),         NUMBER, 31 },
	{ "vl_stall_count",   CHANGED,  PORT(info.vl_stall_count),   NUMBER, 7 },
	{ "read",             CHANGED | METERED,                    METER(known),            COUNTER_MASK },
	{ "could_be",         NOT_EMPTY | IS_UP | IN_PORT_RECORD,   PORT(rate_check.could_be),  RATE_PARTS },
	{ "reason",           NOT_EMPTY | IS_UP | IN_PORT_RECORD,   PORT(rate_check.reason),    WORD, WORDS(reason_names) },
	{ "ran_faster",       NOT_EMPTY | IS_UP,                    PORT(ran_faster),        TRUE_IF_SET },
	{ "settling",         NOT_EMPTY,                            PORT(settling),          NUMBER, UINT8_MAX },
	{ "since",            HAS_PEER | IS_NOT_UP,                 PORT(state_time),        SECONDS },
	{ "missed",           NOT_EMPTY,                            PORT(missed),            NUMBER, UINT8_MAX },
	{ "interval",         COUNTED,                              DERIVED,                 INTERVAL },
	{ "total",            NOT_EMPTY | METERED,                  METER(total),            AMOUNTS },
	{ "delta",            NOT_EMPTY | METERED,                  METER(last),             AMOUNTS },
	{ "at_least",         NOT_EMPTY | METERED,                  METER(saturated),        COUNTER_NAMES },
	{ "full",             NOT_EMPTY | METERED,                  METER(full),             COUNTER_NAMES },
	{ "implausible",      NOT_EMPTY | METERED | IN_PORT_RECORD, METER(implausible),      COUNTER_NAMES },
	{ "wait_was_full",    NOT_EMPTY | METERED,                  METER(wait_was_full),    TRUE_IF_SET },
	{ "baseline",         COUNTED | IN_PORT_RECORD,             DERIVED,                 BASELINE },
	{ "last_error",       NOT_EMPTY | COUNTED | IN_PORT_RECORD, PORT(error_time),        SECONDS },
	{ "total_flags",      NOT_EMPTY | METERED | IN_PORT_RECORD, METER(total_flags),      WORD_SET, WORDS(flag_names) },
	{ "phy",              NOT_EMPTY | COUNTED | IN_PORT_RECORD, PORT(phy),               PHY },
	{ "cleared",          NOT_EMPTY | METERED | RAW_WANTED,     METER(cleared),          CLEARED },
	{ "raw",              COUNTED | RAW_WANTED,                 DERIVED,                 RAW },
	{ 0 },
};

/* It is written only for counters whose raw value is not 0 anyway. */
static const struct field cleared_field = { "cleared", 0, METER(cleared), COUNTER_NAMES };
/* clang-format on */

/* A port that is being read. Members may come in any order, `num` too. */
struct port_in_progress {
	struct port port;
	struct meter meter;
	uint64_t peer_guid, peer_num;
};

static void *owner(const struct field *f, const struct port *port)
{
	return f->when & OF_METER ? (void *)port->meter : (void *)port;
}

/* With all counters it is the traffic's. Errors that did not rise need none. */
static uint32_t interval_of(const struct meter *m, counter_set set)
{
	if (set == ALL_COUNTERS && m->interval_ms[DATA_BANK])
		return m->interval_ms[DATA_BANK];
	if (set == ALL_COUNTERS || counters_nonzero(m->last, set))
		return m->interval_ms[ERROR_BANK];
	return 0;
}

static void write_port_field(struct buf *b, const struct field *f,
			     const struct port *port, counter_set set)
{
	const struct meter *m = port->meter;
	uint64_t raw[N_COUNTERS];

	switch (f->type) {
	case PEER_GUID:
		put_guid(b, f->key, port->peer->node->info.guid);
		break;
	case PEER_NUM:
		put_number(b, f->key, port->peer->num);
		break;
	case INTERVAL:
		if (interval_of(m, set))
			put_seconds(b, f->key, interval_of(m, set));
		break;
	case BASELINE:
		if (m->baseline)
			put_counters(b, f->key, m->baseline, ERROR_COUNTERS);
		break;
	case RAW:
		for (int c = 0; c < N_COUNTERS; c++)
			raw[c] = meter_raw(m, c);
		put_counters(b, f->key, raw, set);
		break;
	case CLEARED:
		set = counters_nonzero(m->raw, m->cleared & set);
		if (set)
			field_write(b, &cleared_field, m, set);
		break;
	case PHY:
		phy_write(b, f->key, port->phy);
		break;
	default:
		field_write(b, f, owner(f, port), set);
	}
}

static void read_port_field(struct json_reader *r, const struct field *f,
			    struct port_in_progress *p)
{
	struct meter *m = &p->meter;
	uint32_t interval;

	switch (f->type) {
	case PEER_GUID:
		p->peer_guid = take_guid(r);
		break;
	case PEER_NUM:
		take_whole_number(r, &p->peer_num);
		break;
	case INTERVAL:
		interval = (uint32_t)take_ms(r);
		for (int bank = 0; bank < N_BANKS; bank++)
			m->interval_ms[bank] = interval;
		break;
	case BASELINE:
		free(m->baseline);
		m->baseline = calloc(N_COUNTERS, sizeof(*m->baseline));
		r->failed |= !m->baseline;
		if (m->baseline)
			take_amounts(r, m->baseline);
		break;
	case RAW:
		take_amounts(r, m->raw);
		for (int c = 0; c < N_COUNTERS; c++)
			m->raw[c] /= counters[c].scale;
		break;
	case CLEARED:
		field_read(r, &cleared_field, m);
		break;
	case PHY:
		if (!p->port.phy)
			p->port.phy = malloc(sizeof(*p->port.phy));
		r->failed |= !p->port.phy;
		if (p->port.phy)
			phy_read(r, p->port.phy);
		break;
	default:
		field_read(r, f, owner(f, &p->port));
	}
}

/* The conditions that hold for a port, whatever a field's value. */
static unsigned int conditions(const struct port *port, bool counted, bool raw)
{
	return NOT_EMPTY | CHANGED | IN_PORT_RECORD | OF_METER | IS_KEY |
	       (port->peer ? HAS_PEER : 0) |
	       (port->state == LINK_UP ? IS_UP : IS_NOT_UP) |
	       (counted ? COUNTED : 0) | (raw ? RAW_WANTED : 0);
}

static bool is_wanted(const struct field *f, const struct record_options *o)
{
	return !o->only_counters ||
	       ((f->when & (IS_KEY | COUNTED)) && f->type != PHY);
}

static void write_port(struct buf *b, const struct port *port,
		       const struct port *before,
		       const struct record_options *o)
{
	unsigned int met = conditions(port, o->counters, o->raw);

	buf_str(b, "{");
	for (const struct field *f = port_fields; f->key; f++) {
		if ((f->when & ~met) || !is_wanted(f, o) ||
		    ((f->when & CHANGED) &&
		     !field_differs(f, owner(f, port), owner(f, before),
				    o->counters)) ||
		    ((f->when & NOT_EMPTY) &&
		     field_is_empty(f, owner(f, port), o->counters)))
			continue;
		write_port_field(b, f, port, o->counters);
	}
	buf_str(b, "}");
}

size_t node_record_write(struct buf *b, struct node *node,
			 const struct record_options *o)
{
	static const struct meter empty;
	static const struct port blank = { .meter = (struct meter *)&empty };
	const struct port *before = &blank;
	bool renamed = node->description &&
		       strcmp(node->name, node->description) != 0;
	size_t shown = 0;

	record_begin(b, "node", o->id);
	for (const struct field *f = node_fields; f->key; f++)
		if (is_wanted(f, o) && (f->when != RENAMED || renamed) &&
		    (f->when != NOT_EMPTY || !field_is_empty(f, node, 0)))
			field_write(b, f, node, 0);
	for (const struct field *f = report_fields; node->report && f->key; f++)
		if (is_wanted(f, o) && !field_is_empty(f, node->report, 0))
			field_write(b, f, node->report, 0);
	if (o->raw && o->seq)
		put_number(b, "seq", o->seq);
	put_json(b, "ports", "[");
	for_each_port(port, node) {
		if (!o->shows(port))
			continue;
		if (shown++)
			buf_str(b, ",");
		write_port(b, port, before, o);
		before = port;
	}
	buf_str(b, "]");
	record_end(b);
	return shown;
}

static void write_port_record(struct buf *b, const struct port *port,
			      const struct record_options *o)
{
	struct end end = port_end(port), peer = port_end(port->peer);
	unsigned int met = conditions(port, true, false);

	record_begin(b, "port", o->id);
	put_end(b, "port", &end);
	put_end(b, "peer", &peer);
	put_string(b, "state", state_names[port->state]);
	if (port->state == LINK_UP && port_is_cabled(port)) {
		put_string(b, "width", width_names[link_rate(port).width]);
		put_string(b, "speed", speed_names[link_rate(port).speed]);
	}
	put_counters(b, "total", port->meter->total, o->counters);
	for (const struct field *f = port_fields; f->key; f++)
		if ((f->when & IN_PORT_RECORD) && !(f->when & ~met) &&
		    !((f->when & NOT_EMPTY) &&
		      field_is_empty(f, owner(f, port), o->counters)))
			write_port_field(b, f, port, o->counters);
	record_end(b);
}

void port_records_write(struct buf *b, struct node *node,
			const struct record_options *o)
{
	for_each_port(port, node)
		if (o->shows(port))
			write_port_record(b, port, o);
}

static bool add_loose_end(struct node_reader *reader, struct loose_end end)
{
	if (reader->n_ends == reader->ends_size) {
		size_t size = 2 * reader->ends_size + 64;
		void *ends = reallocarray(reader->ends, size, sizeof(end));

		if (!ends)
			return false;
		reader->ends = ends;
		reader->ends_size = size;
	}
	reader->ends[reader->n_ends++] = end;
	return true;
}

static void move_port(struct node_reader *reader, struct port *port,
		      struct port_in_progress *p)
{
	free(port->phy);
	p->port.node = port->node;
	p->port.listed = true;
	p->port.meter = port->meter;
	*port = p->port;
	if (p->peer_guid && p->peer_num <= UINT8_MAX)
		reader->json.failed |= !add_loose_end(
			reader, (struct loose_end){ port, p->peer_guid,
						    (uint8_t)p->peer_num });
}

/* Moves a port into its node, and keeps only what the next one inherits. */
static void finish_port(struct node_reader *reader, struct node *node,
			struct port_in_progress *p)
{
	struct port *port = node_port(node, p->port.num);

	if (port)
		move_port(reader, port, p);
	else
		free(p->port.phy);
	if (port && !reader->fabric->without_counters) {
		free(port->meter->baseline);
		*port->meter = p->meter;
		p->meter = (struct meter){ .known = p->meter.known };
	}
	free(p->meter.baseline);
	p->meter.baseline = NULL;
	p->port = (struct port){ .info = p->port.info,
				 .state = p->port.state,
				 .meter = &p->meter };
	p->peer_guid = p->peer_num = 0;
}

static void read_ports(struct node_reader *reader, struct node *node)
{
	struct json_reader *r = &reader->json;
	struct port_in_progress p = { .port.meter = &p.meter };

	for_each_element(r) {
		const struct field *next = port_fields, *f;

		for_each_unread_key(r) {
			if ((f = take_field(r, port_fields, &next)))
				read_port_field(r, f, &p);
			else
				skip_value(r);
		}
		finish_port(reader, node, &p);
	}
}

static struct node *find_or_add(const struct node_reader *reader,
				const struct node_info *info)
{
	struct node *node = fabric_find(reader->fabric, info->guid);

	return node ? node : fabric_add(reader->fabric, info);
}

/* Gives a new node all but its ports. */
static bool describe(struct node *node, const struct node *read)
{
	struct node_info shape = node->info;

	if (node->name)
		return true;
	node->info = read->info;
	node->info.guid = shape.guid;
	node->info.kind = shape.kind;
	node->info.last_port = shape.last_port;
	node->present = read->present;
	node->seq = read->seq;
	node->name = strdup(read->name ? read->name : "");
	node->description = read->description ? strdup(read->description) :
						NULL;
	if (read->report && (node->report = malloc(sizeof(*node->report))))
		*node->report = *read->report;
	return node->name && !node->description == !read->description &&
	       !node->report == !read->report;
}

/* Ports are read as they come if the node's shape is known, or else at the end. */
bool node_record_read(struct node_reader *reader, const char *line)
{
	struct json_reader *r = &reader->json;
	const struct field *next = node_fields, *f;
	const struct field *next_of_report = report_fields;
	struct device_report report = { 0 };
	struct node read = { .present = true }, *node = NULL;
	const char *type = NULL, *ports = NULL;

	json_reader_start(r, line);
	for_each_member(key, r) {
		if (!strcmp(key, "type")) {
			type = take_string(r);
		} else if ((f = field_find(node_fields, &next, key))) {
			field_read(r, f, &read);
		} else if ((f = field_find(report_fields, &next_of_report,
					   key))) {
			field_read(r, f, &report);
			read.report = &report;
		} else if (!strcmp(key, "seq")) {
			take_whole_number(r, &read.seq);
		} else if (strcmp(key, "ports") != 0) {
			skip_value(r);
		} else if (!node && read.info.guid && read.info.kind &&
			   read.info.last_port) {
			node = find_or_add(reader, &read.info);
			read_ports(reader, node);
		} else {
			ports = r->at;
			skip_value(r);
		}
	}
	if (!json_reader_done(r) || !type || strcmp(type, "node") != 0)
		return false;
	if (!node)
		node = find_or_add(reader, &read.info);
	if (ports) {
		r->at = ports;
		read_ports(reader, node);
	}
	return node && describe(node, &read) && !r->failed;
}

void node_reader_connect(struct node_reader *reader)
{
	fabric_sort(reader->fabric);
	for (size_t i = 0; i < reader->n_ends; i++) {
		const struct loose_end *e = &reader->ends[i];

		e->port->peer =
			node_port(fabric_find(reader->fabric, e->guid), e->num);
	}
}

void node_reader_free(struct node_reader *reader)
{
	json_reader_free(&reader->json);
	free(reader->ends);
}
