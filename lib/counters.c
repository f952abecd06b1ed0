// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "counters.h"

/* clang-format off */
const struct counter_type counters[N_COUNTERS] = {
	{ "SymbolErrorCounter",           "symbol_error",                    16, 1 },
	{ "LinkErrorRecoveryCounter",     "link_error_recovery",              8, 1 },
	{ "LinkDownedCounter",            "link_downed",                      8, 1 },
	{ "PortRcvErrors",                "receive_errors",                  16, 1 },
	{ "PortRcvRemotePhysicalErrors",  "receive_remote_physical_errors",  16, 1 },
	{ "PortRcvSwitchRelayErrors",     "receive_switch_relay_errors",     16, 1 },
	{ "PortXmitDiscards",             "transmit_discards",               16, 1 },
	{ "PortXmitConstraintErrors",     "transmit_constraint_errors",       8, 1 },
	{ "PortRcvConstraintErrors",      "receive_constraint_errors",        8, 1 },
	{ "LocalLinkIntegrityErrors",     "local_link_integrity_errors",      4, 1 },
	{ "ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors",  4, 1 },
	{ "VL15Dropped",                  "vl15_dropped",                    16, 1 },
	{ "PortXmitWait",                 "transmit_wait",                   32, 1 },
	/* The hardware counts words of four bytes, whatever the link's width. */
	{ "PortXmitBytes",                "transmit_data_bytes",             64, 4 },
	{ "PortRcvBytes",                 "receive_data_bytes",              64, 4 },
	{ "PortXmitPkts",                 "transmit_packets",                64, 1 },
	{ "PortRcvPkts",                  "receive_packets",                 64, 1 },
	{ "PortUnicastXmitPkts",          "unicast_transmit_packets",        64, 1 },
	{ "PortUnicastRcvPkts",           "unicast_receive_packets",         64, 1 },
	{ "PortMulticastXmitPkts",        "multicast_transmit_packets",      64, 1 },
	{ "PortMulticastRcvPkts",         "multicast_receive_packets",       64, 1 },
};
/* clang-format on */

const char *const flag_names[N_FLAGS] = {
	"link_down", "peer_changed", "saturated", "cleared", "uncertain",
};

int counter_find(const char *name)
{
	for (int c = 0; c < N_COUNTERS; c++)
		if (!strcasecmp(counters[c].name, name))
			return c;
	return -1;
}

uint32_t counters_nonzero(const uint64_t value[N_COUNTERS], uint32_t set)
{
	for_each_counter(c, set)
		if (!value[c])
			set &= ~BIT(c);
	return set;
}
