// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "rate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const width_names[N_WIDTHS] = {
	"unknown", "1X", "2X", "4X", "8X", "12X",
};

const char *const speed_names[N_SPEEDS] = {
	"unknown", "SDR", "DDR", "QDR", "FDR10",
	"FDR",	   "EDR", "HDR", "NDR", "XDR",
};

unsigned int rate_lanes(struct rate rate)
{
	static const uint8_t lanes[N_WIDTHS] = { 0, 1, 2, 4, 8, 12 };

	return lanes[rate.width];
}

double rate_bps(struct rate rate)
{
	static const double lane_gbps[N_SPEEDS] = {
		0, 2, 4, 8, 10, 14.0625 * 64 / 66, 25, 50, 100, 200,
	};

	return rate_lanes(rate) * lane_gbps[rate.speed] * 1e9;
}

bool rate_parse(const char *text, struct rate *rate)
{
	for (int width = WIDTH_1X; width < N_WIDTHS; width++) {
		size_t len = strlen(width_names[width]);
		int speed;

		if (strncasecmp(text, width_names[width], len) != 0)
			continue;
		text += len;
		speed = FIND_WORD(speed_names, text + strspn(text, " \t"));
		if (speed < SPEED_SDR)
			break;
		*rate = (struct rate){ (uint8_t)width, (uint8_t)speed };
		return true;
	}
	return false;
}

/* The Gb/s of a lane, as they are advertised. */
static const double nominal[N_SPEEDS] = { 0,  2.5, 5,  10,  10,
					  14, 25,  50, 100, 200 };

/* Of one speed, or else of any; four lanes are the rule. */
static bool find_nominal(const char *text, int speed, struct rate *rate)
{
	static const char *const units[] = { "G", "Gb", "Gb/s", "Gbps",
					     "Gbit/s" };
	static const uint8_t widths[] = { WIDTH_4X, WIDTH_2X, WIDTH_1X };
	char *unit;
	unsigned long gbps = strtoul(text, &unit, 10);

	if (!gbps || (FIND_WORD(units, unit + strspn(unit, " ")) < 0 &&
		      (*unit || !speed)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		for (int s = SPEED_SDR; s < N_SPEEDS; s++) {
			struct rate r = { widths[i], (uint8_t)s };

			if ((!speed || s == speed) &&
			    (double)gbps == nominal[s] * rate_lanes(r)) {
				*rate = r;
				return true;
			}
		}
	}
	return false;
}

bool rate_parse_typed(const char *text, struct rate *rate)
{
	int speed = FIND_WORD(speed_names, text);

	if (speed >= SPEED_SDR) {
		*rate = (struct rate){ WIDTH_4X, (uint8_t)speed };
		return true;
	}
	for (speed = SPEED_SDR; speed < N_SPEEDS; speed++)
		if (!strncasecmp(text, speed_names[speed], 3) &&
		    speed != SPEED_FDR10)
			return find_nominal(text + 3 + (text[3] == '-'), speed,
					    rate);
	return rate_parse(text, rate) || find_nominal(text, 0, rate);
}

struct rate_text rate_text(struct rate rate)
{
	struct rate_text text;

	snprintf(text.s, sizeof(text.s), "%s %s", width_names[rate.width],
		 speed_names[rate.speed]);
	return text;
}

struct rate_text rate_parts(struct rate rate)
{
	struct rate_text text;

	if (rate.width && rate.speed)
		return rate_text(rate);
	snprintf(text.s, sizeof(text.s), "%s",
		 rate.width ? width_names[rate.width] :
			      speed_names[rate.speed]);
	return text;
}

uint16_t widths_from_wire(unsigned int mask)
{
	/* 2X came last, so it has the highest bit. */
	static const uint8_t by_bit[] = { WIDTH_1X, WIDTH_4X, WIDTH_8X,
					  WIDTH_12X, WIDTH_2X };
	unsigned int set = 0;

	for (size_t i = 0; i < ARRAY_SIZE(by_bit); i++)
		if (mask & BIT(i))
			set |= BIT(by_bit[i]);
	return (uint16_t)set;
}

uint16_t speeds_from_wire(unsigned int base, unsigned int extended, bool fdr10)
{
	return (uint16_t)((base & 7) << SPEED_SDR |
			  (fdr10 ? BIT(SPEED_FDR10) : 0) |
			  (extended & 15) << SPEED_FDR);
}
