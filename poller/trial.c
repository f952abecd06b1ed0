// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "poller.h"

#include <inttypes.h>
#include <stdio.h>

#include "inspector.h"

struct trial {
	struct wire *wire;
	struct agent_address address;
	bool has_reading;
	double device_ber[N_BERS];
};

static void print_bytes(const uint8_t *bytes, size_t n)
{
	for (size_t i = 0; i < n; i++)
		printf(i % 4 ? "%02x" : " %02x", bytes[i]);
	putchar('\n');
}

static void print_exchange(const char *name, const struct mad_query *q,
			   const uint8_t *reply)
{
	printf("\n%s: attribute 0x%x, modifier 0x%x, request", name,
	       q->attribute, q->modifier);
	print_bytes(q->request, sizeof(q->request));
	if (!reply)
		printf(q->status ? "  status 0x%x\n" : "  no answer\n",
		       q->status);
	for (size_t at = 0; reply && at < REPLY_SIZE; at += 32) {
		printf("  %3zu:", at);
		print_bytes(reply + at,
			    REPLY_SIZE - at < 32 ? REPLY_SIZE - at : 32);
	}
}

static void try_page(struct trial *t, enum page page, struct register_port port,
		     bool microwatts)
{
	struct mad_query q = page_query(page, port, microwatts);
	uint8_t reply[REPLY_SIZE];
	char name[80];
	bool answered;

	q.address = &t->address;
	answered = wire_get(t->wire, &q, reply);
	snprintf(name, sizeof(name), "%s%s%s", page_names[page],
		 page < COUNTS || page == LANES ? "" :
		 port.is_chip_port		? ", pnat 0" :
						  ", pnat 1",
		 microwatts ? ", in microwatts" : "");
	print_exchange(name, &q, answered ? reply : NULL);
	for (enum ber ber = 0; answered && page == COUNTS && ber < N_BERS;
	     ber++)
		t->device_ber[ber] = device_ber(reply, ber);
}

static void try_port_pages(struct trial *t, struct register_port port)
{
	for (enum page page = COUNTS; page < N_PAGES; page++) {
		if (page != LANES || port.is_chip_port)
			try_page(t, page, port, false);
		if (page == MODULE)
			try_page(t, page, port, true);
	}
}

/* Prints only the reply that ends the search. Returns 0 if it finds none. */
static uint8_t find_chip_port(struct trial *t, uint8_t num)
{
	for (uint8_t chip_port = 1;; chip_port++) {
		struct mad_query q = chip_port_query(chip_port);
		uint8_t reply[REPLY_SIZE];
		bool answered, found;

		q.address = &t->address;
		answered = wire_get(t->wire, &q, reply);
		found = answered && chip_port_decode(reply) == num;
		if (found || chip_port == UINT8_MAX ||
		    (!answered && !q.refused)) {
			print_exchange("PLIB", &q, answered ? reply : NULL);
			return found ? chip_port : 0;
		}
	}
}

/* Whatever the device says that it has, and whatever it has refused so far. */
static void try_all_variants(struct trial *t, const struct map_port *port)
{
	struct register_port by_chip = { 1, true };

	for (enum page page = 0; page < COUNTS; page++)
		try_page(t, page, by_chip, false);
	if (port->node->info.kind == SWITCH) {
		try_port_pages(t, (struct register_port){ port->seen.num });
		by_chip.num = find_chip_port(t, port->seen.num);
	}
	if (by_chip.num)
		try_port_pages(t, by_chip);
}

static void print_levels(const char *what, const float *values, size_t n,
			 const float *limits)
{
	printf("%-24s%s", what, isnan(*values) ? " unknown" : "");
	for (size_t i = 0; i < n && !isnan(values[i]); i++)
		printf(" %.2f", values[i]);
	if (limits && !isnan(limits[LOW]))
		printf(" [%.2f..%.2f]", limits[LOW], limits[HIGH]);
	putchar('\n');
}

static const struct phy *print_reading(void *context,
				       const struct phy_reading *r)
{
	const struct module *m = &r->module;
	struct trial *t = context;

	t->has_reading = true;
	printf("\n%-25s%u nm\n%-25s%s\n", "Chip", r->chip, "FEC",
	       fec_names[r->fec]);
	if (r->counted)
		printf("%-25s%.1f min\n%-25s%" PRIu64 "\n",
		       "Time since last clear", (double)r->age_ms / 60000,
		       "Bits received", r->bits);
	for (int ber = 0; ber < N_BERS; ber++)
		if (r->counted & BIT(ber))
			printf("Errors, %-17s%" PRIu64
			       " (the device's own rate is %.0e)\n",
			       ber_names[ber], r->errors[ber],
			       t->device_ber[ber]);
	printf("%-25s%s\n%-25s%s\n%-25s%s\n%-25s%s\n", "Vendor",
	       m->label.vendor, "Part", m->label.part, "Serial",
	       m->label.serial, "Technology", medium_names[m->label.medium]);
	print_levels("Length [m]", &m->label.length, 1, NULL);
	print_levels("Temperature [C]", &m->temperature, 1,
		     m->temperature_limits);
	print_levels("Received power [dBm]", m->rx_power, LANE_LIMIT,
		     m->rx_limits);
	print_levels("Sent power [dBm]", m->tx_power, LANE_LIMIT, m->tx_limits);
	printf("%-25s%s\n", "Last link down",
	       r->down_code ? down_text(r->down_code).s : "none");
	return NULL;
}

/* Makes a map of the one port, as the inspector needs it. */
static struct map_port *map_one_port(struct map *map, const struct identity *id,
				     uint16_t lid, uint8_t num)
{
	struct map_port *port = &map_add(map, &id->node)->ports[num];

	if (!port->endpoint)
		port->endpoint = must(calloc(1, sizeof(*port->endpoint)));
	port->endpoint->guid = id->port_guid;
	port->endpoint->address.lid = lid;
	port->seen.info = (struct port_info){ .port_state = PORT_ACTIVE,
					      .width = WIDTH_8X };
	return port;
}

/* Walks the fabric, as only directed routes tell whose key a LID needs. 0 for none. */
static uint64_t find_guid(struct wire *wire, uint16_t lid)
{
	struct map map = { 0 };
	struct walk walk = { &map, wire, EVERYTHING };
	uint64_t guid = 0;

	walk_start(&walk);
	while (wire_work(wire) || walk_go_on(&walk))
		;
	for (size_t i = 0; i < map.count; i++)
		for_each_map_port(port, map.nodes[i])
			if (map_port_is_addressable(&map, port) &&
			    port->endpoint->address.lid == lid)
				guid = port->endpoint->guid;
	map_free(&map);
	return guid;
}

const char *try_port(struct wire *wire, uint16_t lid, uint8_t num)
{
	struct trial t = { wire, { lid } };
	struct map map = { 0 };
	struct inspector in = { &map, wire, print_reading, &t, SECOND };
	struct mad_query q = { BY_LID, IB_ATTR_NODE_INFO,
			       .address = &t.address };
	uint8_t reply[REPLY_SIZE];
	struct map_port *port;
	struct identity id;

	if (wire_has_port_keys(wire) &&
	    !(t.address.guid = find_guid(wire, lid)))
		return "no port that answers has that LID";
	if (!wire_get(wire, &q, reply))
		return "nothing answers at that LID";
	id = identity_decode(reply);
	if (id.node.vendor != NVIDIA)
		return "that is no device of NVIDIA's";
	if (id.node.kind != SWITCH)
		num = id.port;
	if (!num || num > id.node.last_port)
		return "name one of that switch's ports, as in LID:PORT";
	printf("Node 0x%016" PRIx64 ", device 0x%x, port %u\n", id.node.guid,
	       id.node.device, num);
	port = map_one_port(&map, &id, lid, num);
	try_all_variants(&t, port);
	inspector_visit(&in, port);
	while (wire_work(wire))
		;
	map_free(&map);
	return t.has_reading ? NULL : "the port gave no reading";
}
