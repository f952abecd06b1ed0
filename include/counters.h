/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The port counters, described once. */
#ifndef IBWATCH_COUNTERS_H
#define IBWATCH_COUNTERS_H

#include "buf.h"

/* A bank is the counters that arrive together, in one reading. */
enum bank { ERROR_BANK, DATA_BANK, N_BANKS };
enum counter_kind { ERROR_COUNT, TRAFFIC_COUNT };

/*
 * A new counter is one row, at the end: the `read` mask of a node record has
 * a bit for each row. `bits` is the standard width. `scale` is one step of the
 * hardware in our unit: it counts words of four bytes, whatever the link's
 * width. A counter with a log code has log lines and a threshold.
 */
/* clang-format off */
#define COUNTER_TABLE(ROW, x) \
	/*     id                      bank        kind         bits scale log code name                          in infiniband_exporter */ \
	ROW(x, SYMBOL_ERRORS,          ERROR_BANK, ERROR_COUNT,   16, 1, 0x5431, "SymbolErrorCounter",           "symbol_error") \
	ROW(x, LINK_RECOVERIES,        ERROR_BANK, ERROR_COUNT,    8, 1, 0x5432, "LinkErrorRecoveryCounter",     "link_error_recovery") \
	ROW(x, LINK_DOWNED,            ERROR_BANK, ERROR_COUNT,    8, 1, 0x5433, "LinkDownedCounter",            "link_downed") \
	ROW(x, RCV_ERRORS,             ERROR_BANK, ERROR_COUNT,   16, 1, 0x5434, "PortRcvErrors",                "receive_errors") \
	ROW(x, RCV_REMOTE_ERRORS,      ERROR_BANK, ERROR_COUNT,   16, 1, 0x5435, "PortRcvRemotePhysicalErrors",  "receive_remote_physical_errors") \
	ROW(x, RCV_RELAY_ERRORS,       ERROR_BANK, ERROR_COUNT,   16, 1, 0x5436, "PortRcvSwitchRelayErrors",     "receive_switch_relay_errors") \
	ROW(x, XMIT_DISCARDS,          ERROR_BANK, ERROR_COUNT,   16, 1, 0x5437, "PortXmitDiscards",             "transmit_discards") \
	ROW(x, XMIT_CONSTRAINT_ERRORS, ERROR_BANK, ERROR_COUNT,    8, 1, 0x5438, "PortXmitConstraintErrors",     "transmit_constraint_errors") \
	ROW(x, RCV_CONSTRAINT_ERRORS,  ERROR_BANK, ERROR_COUNT,    8, 1, 0x5439, "PortRcvConstraintErrors",      "receive_constraint_errors") \
	ROW(x, INTEGRITY_ERRORS,       ERROR_BANK, ERROR_COUNT,    4, 1, 0x543A, "LocalLinkIntegrityErrors",     "local_link_integrity_errors") \
	ROW(x, BUFFER_OVERRUNS,        ERROR_BANK, ERROR_COUNT,    4, 1, 0x543B, "ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors") \
	ROW(x, VL15_DROPPED,           ERROR_BANK, ERROR_COUNT,   16, 1, 0x543C, "VL15Dropped",                  "vl15_dropped") \
	ROW(x, XMIT_WAIT,              ERROR_BANK, TRAFFIC_COUNT, 32, 1, 0x543D, "PortXmitWait",                 "transmit_wait") \
	ROW(x, XMIT_BYTES,             DATA_BANK,  TRAFFIC_COUNT, 64, 4, 0,      "PortXmitBytes",                "transmit_data_bytes") \
	ROW(x, RCV_BYTES,              DATA_BANK,  TRAFFIC_COUNT, 64, 4, 0,      "PortRcvBytes",                 "receive_data_bytes") \
	ROW(x, XMIT_PACKETS,           DATA_BANK,  TRAFFIC_COUNT, 64, 1, 0,      "PortXmitPkts",                 "transmit_packets") \
	ROW(x, RCV_PACKETS,            DATA_BANK,  TRAFFIC_COUNT, 64, 1, 0,      "PortRcvPkts",                  "receive_packets") \
	ROW(x, UNICAST_XMIT_PACKETS,   DATA_BANK,  TRAFFIC_COUNT, 64, 1, 0,      "PortUnicastXmitPkts",          "unicast_transmit_packets") \
	ROW(x, UNICAST_RCV_PACKETS,    DATA_BANK,  TRAFFIC_COUNT, 64, 1, 0,      "PortUnicastRcvPkts",           "unicast_receive_packets") \
	ROW(x, MULTICAST_XMIT_PACKETS, DATA_BANK,  TRAFFIC_COUNT, 64, 1, 0,      "PortMulticastXmitPkts",        "multicast_transmit_packets") \
	ROW(x, MULTICAST_RCV_PACKETS,  DATA_BANK,  TRAFFIC_COUNT, 64, 1, 0,      "PortMulticastRcvPkts",         "multicast_receive_packets")

#define AS_ID(x, id, ...) id,
#define IF_IN_BANK(x, id, bank, ...) | ((bank) == (x) ? COUNTER(id) : 0)
#define IF_OF_KIND(x, id, bank, kind, ...) | ((kind) == (x) ? COUNTER(id) : 0)
#define IF_LOGGED(x, id, bank, kind, bits, scale, code, ...) | ((code) ? COUNTER(id) : 0)

enum counter { COUNTER_TABLE(AS_ID, 0) N_COUNTERS };
/* clang-format on */

typedef uint64_t counter_set;

_Static_assert(N_COUNTERS < 64, "a counter_set has a bit for each counter");

#define COUNTER(id) ((counter_set)1 << (id))
#define COUNTER_RANGE(first, last) (2 * COUNTER(last) - COUNTER(first))
#define ALL_COUNTERS (COUNTER(N_COUNTERS) - 1)
#define BANK_COUNTERS(bank) (0 COUNTER_TABLE(IF_IN_BANK, bank))
#define ERROR_COUNTERS (0 COUNTER_TABLE(IF_OF_KIND, ERROR_COUNT))
#define TRAFFIC_COUNTERS (0 COUNTER_TABLE(IF_OF_KIND, TRAFFIC_COUNT))
#define LOGGED_COUNTERS (0 COUNTER_TABLE(IF_LOGGED, 0))
/* Those that tell of the cable itself. */
#define CABLE_COUNTERS                              \
	(COUNTER_RANGE(SYMBOL_ERRORS, RCV_ERRORS) | \
	 COUNTER(INTEGRITY_ERRORS) | COUNTER(BUFFER_OVERRUNS))

/* The first member of a set from a counter on, or N_COUNTERS. */
static inline int counter_next(counter_set set, int from)
{
	return from + __builtin_ctzll((set | COUNTER(N_COUNTERS)) >> from);
}

#define for_each_counter(c, set)                           \
	for (int c = counter_next(set, 0); c < N_COUNTERS; \
	     c = counter_next(set, c + 1))

struct counter_type {
	enum bank bank;
	enum counter_kind kind;
	uint8_t bits, scale;
	uint16_t log_code;
	const char *name, *metric;
};

extern const struct counter_type counters[N_COUNTERS];

/* The counter of this name, in any letter case, or -1. */
int counter_find(const char *name);
/* What log lines call it. */
const char *counter_log_name(int counter);

/* The members of a set whose value is not zero. */
counter_set counters_nonzero(const uint64_t value[N_COUNTERS], counter_set set);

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

/* Appends " [saturated]" and the like, one for each flag. */
void add_flag_tags(struct buf *b, unsigned int flags);

#endif
