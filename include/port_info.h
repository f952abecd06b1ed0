/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The PortInfo attribute, as it is on the wire. */
#ifndef IBWATCH_PORT_INFO_H
#define IBWATCH_PORT_INFO_H

#include "fabric.h"

#define PORT_INFO_SIZE 64

/* What a PortInfo says only on an adapter's port, or on a switch's port 0. */
struct port_address {
	uint16_t lid, manager_lid;
	uint8_t lmc;
	uint32_t abilities; /* CapabilityMask */
	uint16_t abilities2;
};

/* FDR10 is not in PortInfo, but in an attribute of NVIDIA's. */
struct fdr10 {
	bool supported, enabled, active;
};

struct port_address port_address_decode(const uint8_t wire[PORT_INFO_SIZE]);
/* Gives all but the GUID. */
struct port_info port_info_decode(const uint8_t wire[PORT_INFO_SIZE],
				  const struct port_address *address,
				  struct fdr10 fdr10);

static inline uint64_t big_endian(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | *bytes++;
	return value;
}

#endif
