// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trial.h"

#include <inttypes.h>
#include <stdio.h>

#include "inspector.h"
#include "walk.h"

struct trial {
	struct map map;
	struct agent_address address;
	uint8_t num;
	struct map_port *port;
	const char *fault;
	double device_ber[N_BERS];
};

static void print_bytes(const uint8_t *bytes, size_t n)
{
	for (size_t i = 0; i < n; i++)
		printf(i % 4 ? "%02x" : " %02x", bytes[i]);
	putchar('\n');
}

static void print_reply(void *context, enum page page, const struct query *q,
			const uint8_t *reply)
{
	struct trial *t = context;

	printf("\n%s: attribute 0x%x, modifier 0x%x, request", page_names[page],
	       q->attribute, q->modifier);
	print_bytes(q->request, sizeof(q->request));
	if (!reply)
		printf(q->status ? "  status 0x%x\n" : "  no answer\n",
		       q->status);
	for (size_t at = 0; reply && at < REGISTER_SIZE; at += 32) {
		printf("  %3zu:", at);
		print_bytes(reply + at,
			    REGISTER_SIZE - at < 32 ? REGISTER_SIZE - at : 32);
	}
	for (enum ber ber = 0; reply && page == COUNTS && ber < N_BERS; ber++)
		t->device_ber[ber] = device_ber(reply, ber);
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

static void print_reading(void *context, const struct phy_reading *r)
{
	const struct module *m = &r->module;
	struct trial *t = context;

	t->fault = NULL;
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
}

static void take_identity(const struct query *q, const uint8_t *data)
{
	struct trial *t = q->owner;
	struct identity id;

	t->fault = "nothing answers at that LID";
	if (!data)
		return;
	id = identity_decode(data);
	t->fault = id.node.vendor != NVIDIA ?
			   "that is no device of NVIDIA's" :
		   id.node.kind == SWITCH &&
				   (!t->num || t->num > id.node.last_port) ?
			   "name one of that switch's ports, as in LID:PORT" :
			   NULL;
	if (t->fault || id.port > id.node.last_port)
		return;
	t->port = &map_add(&t->map, &id.node)
			   ->ports[id.node.kind == SWITCH ? t->num : id.port];
	if (!t->port->endpoint)
		t->port->endpoint = must(calloc(1, sizeof(struct endpoint)));
	t->port->endpoint->guid = id.port_guid;
	t->port->endpoint->address.lid = t->address.lid;
	t->port->seen.info = (struct port_info){ .port_state = PORT_ACTIVE,
						 .width = WIDTH_8X };
	printf("Node 0x%016" PRIx64 ", device 0x%x, port %u\n", id.node.guid,
	       id.node.device, t->port->seen.num);
}

const char *try_port(struct wire *wire, uint16_t lid, uint8_t num)
{
	struct trial t = { .address.lid = lid, .num = num };
	struct inspector in = { &t.map,	     wire, print_reading,
				print_reply, &t,   SECOND };
	struct target target = { 0 };

	wire_ask(wire, &target,
		 (struct query){ BY_LID, NODE_INFO, .address = &t.address,
				 .done = take_identity, .owner = &t });
	while (wire_work(wire))
		;
	if (t.port) {
		t.fault = "the port gave no reading";
		inspector_visit(&in, t.port);
	}
	while (wire_work(wire))
		;
	map_free(&t.map);
	return t.fault;
}
