// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "attributes.h"

/* Of a performance agent's CapabilityMask. */
#define HAS_ALL_WIDE_DATA 0x200
#define HAS_BASIC_WIDE_DATA 0x400
#define HAS_XMIT_WAIT 0x1000
/* Of its CapabilityMask2. */
#define HAS_WIDE_ERRORS 0x2

struct identity identity_decode(const uint8_t *data)
{
	uint32_t kind = field32(data, IB_NODE_TYPE_F);

	return (struct identity){
		{ .kind = kind < N_KINDS ? (uint8_t)kind : 0,
		  .last_port = (uint8_t)field32(data, IB_NODE_NPORTS_F),
		  .system_guid = field64(data, IB_NODE_SYSTEM_GUID_F),
		  .guid = field64(data, IB_NODE_GUID_F),
		  .device = (uint16_t)field32(data, IB_NODE_DEVID_F),
		  .vendor = field32(data, IB_NODE_VENDORID_F) },
		.port_guid = field64(data, IB_NODE_PORT_GUID_F),
		.port = (uint8_t)field32(data, IB_NODE_LOCAL_PORT_F),
	};
}

struct agent_abilities agent_abilities_decode(const uint8_t *data)
{
	uint32_t mask = field32(data, IB_CPI_CAPMASK_F);
	struct agent_abilities a = {
		.has_xmit_wait = mask & HAS_XMIT_WAIT,
		.has_wide_errors = field32(data, IB_CPI_CAPMASK2_F) &
				   HAS_WIDE_ERRORS,
	};

	if (mask & HAS_ALL_WIDE_DATA)
		a.wide_data = COUNTER_RANGE(XMIT_BYTES, MULTICAST_RCV_PACKETS);
	else if ((mask & HAS_BASIC_WIDE_DATA) || a.has_wide_errors)
		a.wide_data = COUNTER_RANGE(XMIT_BYTES, RCV_PACKETS);
	return a;
}

bool has_full_membership(const uint8_t *block)
{
	for (size_t at = 0; at < IB_SMP_DATA_SIZE; at += 2)
		if (big_endian(block + at, 2) == (DEFAULT_P_KEY | FULL_MEMBER))
			return true;
	return false;
}
