/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The standard attributes, decoded by libibmad's tables of fields. PortInfo is
 * in port_info.h, since the plugin needs it and does not link libibmad.
 */
#ifndef IBWATCH_ATTRIBUTES_H
#define IBWATCH_ATTRIBUTES_H

#include <infiniband/mad.h>

#include "managers.h"
#include "port_info.h"

/* The default partition's P_Key, and the bit that a full member adds. */
#define DEFAULT_P_KEY 0x7fff
#define FULL_MEMBER 0x8000

static inline uint32_t field32(const uint8_t *data, enum MAD_FIELDS field)
{
	return mad_get_field((void *)data, 0, field);
}

static inline uint64_t field64(const uint8_t *data, enum MAD_FIELDS field)
{
	return mad_get_field64((void *)data, 0, field);
}

/* What a NodeInfo says of its node, and of the port by which it was reached. */
struct identity {
	struct node_info node;
	uint64_t port_guid;
	uint8_t port;
};

struct identity identity_decode(const uint8_t *node_info);

/* Which counters a performance agent has, besides the basic ones. */
struct agent_abilities {
	bool has_xmit_wait, has_wide_errors;
	counter_set wide_data; /* the data counters that have 64 bits */
};

struct agent_abilities agent_abilities_decode(const uint8_t *class_port_info);

/* Whether a block of a P_Key table has the full member's default key. */
bool has_full_membership(const uint8_t *p_key_block);

#endif
