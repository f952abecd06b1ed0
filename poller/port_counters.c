// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "port_counters.h"

/* No link counts this far, so such a value is a device's fault. */
#define ABSURD ((uint64_t)1 << 62)

static const enum MAD_FIELDS narrow_fields[RCV_PACKETS + 1] = {
	[SYMBOL_ERRORS] = IB_PC_ERR_SYM_F,
	[LINK_RECOVERIES] = IB_PC_LINK_RECOVERS_F,
	[LINK_DOWNED] = IB_PC_LINK_DOWNED_F,
	[RCV_ERRORS] = IB_PC_ERR_RCV_F,
	[RCV_REMOTE_ERRORS] = IB_PC_ERR_PHYSRCV_F,
	[RCV_RELAY_ERRORS] = IB_PC_ERR_SWITCH_REL_F,
	[XMIT_DISCARDS] = IB_PC_XMT_DISCARDS_F,
	[XMIT_CONSTRAINT_ERRORS] = IB_PC_ERR_XMTCONSTR_F,
	[RCV_CONSTRAINT_ERRORS] = IB_PC_ERR_RCVCONSTR_F,
	[INTEGRITY_ERRORS] = IB_PC_ERR_LOCALINTEG_F,
	[BUFFER_OVERRUNS] = IB_PC_ERR_EXCESS_OVR_F,
	[VL15_DROPPED] = IB_PC_VL15_DROPPED_F,
	[XMIT_WAIT] = IB_PC_XMT_WAIT_F,
	[XMIT_BYTES] = IB_PC_XMT_BYTES_F,
	[RCV_BYTES] = IB_PC_RCV_BYTES_F,
	[XMIT_PACKETS] = IB_PC_XMT_PKTS_F,
	[RCV_PACKETS] = IB_PC_RCV_PKTS_F,
};

/* libibmad lists the wide counters of each bank in the order of our table. */
static uint64_t wide_value(const uint8_t *extended, int counter)
{
	int field = counter < XMIT_BYTES ?
			    IB_PC_EXT_ERR_SYM_F + counter :
			    IB_PC_EXT_XMT_BYTES_F + counter - XMIT_BYTES;

	return field64(extended, (enum MAD_FIELDS)field);
}

/* Takes the wide counter of a narrow one that stands at its maximum. */
static void go_on_wide(struct wide_errors *m, int c, uint64_t maximum,
		       uint64_t wide)
{
	bool has_mark = m->wide[c] < ABSURD;
	bool is_usable = wide < ABSURD && (!has_mark || wide >= m->wide[c]);
	uint64_t rise = is_usable && has_mark ? wide - m->wide[c] : 0;

	/* After a fall the mark stays, so that a return to it counts nothing. */
	if (is_usable || !m->value[c])
		m->wide[c] = wide;
	m->value[c] += rise;
	if (!is_usable || wide < maximum || m->value[c] < maximum)
		m->stalled |= COUNTER(c);
	else if (rise)
		m->stalled &= ~COUNTER(c);
	if (m->value[c] < maximum)
		m->value[c] = maximum;
}

static void widen(struct reading *r, const uint8_t *extended,
		  struct wide_errors *m)
{
	for_each_counter(c, r->counters) {
		uint64_t wide = extended ? wide_value(extended, c) : ABSURD;

		if (r->value[c] == reading_maximum(r, c)) {
			go_on_wide(m, c, r->value[c], wide);
			r->value[c] = m->value[c];
		} else {
			m->value[c] = r->value[c];
			m->wide[c] = wide;
			m->stalled &= ~COUNTER(c);
		}
	}
	r->bits = 64;
	r->full = m->stalled;
}

struct reading errors_decode(const struct agent_abilities *a,
			     const uint8_t *narrow, const uint8_t *extended,
			     struct wide_errors *memory)
{
	struct reading r = {
		.bank = ERROR_BANK,
		.counters = COUNTER_RANGE(SYMBOL_ERRORS, VL15_DROPPED) |
			    (a->has_xmit_wait ? COUNTER(XMIT_WAIT) : 0),
	};

	for_each_counter(c, r.counters)
		r.value[c] = field32(narrow, narrow_fields[c]);
	if (a->has_wide_errors)
		widen(&r, extended, memory);
	return r;
}

struct reading traffic_decode(const struct agent_abilities *a,
			      const uint8_t *narrow, const uint8_t *extended)
{
	struct reading r = { .bank = DATA_BANK,
			     .bits = a->wide_data ? 64 : 32 };

	if (!a->wide_data)
		r.counters = COUNTER_RANGE(XMIT_BYTES, RCV_PACKETS);
	else if (extended)
		r.counters = a->wide_data;
	for_each_counter(c, r.counters)
		r.value[c] = a->wide_data ? wide_value(extended, c) :
					    field32(narrow, narrow_fields[c]);
	return r;
}
