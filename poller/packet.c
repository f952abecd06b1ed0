// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "packet.h"

#include <infiniband/umad_sm.h>

#include "attributes.h"

#define PERMISSIVE_LID 0xffff
#define NVIDIA_CLASS 0x0a
#define REGISTER_OFFSET 36
#define REGISTER_FLAGS (REGISTER_OFFSET + 4)
#define CLEAR_COUNTERS 0x80 /* of those flags; it acts even in a Get */

const uint8_t packet_classes[] = {
	[BY_PATH] = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
	[BY_LID] = UMAD_CLASS_SUBN_LID_ROUTED,
	[TO_AGENT] = UMAD_CLASS_PERF_MGMT,
	[TO_VENDOR] = NVIDIA_CLASS,
};

static bool selects_a_port(const struct mad_query *q)
{
	return q->kind == TO_AGENT && q->attribute != UMAD_ATTR_CLASS_PORT_INFO;
}

static void set_route(struct umad_smp *p, const struct mad_query *q)
{
	p->dr_slid = p->dr_dlid = PERMISSIVE_LID;
	p->hop_cnt = q->path->length;
	memcpy(p->initial_path, q->path->hop, q->path->length + 1U);
	if (q->last_hop)
		p->initial_path[++p->hop_cnt] = q->last_hop;
}

/* A counter query has its header and its data where an SMP has them. */
void packet_write(uint8_t mad[PACKET_SIZE], const struct mad_query *q,
		  uint32_t transaction, uint64_t m_key)
{
	struct umad_smp p = {
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = packet_classes[q->kind],
		.class_version = 1,
		.method = UMAD_METHOD_GET,
		.tid = htobe64(transaction),
		.attr_id = htobe16(q->attribute),
	};

	if (q->kind != TO_AGENT)
		p.attr_mod = htobe32(q->port | q->modifier);
	if (q->kind == BY_PATH || q->kind == BY_LID)
		p.mkey = htobe64(m_key);
	if (q->kind == BY_PATH)
		set_route(&p, q);
	if (selects_a_port(q))
		mad_set_field(p.data, 0, IB_PC_PORT_SELECT_F, q->port);
	memcpy(mad, &p, PACKET_SIZE);
	if (q->kind == TO_VENDOR) {
		memcpy(mad + REGISTER_OFFSET, q->request, sizeof(q->request));
		mad[REGISTER_FLAGS] &= (uint8_t)~CLEAR_COUNTERS;
	}
}

uint16_t packet_lid(const struct mad_query *q)
{
	return q->kind == BY_PATH ? PERMISSIVE_LID : q->address->lid;
}

static const struct umad_hdr *header(const uint8_t *mad)
{
	return (const void *)mad;
}

uint32_t packet_transaction(const uint8_t *mad)
{
	return (uint32_t)be64toh(header(mad)->tid);
}

bool packet_is_reply(const uint8_t *mad)
{
	return header(mad)->method == UMAD_METHOD_GET_RESP;
}

uint16_t packet_status(const uint8_t *mad)
{
	return be16toh(header(mad)->status) & (uint16_t)~UMAD_SMP_DIRECTION;
}

const uint8_t *packet_attribute(const uint8_t *mad, const struct mad_query *q)
{
	const uint8_t *data = mad + IB_SMP_DATA_OFFS;
	uint32_t port;

	if (packet_status(mad) ||
	    header(mad)->mgmt_class != packet_classes[q->kind] ||
	    be16toh(header(mad)->attr_id) != q->attribute)
		return NULL;
	if (!selects_a_port(q))
		return q->kind == TO_VENDOR ? mad + REGISTER_OFFSET : data;
	port = field32(data, IB_PC_PORT_SELECT_F);
	return port == q->port || (!port && q->is_adapter) ? data : NULL;
}

void packet_redirect(const uint8_t *mad, struct agent_address *a)
{
	const uint8_t *data = mad + IB_PC_DATA_OFFS;
	uint32_t lid = field32(data, IB_CPI_REDIRECT_LID_F);

	if (lid)
		a->lid = (uint16_t)lid;
	a->service_level = (uint8_t)field32(data, IB_CPI_REDIRECT_SL_F);
	a->queue_pair = field32(data, IB_CPI_REDIRECT_QP_F);
	a->queue_key = field32(data, IB_CPI_REDIRECT_QKEY_F);
}
