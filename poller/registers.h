/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The layout of NVIDIA's registers. A reply is untrusted, its texts too. */
#ifndef IBWATCH_REGISTERS_H
#define IBWATCH_REGISTERS_H

#include "phy.h"
#include "wire.h"

#define GENERAL_INFO_ATTRIBUTE 0x17

/* What a device tells of itself. A text that it leaves out is empty. */
struct general_info {
	uint32_t uptime_s;
	char firmware[40], psid[MODULE_TEXT_SIZE];
};

struct general_info general_info_decode(const uint8_t reply[REPLY_SIZE]);

/* In the order in which they are asked for. */
enum page {
	GENERAL_INFO,
	FEATURES,
	CHIP,
	COUNTS, /* the first that is a port's, and not the device's */
	MODULE,
	LANES, /* which of the module's lanes are this port's */
	OPERATION, /* after the module, to tell whether its light was a link's */
	LAST_DOWN,
	N_PAGES
};

extern const char *const page_names[N_PAGES];

/* What the first three pages say. Zeroed, it leaves the device to refuse what it lacks. */
struct abilities {
	bool has_registers, lacks_counts, has_microwatts;
	uint8_t counted; /* as in a phy_reading; 0 if it does not say */
	uint8_t chip;
};

/*
 * A register names a port by its InfiniBand number or by the chip's own, which
 * is 1 on an adapter. LANES takes only the second.
 */
struct register_port {
	uint8_t num;
	bool is_chip_port;
};

bool page_is_offered(enum page page, const struct abilities *abilities);
/* These two leave the query's address and done() to the caller. */
struct mad_query page_query(enum page page, struct register_port port,
			    bool microwatts);
/* Asks a switch which InfiniBand port a port of its chip is. */
struct mad_query chip_port_query(uint8_t chip_port);
unsigned int chip_port_decode(const uint8_t reply[REPLY_SIZE]);

/* Adds to the abilities or to the reading. Pages must come in order. */
void page_decode(enum page page, const uint8_t reply[REPLY_SIZE],
		 struct abilities *abilities, struct phy_reading *reading);
bool has_light_levels(const struct module *module);
/* Forgets the light of all lanes but the first few. */
void keep_lanes(struct module *module, unsigned int lanes);
/* A rate as the device reckons it, from COUNTS; over a time that it does not tell. */
double device_ber(const uint8_t reply[REPLY_SIZE], enum ber ber);

#endif
