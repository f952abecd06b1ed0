// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Raw counter readings. The amounts in OpenSM's events are not to be trusted. */
#include "internals.h"

/* OpenSM's two kinds of reading begin with these counters, in our order. */
#define IN_ERROR_READING COUNTER_RANGE(SYMBOL_ERRORS, XMIT_WAIT)
#define IN_DATA_READING COUNTER_RANGE(XMIT_BYTES, MULTICAST_RCV_PACKETS)
#define ERRORS_SIZE ((XMIT_WAIT + 1) * sizeof(uint64_t))
#define DATA_SIZE ((MULTICAST_RCV_PACKETS - XMIT_BYTES + 1) * sizeof(uint64_t))

_Static_assert(offsetof(perfmgr_db_err_reading_t, time) == ERRORS_SIZE, "");
_Static_assert(offsetof(perfmgr_db_data_cnt_reading_t, time) == DATA_SIZE, "");

/* OpenSM clears a reply's counters when any is about three quarters full. */
static bool causes_clear(const struct reading *r)
{
	for_each_counter(c, r->counters) {
		uint64_t max = reading_maximum(r, c);

		if (r->value[c] >= (max == 15 ? 10 : max - max / 4))
			return true;
	}
	return false;
}

static void copy_errors(struct reading *r, const db_port_t *stored,
			ib_net16_t abilities)
{
	r->bits = 0;
	r->counters = IN_ERROR_READING;
	if (!(abilities & IB_PM_PC_XMIT_WAIT_SUP))
		r->counters &= ~COUNTER(XMIT_WAIT);
	memcpy(r->value, &stored->err_previous, ERRORS_SIZE);
	r->cleared = causes_clear(r) ? IN_ERROR_READING : 0;
}

/* 32-bit data counters share their reply, and its clear, with the errors. */
static void copy_data(struct reading *r, const db_port_t *stored,
		      ib_net16_t abilities)
{
	bool wide = abilities &
		    (IB_PM_EXT_WIDTH_SUPPORTED | IB_PM_EXT_WIDTH_NOIETF_SUP);

	r->cleared = 0;
	if (!wide)
		copy_errors(r, stored, abilities);
	r->bits = wide ? 64 : 32;
	r->counters = abilities & IB_PM_EXT_WIDTH_SUPPORTED ?
			      IN_DATA_READING :
			      COUNTER_RANGE(XMIT_BYTES, RCV_PACKETS);
	memcpy(r->value + XMIT_BYTES, &stored->dc_previous, DATA_SIZE);
	if (r->cleared || causes_clear(r))
		r->cleared = IN_DATA_READING | (wide ? 0 : IN_ERROR_READING);
}

bool copy_reading(osm_opensm_t *osm, const osm_epi_port_id_t *id,
		  enum bank bank, struct reading *reading)
{
	const osm_perfmgr_t *pm = &osm->perfmgr;
	const db_node_t *stored = map_lookup(&pm->db->pc_data, id->node_guid);
	const monitored_node_t *node =
		map_lookup(&pm->monitored_map, id->node_guid);
	const monitored_port_t *port;
	unsigned int num = id->port_num;
	ib_net16_t abilities;

	if (!stored || !node || num >= stored->num_ports ||
	    num >= node->num_ports)
		return false;
	port = &node->port[num];
	abilities = port->cpi_valid ? port->cap_mask : 0;

	reading->guid = id->node_guid;
	reading->time = now_ns();
	reading->full = 0;
	reading->num = id->port_num;
	reading->bank = (uint8_t)bank;
	if (bank == ERROR_BANK) {
		copy_errors(reading, &stored->ports[num], abilities);
		return true;
	}
	copy_data(reading, &stored->ports[num], abilities);
	/*
	 * A timeout makes OpenSM forget what a port can do, and then there is
	 * no telling which counters a reply held. The next one makes up for it.
	 */
	return port->cpi_valid || !pm->query_cpi;
}
