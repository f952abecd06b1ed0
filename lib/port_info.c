// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "port_info.h"

/* Offsets of bytes. Where one has two fields, the first is in the high bits. */
enum {
	LID = 16,
	MANAGER_LID = 18,
	ABILITIES = 20,
	WIDTHS_ENABLED = 29,
	WIDTHS_SUPPORTED,
	WIDTH_ACTIVE,
	SPEEDS_SUPPORTED_AND_STATE,
	PHYSICAL_STATE,
	LMC,
	SPEED_ACTIVE_AND_ENABLED,
	STALL_COUNT_AND_HOQ_LIFE = 42,
	EXTENDED2 =
		56, /* a spare bit; two active, two supported, three enabled */
	ABILITIES2 = 60,
	EXTENDED_ACTIVE_AND_SUPPORTED = 62,
	EXTENDED_ENABLED,
};

#define HAS_EXTENDED_SPEEDS 0x4000
#define HAS_ABILITIES2 0x8000
#define HAS_EXTENDED2_SPEEDS 0x0800
#define EXTENDED_DISABLED 30
#define XDR 1

struct port_address port_address_decode(const uint8_t wire[PORT_INFO_SIZE])
{
	struct port_address a = {
		(uint16_t)big_endian(wire + LID, 2),
		(uint16_t)big_endian(wire + MANAGER_LID, 2),
		wire[LMC] & 7,
		(uint32_t)big_endian(wire + ABILITIES, 4),
	};

	if (a.abilities & HAS_ABILITIES2)
		a.abilities2 = (uint16_t)big_endian(wire + ABILITIES2, 2);
	return a;
}

static void decode_speeds(struct port_info *info, const uint8_t *wire,
			  const struct port_address *a, struct fdr10 fdr10)
{
	bool extended = a->abilities & HAS_EXTENDED_SPEEDS;
	unsigned int both = extended ? wire[EXTENDED_ACTIVE_AND_SUPPORTED] : 0;
	unsigned int enabled = extended ? wire[EXTENDED_ENABLED] & 31U : 0;
	unsigned int base = wire[SPEED_ACTIVE_AND_ENABLED] >> 4;
	unsigned int second =
		a->abilities2 & HAS_EXTENDED2_SPEEDS ? wire[EXTENDED2] : 0;

	info->speed = best_of(
		speeds_from_wire(base, both >> 4, base == 4 && fdr10.active));
	info->speeds_supported = speeds_from_wire(
		wire[SPEEDS_SUPPORTED_AND_STATE] >> 4, both, fdr10.supported);
	info->speeds_enabled = speeds_from_wire(
		wire[SPEED_ACTIVE_AND_ENABLED],
		enabled == EXTENDED_DISABLED ? 0 : enabled, fdr10.enabled);
	if (second >> 5 & 3)
		info->speed = (second >> 5 & 3) == XDR ? SPEED_XDR : 0;
	if (second >> 3 & XDR)
		info->speeds_supported |= BIT(SPEED_XDR);
	if (second & XDR)
		info->speeds_enabled |= BIT(SPEED_XDR);
	info->speeds_enabled &= info->speeds_supported;
}

struct port_info port_info_decode(const uint8_t wire[PORT_INFO_SIZE],
				  const struct port_address *address,
				  struct fdr10 fdr10)
{
	struct port_info info = {
		.lid = address->lid,
		.lmc = address->lmc,
		.port_state = wire[SPEEDS_SUPPORTED_AND_STATE] & 15,
		.physical_state = wire[PHYSICAL_STATE] >> 4,
	};

	/* The rest of a down port's information is left over from before. */
	if (info.port_state <= PORT_DOWN)
		return info;
	info.width = best_of(widths_from_wire(wire[WIDTH_ACTIVE]));
	info.widths_supported = widths_from_wire(wire[WIDTHS_SUPPORTED]);
	info.widths_enabled = info.widths_supported &
			      widths_from_wire(wire[WIDTHS_ENABLED]);
	decode_speeds(&info, wire, address, fdr10);
	info.hoq_life = wire[STALL_COUNT_AND_HOQ_LIFE] & 31;
	info.vl_stall_count = wire[STALL_COUNT_AND_HOQ_LIFE] >> 5;
	return info;
}
