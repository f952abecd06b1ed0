// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

#include <unistd.h>

#include "poller/access.h"
#include "poller/port_counters.h"
#include "poller/wire.h"

struct probe {
	struct wire *wire;
	struct port *port;
	struct agent_address address;
	struct agent_abilities abilities;
	struct wide_errors wide_errors;
	struct meter meter;
	struct meter_memory memory;
};

static void ignore(void *context, unsigned int line, const char *cause)
{
}

/* Returns NULL, or why it cannot. */
static const char *open_wire(struct wire *wire, const struct status *status)
{
	static struct settings settings;
	struct local_ports ports;
	const char *wrong;

	settings_init(&settings, "");
	if (read_file(status->settings_file, &settings.text))
		settings_parse(&settings, ignore, NULL);
	wrong = wire_configure(wire, &settings.poller);
	if (!wrong)
		wrong = local_ports_find(&ports, &settings.poller,
					 status->own_port);
	if (!wrong)
		wrong = wire_open(wire, &ports.list[0]);
	if (!wrong)
		wire_refresh_p_key(wire);
	buf_free(&settings.text);
	return wrong;
}

static bool ask(struct probe *p, uint16_t attribute, uint8_t reply[REPLY_SIZE])
{
	struct mad_query q = { TO_AGENT, attribute, p->port->num,
			       .is_adapter = p->port->node->info.kind != SWITCH,
			       .address = &p->address };

	return wire_get(p->wire, &q, reply);
}

/* A LID can pass to another node, and means nothing on another fabric. */
static bool identify(struct probe *p)
{
	struct mad_query q = { BY_LID, IB_ATTR_NODE_INFO,
			       .address = &p->address };
	uint8_t reply[REPLY_SIZE];

	p->address.lid = p->port->info.lid;
	p->address.guid = p->port->info.guid;
	if (!p->port->node->present || !p->address.lid ||
	    !wire_get(p->wire, &q, reply) ||
	    identity_decode(reply).node.guid != p->port->node->info.guid)
		return false;
	/* ClassPortInfo is optional. */
	if (ask(p, CLASS_PORT_INFO, reply))
		p->abilities = agent_abilities_decode(reply);
	return true;
}

static void take(struct probe *p, struct reading reading)
{
	reading.time = now_ns();
	meter_update(&p->meter, &p->memory, &reading);
}

static bool read_counters(struct probe *p)
{
	uint8_t narrow[REPLY_SIZE], extended[REPLY_SIZE];

	if (!ask(p, IB_GSI_PORT_COUNTERS, narrow) ||
	    (p->abilities.wide_data &&
	     !ask(p, IB_GSI_PORT_COUNTERS_EXT, extended)))
		return false;
	take(p,
	     errors_decode(&p->abilities, narrow, extended, &p->wide_errors));
	take(p, traffic_decode(&p->abilities, narrow, extended));
	return true;
}

static void read_details(struct probe *p, json_t *details, uint16_t attribute,
			 enum MAD_FIELDS first, enum MAD_FIELDS end)
{
	uint8_t reply[REPLY_SIZE];

	if (!ask(p, attribute, reply))
		return;
	for (enum MAD_FIELDS f = first; f < end; f++)
		json_object_set_new(details, mad_field_name(f),
				    json_integer(field32(reply, f)));
}

static json_t *finish(struct probe *p)
{
	struct meter *m = p->port->meter;
	json_t *details = json_object();

	for_each_counter(c, ALL_COUNTERS) {
		m->raw[c] = meter_raw(&p->meter, c) / counters[c].scale;
		m->last[c] = p->meter.last[c];
	}
	m->known = p->meter.known;
	m->saturated = p->meter.saturated;
	m->interval_ms[ERROR_BANK] = p->meter.interval_ms[DATA_BANK];
	p->port->missed = 0;
	read_details(p, details, IB_GSI_PORT_XMIT_DISCARD_DETAILS,
		     IB_PC_XMT_INACT_DISC_F, IB_PC_XMT_DISC_LAST_F);
	read_details(p, details, IB_GSI_PORT_RCV_ERROR_DETAILS,
		     IB_PC_RCV_LOCAL_PHY_ERR_F, IB_PC_RCV_ERR_LAST_F);
	return details;
}

bool read_live(struct port *const *ports, size_t n, const struct status *status,
	       json_t **details, struct fault *fault)
{
	struct wire *wire = wire_create(NULL);
	const char *wrong = open_wire(wire, status);
	struct probe *probes;

	if (wrong) {
		wire_destroy(wire);
		return fail(fault, "--live cannot open an InfiniBand port: %s",
			    wrong);
	}
	probes = must(calloc(n, sizeof(*probes)));
	for (size_t i = 0; i < n; i++) {
		probes[i] = (struct probe){ wire, ports[i] };
		if (!identify(&probes[i]) || !read_counters(&probes[i]))
			probes[i].port = NULL;
	}
	sleep(1);
	for (size_t i = 0; i < n; i++)
		details[i] = probes[i].port && read_counters(&probes[i]) ?
				     finish(&probes[i]) :
				     NULL;
	wire_destroy(wire);
	free(probes);
	return true;
}
