/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* True increments from raw readings, through every kind of clear. */
#ifndef IBWATCH_METER_H
#define IBWATCH_METER_H

#include "fabric.h"

struct reading {
	uint64_t guid;
	int64_t time; /* monotonic */
	uint32_t counters; /* the set that it holds, all of one bank */
	uint8_t num, bank;
	bool narrow; /* the port has only 32-bit data counters */
	uint64_t value[BANK_SIZE]; /* from the bank's first counter on */
};

/*
 * Takes in a reading, and leaves the increments in meter->last with their
 * flags in the bank. Returns false for a bank's first reading, its baseline.
 */
bool meter_update(struct meter *meter, const struct reading *reading);

/* A counter's value at the latest reading, in our unit. */
uint64_t meter_raw(const struct meter *meter, int counter);

#endif
