// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Raw counter readings. The amounts in OpenSM's events are not to be trusted. */
#include "internals.h"

/* Both readings begin with their counters, in the order of enum counter. */
_Static_assert(offsetof(perfmgr_db_err_reading_t, xmit_wait) ==
		       XMIT_WAIT * sizeof(uint64_t),
	       "error counters");
_Static_assert(offsetof(perfmgr_db_data_cnt_reading_t, multicast_rcv_pkts) ==
		       (MULTICAST_RCV_PACKETS - BANK_SIZE) * sizeof(uint64_t),
	       "data counters");

static void *lookup(const cl_qmap_t *map, uint64_t guid)
{
	cl_map_item_t *item = cl_qmap_get(map, guid);

	return item == cl_qmap_end(map) ? NULL : item;
}

bool copy_reading(osm_opensm_t *osm, const osm_epi_port_id_t *id,
		  enum bank_id bank, struct reading *reading)
{
	const osm_perfmgr_t *pm = &osm->perfmgr;
	const db_node_t *stored = lookup(&pm->db->pc_data, id->node_guid);
	const monitored_node_t *node =
		lookup(&pm->monitored_map, id->node_guid);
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
	reading->num = id->port_num;
	reading->bank = (uint8_t)bank;
	reading->narrow = !(abilities & (IB_PM_EXT_WIDTH_SUPPORTED |
					 IB_PM_EXT_WIDTH_NOIETF_SUP));
	if (bank == ERROR_BANK) {
		reading->counters = abilities & IB_PM_PC_XMIT_WAIT_SUP ?
					    ERROR_BANK_COUNTERS :
					    ERROR_COUNTERS;
		memcpy(reading->value, &stored->ports[num].err_previous,
		       BANK_SIZE * sizeof(uint64_t));
		return true;
	}
	reading->counters = abilities & IB_PM_EXT_WIDTH_SUPPORTED ?
				    DATA_BANK_COUNTERS :
				    DATA_BANK_COUNTERS & ~CAST_COUNTERS;
	memcpy(reading->value, &stored->ports[num].dc_previous,
	       (N_COUNTERS - BANK_SIZE) * sizeof(uint64_t));
	/*
	 * A timeout makes OpenSM forget what a port can do, and then there is
	 * no telling which counters a reply held. The next one makes up for it.
	 */
	return port->cpi_valid || !pm->query_cpi;
}
