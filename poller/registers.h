/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The layout of NVIDIA's registers. A reply is untrusted, its texts too. */
#ifndef IBWATCH_REGISTERS_H
#define IBWATCH_REGISTERS_H

#include "phy.h"

#define REGISTER_SIZE 220 /* of the first block, which has all that we read */

/* In the order in which they are asked for. */
enum page {
	GENERAL_INFO,
	FEATURES,
	CHIP,
	COUNTS, /* the first that is a port's, and not the device's */
	MODULE,
	OPERATION, /* after the module, to tell whether its light was a link's */
	LAST_DOWN,
	N_PAGES
};

extern const char *const page_names[N_PAGES];

/* What the first three pages say. */
struct abilities {
	bool has_registers, has_counts, has_pages, has_microwatts;
	uint8_t counted, chip; /* as in a phy_reading */
};

struct register_request {
	uint16_t attribute, id;
	uint8_t start[8]; /* of the register; the rest is 0 */
};

bool page_is_offered(enum page page, const struct abilities *abilities);
/* `switch_port` is 0 on an adapter. */
struct register_request page_request(enum page page,
				     const struct abilities *abilities,
				     uint8_t switch_port);
/* Adds to the abilities or to the reading. Pages must come in order. */
void page_decode(enum page page, const uint8_t reply[REGISTER_SIZE],
		 struct abilities *abilities, struct phy_reading *reading);
/* Forgets the light of all lanes but the first few. */
void keep_lanes(struct module *module, unsigned int lanes);
/* A rate as the device reckons it, from COUNTS; over a time that it does not tell. */
double device_ber(const uint8_t reply[REGISTER_SIZE], enum ber ber);

#endif
