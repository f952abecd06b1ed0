/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Link widths and speeds. Both rise with their number, and 0 is unknown. */
#ifndef IBWATCH_RATE_H
#define IBWATCH_RATE_H

#include "util.h"

enum width { WIDTH_1X = 1, WIDTH_2X, WIDTH_4X, WIDTH_8X, WIDTH_12X, N_WIDTHS };
enum speed {
	SPEED_SDR = 1,
	SPEED_DDR,
	SPEED_QDR,
	SPEED_FDR10,
	SPEED_FDR,
	SPEED_EDR,
	SPEED_HDR,
	SPEED_NDR,
	SPEED_XDR,
	N_SPEEDS
};

struct rate {
	uint8_t width, speed;
};

extern const char *const width_names[N_WIDTHS];
extern const char *const speed_names[N_SPEEDS];

/* The best member of a bit mask of widths or of speeds. */
static inline uint8_t best_of(unsigned int set)
{
	return set ? (uint8_t)(31 - __builtin_clz(set)) : 0;
}

static inline bool rate_equal(struct rate a, struct rate b)
{
	return a.width == b.width && a.speed == b.speed;
}

unsigned int rate_lanes(struct rate rate);
/* Data bits per second, or 0 if the width or the speed is unknown. */
double rate_bps(struct rate rate);
/* Parses "4xEDR" or "4X EDR". */
bool rate_parse(const char *text, struct rate *rate);
/* The same, and what is printed on a box: "HDR", "HDR100" or "200G". */
bool rate_parse_typed(const char *text, struct rate *rate);

struct rate_text {
	char s[16];
};

/* "4X EDR", with "unknown" for a part that is. */
struct rate_text rate_text(struct rate rate);
/* Only the known parts: "4X", "EDR" or "4X EDR". */
struct rate_text rate_parts(struct rate rate);

/* Widths and speeds as the bit masks of PortInfo give them. */
uint16_t widths_from_wire(unsigned int mask);
uint16_t speeds_from_wire(unsigned int base, unsigned int extended, bool fdr10);

#endif
