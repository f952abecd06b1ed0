/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A query as a management datagram (MAD), and what its reply means. */
#ifndef IBWATCH_PACKET_H
#define IBWATCH_PACKET_H

#include "wire.h"

#define PACKET_SIZE 256

extern const uint8_t packet_classes[TO_VENDOR + 1];

/* Writes a Get. There is no other method, and it never asks for a clear. */
void packet_write(uint8_t mad[PACKET_SIZE], const struct mad_query *query,
		  uint32_t transaction, uint64_t m_key);
/* The LID to which it goes. */
uint16_t packet_lid(const struct mad_query *query);

/* The half of the id that is ours; the kernel takes the other. */
uint32_t packet_transaction(const uint8_t *mad);
bool packet_is_reply(const uint8_t *mad);
uint16_t packet_status(const uint8_t *mad);
/* The attribute in a reply, or NULL if that is not what was asked for. */
const uint8_t *packet_attribute(const uint8_t *mad,
				const struct mad_query *query);
/* Takes the new address from a reply whose status is a redirection. */
void packet_redirect(const uint8_t *mad, struct agent_address *address);

#endif
