// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "live.h"

#include <endian.h>
#include <stdlib.h>
#include <unistd.h>

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include "meter.h"
#include "poller/access.h"

/* Bits of the performance agent's CapabilityMask. */
#define HAS_ALL_WIDE BIT(9)
#define HAS_WIDE_DATA BIT(10)
#define HAS_XMIT_WAIT BIT(12)

struct probe {
	struct ibmad_port *smi, *gsi;
	struct port *port;
	ib_portid_t address;
	unsigned int abilities;
	uint8_t reply[IB_MAD_SIZE];
	struct meter meter;
	struct meter_memory memory;
};

static void ignore(void *context, unsigned int line, const char *cause)
{
}

/* Opens the two ports of `p`, which are the same on most adapters. */
static bool open_ports(struct probe *p, const json_t *status,
		       struct fault *fault)
{
	static struct settings settings;
	int classes[] = { IB_SMI_CLASS, IB_PERFORMANCE_CLASS };
	const char *wrong;
	struct port_access a;
	uint64_t key;
	bool apart;

	settings_init(&settings, "");
	if (read_file(get_text(json_object_get(status, "settings"), "file"),
		      &settings.text))
		settings_parse(&settings, ignore, NULL);
	wrong = access_key(&key, &settings.poller);
	if (!wrong)
		wrong = access_find(&a, &settings.poller,
				    get_guid(status, "sm_guid"));
	buf_free(&settings.text);
	if (wrong)
		return fail(fault, "--live cannot open an InfiniBand port: %s",
			    wrong);
	apart = strcmp(a.smi.device, a.gsi.device) != 0;
	p->smi = mad_rpc_open_port(a.smi.device, a.smi.num, classes,
				   apart ? 1 : 2);
	p->gsi = apart ? mad_rpc_open_port(a.gsi.device, a.gsi.num, classes + 1,
					   1) :
			 p->smi;
	if (!p->smi || !p->gsi)
		return fail(fault, "--live cannot open an InfiniBand port; it "
				   "needs access to /dev/infiniband/umad*");
	smp_mkey_set(p->smi, key);
	return true;
}

static bool ask(struct probe *p, unsigned int attribute)
{
	memset(p->reply, 0, sizeof(p->reply));
	return pma_query_via(p->reply, &p->address, p->port->num, 0, attribute,
			     p->gsi);
}

/* A LID can pass to another node, and means nothing on another fabric. */
static bool identify(struct probe *p)
{
	p->address.lid = p->port->info.lid;
	if (!p->port->node->present || !p->address.lid ||
	    !smp_query_via(p->reply, &p->address, IB_ATTR_NODE_INFO, 0, 0,
			   p->smi) ||
	    mad_get_field64(p->reply, 0, IB_NODE_GUID_F) !=
		    p->port->node->info.guid ||
	    !ask(p, CLASS_PORT_INFO))
		return false;
	p->abilities = mad_get_field(p->reply, 0, IB_CPI_CAPMASK_F);
	return true;
}

static void take(struct probe *p, struct reading *reading)
{
	reading->time = now_ns();
	meter_update(&p->meter, &p->memory, reading);
}

static bool read_counters(struct probe *p)
{
	static const enum MAD_FIELDS error_fields[N_COUNTERS] = {
		IB_PC_ERR_SYM_F,	IB_PC_LINK_RECOVERS_F,
		IB_PC_LINK_DOWNED_F,	IB_PC_ERR_RCV_F,
		IB_PC_ERR_PHYSRCV_F,	IB_PC_ERR_SWITCH_REL_F,
		IB_PC_XMT_DISCARDS_F,	IB_PC_ERR_XMTCONSTR_F,
		IB_PC_ERR_RCVCONSTR_F,	IB_PC_ERR_LOCALINTEG_F,
		IB_PC_ERR_EXCESS_OVR_F, IB_PC_VL15_DROPPED_F,
		IB_PC_XMT_WAIT_F,
	};
	bool narrow = !(p->abilities & (HAS_ALL_WIDE | HAS_WIDE_DATA));
	struct reading errors = {
		.counters = COUNTER_RANGE(SYMBOL_ERRORS,
					  p->abilities & HAS_XMIT_WAIT ?
						  XMIT_WAIT :
						  VL15_DROPPED),
	};
	struct reading data = {
		.bank = DATA_BANK,
		.counters = COUNTER_RANGE(XMIT_BYTES,
					  p->abilities & HAS_ALL_WIDE ?
						  MULTICAST_RCV_PACKETS :
						  RCV_PACKETS),
		.bits = narrow ? 32 : 64,
	};

	if (!ask(p, IB_GSI_PORT_COUNTERS))
		return false;
	for_each_counter(c, errors.counters)
		errors.value[c] = mad_get_field(p->reply, 0, error_fields[c]);
	take(p, &errors);
	if (!narrow && !ask(p, IB_GSI_PORT_COUNTERS_EXT))
		return false;
	for_each_counter(c, data.counters) {
		unsigned int i = (unsigned int)c - XMIT_BYTES;

		data.value[c] =
			narrow ? mad_get_field(p->reply, 0,
					       IB_PC_XMT_BYTES_F + i) :
				 mad_get_field64(p->reply, 0,
						 IB_PC_EXT_XMT_BYTES_F + i);
	}
	take(p, &data);
	return true;
}

static void read_details(struct probe *p, json_t *details,
			 unsigned int attribute, enum MAD_FIELDS first,
			 enum MAD_FIELDS end)
{
	if (!ask(p, attribute))
		return;
	for (enum MAD_FIELDS f = first; f < end; f++)
		json_object_set_new(
			details, mad_field_name(f),
			json_integer(mad_get_field(p->reply, 0, f)));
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

bool read_live(struct port *const *ports, size_t n, const json_t *status,
	       json_t **details, struct fault *fault)
{
	struct probe local = { 0 }, *probes;

	if (!open_ports(&local, status, fault))
		return false;
	probes = must(calloc(n, sizeof(*probes)));
	for (size_t i = 0; i < n; i++) {
		probes[i] = (struct probe){ local.smi, local.gsi, ports[i] };
		if (!identify(&probes[i]) || !read_counters(&probes[i]))
			probes[i].port = NULL;
	}
	sleep(1);
	for (size_t i = 0; i < n; i++)
		details[i] = probes[i].port && read_counters(&probes[i]) ?
				     finish(&probes[i]) :
				     NULL;
	if (local.gsi != local.smi)
		mad_rpc_close_port(local.gsi);
	mad_rpc_close_port(local.smi);
	free(probes);
	return true;
}
