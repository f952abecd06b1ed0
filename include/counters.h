/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The port counters, described once. */
#ifndef IBWATCH_COUNTERS_H
#define IBWATCH_COUNTERS_H

#include "util.h"

/* The first thirteen are in the order of OpenSM's log codes. */
enum counter {
	SYMBOL_ERRORS,
	LINK_RECOVERIES,
	LINK_DOWNED,
	RCV_ERRORS,
	RCV_REMOTE_ERRORS,
	RCV_RELAY_ERRORS,
	XMIT_DISCARDS,
	XMIT_CONSTRAINT_ERRORS,
	RCV_CONSTRAINT_ERRORS,
	INTEGRITY_ERRORS,
	BUFFER_OVERRUNS,
	VL15_DROPPED,
	XMIT_WAIT,
	XMIT_BYTES,
	RCV_BYTES,
	XMIT_PACKETS,
	RCV_PACKETS,
	UNICAST_XMIT_PACKETS,
	UNICAST_RCV_PACKETS,
	MULTICAST_XMIT_PACKETS,
	MULTICAST_RCV_PACKETS,
	N_COUNTERS
};

/* Sets of counters are bit masks. These two divide them by meaning... */
#define N_ERRORS XMIT_WAIT
#define ALL_COUNTERS (BIT(N_COUNTERS) - 1)
#define ERROR_COUNTERS (BIT(N_ERRORS) - 1)
#define TRAFFIC_COUNTERS (ALL_COUNTERS & ~ERROR_COUNTERS)

/* ...and the banks by the reading in which they arrive. */
enum bank_id { ERROR_BANK, DATA_BANK, N_BANKS };

#define BANK_SIZE XMIT_BYTES
#define ERROR_BANK_COUNTERS (BIT(BANK_SIZE) - 1)
#define DATA_BANK_COUNTERS (ALL_COUNTERS & ~ERROR_BANK_COUNTERS)
#define CAST_COUNTERS (ALL_COUNTERS & ~(BIT(UNICAST_XMIT_PACKETS) - 1))

#define for_each_counter(c, set)             \
	for (int c = 0; c < N_COUNTERS; c++) \
		if ((set)&BIT(c))

static inline enum bank_id counter_bank(int counter)
{
	return counter < BANK_SIZE ? ERROR_BANK : DATA_BANK;
}

struct counter_type {
	const char *name;
	const char *metric; /* in the names of infiniband_exporter */
	uint8_t bits;
	uint8_t scale; /* one step of the hardware, in our unit */
};

extern const struct counter_type counters[N_COUNTERS];

/* The counter of this name, in any letter case, or -1. */
int counter_find(const char *name);

/* The members of a set whose value is not zero. */
uint32_t counters_nonzero(const uint64_t value[N_COUNTERS], uint32_t set);

/* What qualifies an amount. */
enum flag {
	FLAG_LINK_DOWN,
	FLAG_PEER_CHANGED,
	FLAG_SATURATED,
	FLAG_CLEARED,
	FLAG_UNCERTAIN,
	N_FLAGS
};

extern const char *const flag_names[N_FLAGS];

#endif
