// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "listing.h"

#include "linkcheck.h"
#include "meter.h"
#include "record.h"

#define MATCHES_PER_CALL 8192

static bool passes(const struct port *port, enum only only)
{
	uint64_t baseline[N_COUNTERS];

	switch (only) {
	case ONLY_ERRORS:
		return port->error_time || get_baseline(&port->meter, baseline);
	case ONLY_DOWN:
		return port->state == LINK_DOWN;
	case ONLY_DEGRADED:
		return port->state == LINK_UP && port->verdict.reason;
	case ONLY_UNREAD:
		return port->missed >= MISSES_TO_REPORT;
	default:
		return port->listed;
	}
}

static void put_error_history(struct buf *b, const struct port *port)
{
	uint64_t baseline[N_COUNTERS];

	if (get_baseline(&port->meter, baseline))
		put_counters(b, "baseline", baseline, ERROR_COUNTERS);
	if (port->error_time)
		put_seconds(b, "last_error", port->error_time);
	if (port->meter.total_flags)
		put_flags(b, "total_flags", port->meter.total_flags);
}

static void write_port(struct buf *b, const struct request *r,
		       const struct port *port)
{
	record_begin(b, "port", r->id);
	put_port(b, "port", port);
	put_port(b, "peer", port->peer);
	put_word(b, "state", state_names[port->state]);
	if (port->state == LINK_UP && port_is_cabled(port)) {
		put_rate(b, link_rate(port));
		put_verdict(b, &port->verdict);
	}
	put_counters(b, "total", port->meter.total, r->counters);
	put_error_history(b, port);
	record_end(b);
}

/* A node's ports are much alike, so each gives only what differs from the last. */
static void put_differences(struct buf *b, const struct port *port,
			    const struct port *last, uint32_t set)
{
	const struct meter *m = &port->meter;

	if (port->state != last->state)
		put_word(b, "state", state_names[port->state]);
	if (port->info.guid != last->info.guid)
		put_guid(b, "port_guid", port->info.guid);
	for (const struct info_field *f = info_fields;
	     f < info_fields + N_INFO_FIELDS; f++)
		if (info_get(&port->info, f) != info_get(&last->info, f))
			put_number(b, f->name, info_get(&port->info, f));
	if ((m->known ^ last->meter.known) & set)
		put_number(b, "read", m->known & set);
}

static void put_meter(struct buf *b, const struct request *r,
		      const struct port *port)
{
	const struct meter *m = &port->meter;
	enum bank_id bank = r->counters == ALL_COUNTERS &&
					    m->bank[DATA_BANK].interval_ms ?
				    DATA_BANK :
				    ERROR_BANK;
	uint64_t raw[N_COUNTERS];

	if (m->bank[bank].interval_ms &&
	    (r->counters == ALL_COUNTERS ||
	     counters_nonzero(m->last, r->counters)))
		put_seconds(b, "interval", m->bank[bank].interval_ms);
	if (counters_nonzero(m->total, r->counters))
		put_counters(b, "total", m->total, r->counters);
	if (counters_nonzero(m->last, r->counters))
		put_counters(b, "delta", m->last, r->counters);
	if (m->saturated & r->counters)
		put_counter_names(b, "at_least", m->saturated & r->counters);
	put_error_history(b, port);
	if (!r->raw)
		return;
	for_each_counter(c, ALL_COUNTERS)
		raw[c] = meter_raw(m, c);
	put_counters(b, "raw", raw, r->counters);
}

static void put_node_port(struct buf *b, const struct request *r,
			  const struct port *port, const struct port *last)
{
	buf_str(b, "{");
	put_number(b, "num", port->num);
	if (port->peer) {
		put_guid(b, "peer", port->peer->node->info.guid);
		put_number(b, "peer_num", port->peer->num);
	}
	put_differences(b, port, last, r->counters);
	if (port->state == LINK_UP)
		put_verdict(b, &port->verdict);
	else if (port->peer)
		put_seconds(b, "since", port->state_time);
	if (port->missed)
		put_number(b, "missed", port->missed);
	if (r->counters)
		put_meter(b, r, port);
	buf_str(b, "}");
}

static void put_node(struct buf *b, const struct node *node)
{
	put_guid(b, "guid", node->info.guid);
	put_json(b, "name", node->json_name);
	put_word(b, "kind", kind_names[node->info.kind]);
	put_guid(b, "system_guid", node->info.system_guid);
	put_number(b, "vendor", node->info.vendor);
	put_number(b, "device", node->info.device);
	put_number(b, "last_port", node->info.last_port);
	if (node->info.enhanced_port0)
		put_json(b, "enhanced_port0", "true");
	if (!node->present)
		put_json(b, "absent", "true");
	if (strcmp(node->name, node->description) != 0)
		put_text(b, "description", node->description);
}

static void write_node(struct buf *b, const struct request *r,
		       struct node *node)
{
	static const struct port blank;
	const struct port *last = &blank;
	size_t start = b->len;

	record_begin(b, "node", r->id);
	put_node(b, node);
	put_json(b, "ports", "[");
	for_each_port(port, node) {
		if (!passes(port, r->only))
			continue;
		if (last != &blank)
			buf_str(b, ",");
		put_node_port(b, r, port, last);
		last = port;
	}
	buf_str(b, "]");
	record_end(b);
	/* A node that was asked for by name is an answer even without ports. */
	if (last == &blank && r->all_nodes && r->only != ANY_PORT)
		b->len = start;
}

bool listing_write(const struct fabric *fabric, const struct request *r,
		   uint64_t *next_guid, struct buf *out, size_t enough)
{
	size_t share = MATCHES_PER_CALL / (1 + r->n_names);

	for (size_t i = fabric_seek(fabric, *next_guid); i < fabric->count;
	     i++) {
		struct node *node = fabric->entries[i].node;

		*next_guid = node->info.guid;
		if (out->len >= enough || !share--)
			return false;
		if (!request_selects(r, node))
			continue;
		if (r->op == NODES) {
			write_node(out, r, node);
			continue;
		}
		for_each_port(port, node)
			if (passes(port, r->only))
				write_port(out, r, port);
	}
	return true;
}
