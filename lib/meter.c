// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "meter.h"

/* Amounts stop here, so that every JSON reader can hold them. */
#define AMOUNT_MAX ((uint64_t)INT64_MAX)

static uint64_t scaled(uint64_t steps, int counter)
{
	uint64_t amount;

	if (__builtin_mul_overflow(steps, counters[counter].scale, &amount) ||
	    amount > AMOUNT_MAX)
		return AMOUNT_MAX;
	return amount;
}

/*
 * A host may check neither that its clear worked nor a reply's status. So a
 * clear after which nothing fell may have failed, and zeros that give way to
 * the old values may have been a failed query. A counter that is full again
 * cannot fall, so then only another that has stood still speaks against it.
 */
static uint8_t doubts(bool from_zero, bool any_fell, bool refilled)
{
	if (from_zero)
		return any_fell || refilled ? 0 : BIT(FLAG_UNCERTAIN);
	return any_fell ? BIT(FLAG_CLEARED) : 0;
}

static void add(struct meter *m, int counter, uint64_t steps)
{
	m->last[counter] = scaled(steps, counter);
	m->total[counter] += m->last[counter];
	if (m->total[counter] > AMOUNT_MAX)
		m->total[counter] = AMOUNT_MAX;
}

bool meter_update(struct meter *m, struct meter_memory *memory,
		  const struct reading *r)
{
	counter_set bank = BANK_COUNTERS(r->bank), comparable;
	counter_set from_zero = (memory->cleared | m->zeroed) & bank;
	int64_t ms = (r->time - memory->time[r->bank] + MS - 1) / MS;
	bool any_fell = false, any_stood = false, all_zero = true;

	/* Counters of another width are other registers. */
	if (r->bits != memory->bits[r->bank])
		m->known &= ~bank;
	comparable = m->known & r->counters;
	m->known |= r->counters;
	m->saturated &= ~bank;
	m->zeroed &= ~bank;
	m->full &= ~bank;
	for_each_counter(c, r->counters & ~r->cleared)
		if (r->value[c] == reading_maximum(r, c))
			m->full |= COUNTER(c);

	for_each_counter(c, bank) {
		uint64_t value = r->value[c];
		bool fell = value < m->raw[c];

		m->last[c] = 0;
		if (!(comparable & COUNTER(c)))
			continue;
		add(m, c,
		    (from_zero & COUNTER(c)) || fell ? value :
						       value - m->raw[c]);
		if (value == reading_maximum(r, c))
			m->saturated |= COUNTER(c);
		else
			any_stood |= value && value == m->raw[c];
		any_fell |= fell;
		all_zero &= !value;
	}
	m->wait_was_full |= !!(m->saturated & COUNTER(XMIT_WAIT));
	if (all_zero && any_fell && !(memory->cleared & bank))
		m->zeroed |= bank;
	for_each_counter(c, r->counters & ~m->zeroed)
		m->raw[c] = r->value[c];
	for_each_counter(c, from_zero & ~r->counters)
		m->raw[c] = 0;

	m->interval_ms[r->bank] = comparable ? (uint32_t)ms : 0;
	memory->flags[r->bank] =
		comparable ? doubts(from_zero, any_fell,
				    (m->saturated & memory->cleared & bank) &&
					    !any_stood) :
			     0;
	memory->time[r->bank] = r->time;
	memory->bits[r->bank] = r->bits;
	memory->cleared = (memory->cleared & ~bank) | r->cleared;
	return comparable;
}

uint64_t meter_raw(const struct meter *m, int counter)
{
	if (m->zeroed & COUNTER(counter))
		return 0;
	return scaled(m->raw[counter], counter);
}
