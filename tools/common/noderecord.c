// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "noderecord.h"

#include "text.h"

char *copy_name(const char *name)
{
	return text_clean(must(strndup(name, NAME_LIMIT)));
}

static void load_info_field(struct port_info *info, const char *key,
			    const json_t *value)
{
	json_int_t number = json_integer_value(value);

	for (const struct info_field *f = info_fields;
	     f < info_fields + N_INFO_FIELDS; f++) {
		if (!strcmp(f->name, key)) {
			*(uint16_t *)((char *)info + f->offset) =
				number < 0 || number > f->max ?
					0 :
					(uint16_t)number;
			return;
		}
	}
}

static void load_meter(struct port *port, const json_t *json)
{
	const json_t *at_least = json_object_get(json, "at_least");
	struct meter *m = &port->meter;
	uint64_t baseline[N_COUNTERS];

	m->bank[ERROR_BANK].interval_ms = m->bank[DATA_BANK].interval_ms =
		(uint32_t)get_ms(json, "interval");
	get_counters(json, "total", m->total);
	get_counters(json, "delta", m->last);
	get_counters(json, "raw", m->raw);
	get_counters(json, "baseline", baseline);
	for_each_counter(c, ERROR_COUNTERS)
		m->baseline[c] = (uint16_t)baseline[c];
	for (size_t i = 0; i < json_array_size(at_least); i++) {
		const char *name =
			json_string_value(json_array_get(at_least, i));
		int counter = name ? counter_find(name) : -1;

		m->saturated |= counter < 0 ? 0 : BIT(counter);
	}
	m->total_flags = (uint8_t)get_flags(json, "total_flags");
	port->error_time = get_ms(json, "last_error");
}

/* What the record leaves out is as on the port before. */
static void load_port(struct port *port, json_t *json, const struct port *last)
{
	const char *key;
	json_t *value;

	port->listed = true;
	port->info = last->info;
	port->state = last->state;
	port->meter.known = last->meter.known;
	json_object_foreach(json, key, value) {
		if (!strcmp(key, "num") || !strncmp(key, "peer", 4))
			continue;
		if (!strcmp(key, "state"))
			port->state =
				get_word(json, key, state_names, N_STATES);
		else if (!strcmp(key, "port_guid"))
			port->info.guid = get_guid(json, key);
		else if (!strcmp(key, "read"))
			port->meter.known = get_count(json, key) & ALL_COUNTERS;
		else if (!strcmp(key, "since"))
			port->state_time = get_ms(json, key);
		else if (!strcmp(key, "missed"))
			port->missed = (uint8_t)get_count(json, key);
		else if (!strcmp(key, "could_be"))
			port->verdict.could_be = get_rate(value);
		else if (!strcmp(key, "reason"))
			port->verdict.reason =
				get_word(json, key, reason_names, N_REASONS);
		else
			load_info_field(&port->info, key, value);
	}
	if (port->meter.known)
		load_meter(port, json);
}

static struct node *add_node(struct fabric *fabric, const json_t *record)
{
	const struct node_info info = {
		.guid = get_guid(record, "guid"),
		.system_guid = get_guid(record, "system_guid"),
		.vendor = (uint32_t)get_count(record, "vendor"),
		.device = (uint16_t)get_count(record, "device"),
		.kind = get_word(record, "kind", kind_names, N_KINDS),
		.last_port = (uint8_t)get_count(record, "last_port"),
		.enhanced_port0 = get_bool(record, "enhanced_port0"),
	};
	struct node *node = fabric_find(fabric, info.guid);

	if (node)
		return node;
	node = must(fabric_add(fabric, &info));
	node->present = !get_bool(record, "absent");
	node->name = copy_name(get_text(record, "name"));
	if (json_object_get(record, "description"))
		node->description = copy_name(get_text(record, "description"));
	return node;
}

void load_node(json_t *record, void *loader)
{
	static const struct port blank;
	const json_t *ports = json_object_get(record, "ports");
	const struct port *last = &blank;
	struct loader *l = loader;
	struct node *node;

	if (!is_type(record, "node"))
		return;
	node = add_node(l->fabric, record);
	for (size_t i = 0; i < json_array_size(ports); i++) {
		json_t *json = json_array_get(ports, i);
		struct port *port =
			node_port(node, (uint8_t)get_count(json, "num"));
		uint64_t peer = get_guid(json, "peer");

		if (!port)
			continue;
		load_port(port, json, last);
		last = port;
		if (peer)
			*APPEND(l->ends, l->n_ends) = (struct loose_end){
				port, peer, (uint8_t)get_count(json, "peer_num")
			};
	}
}

void load_peers(struct loader *l)
{
	fabric_sort(l->fabric);
	for (const struct loose_end *e = l->ends; e < l->ends + l->n_ends; e++)
		e->port->peer =
			node_port(fabric_find(l->fabric, e->guid), e->num);
}
