// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "meter.h"

/* Amounts stop here, so that every JSON reader can hold them. */
#define AMOUNT_MAX ((uint64_t)INT64_MAX)

static uint64_t value_of(const struct reading *r, int counter)
{
	return r->value[counter - (r->bank == DATA_BANK ? BANK_SIZE : 0)];
}

static uint64_t maximum(const struct reading *r, int counter)
{
	int bits = r->bank == DATA_BANK && r->narrow ? 32 :
						       counters[counter].bits;

	return UINT64_MAX >> (64 - bits);
}

static uint64_t scaled(uint64_t steps, int counter)
{
	uint64_t amount;

	if (__builtin_mul_overflow(steps, counters[counter].scale, &amount) ||
	    amount > AMOUNT_MAX)
		return AMOUNT_MAX;
	return amount;
}

/* OpenSM clears a bank when any of its counters is about three quarters full. */
static bool causes_clear(const struct reading *r)
{
	for_each_counter(c, r->counters) {
		uint64_t max = maximum(r, c);

		if (value_of(r, c) >= (max == 15 ? 10 : max - max / 4))
			return true;
	}
	return false;
}

/*
 * 32-bit data counters come in one reply with the errors, whose reading is
 * delivered first, and one clear resets both.
 */
static void expect_clear(struct meter *m, const struct reading *r)
{
	bool due = causes_clear(r);

	if (r->bank == DATA_BANK && r->narrow) {
		due |= m->bank[ERROR_BANK].clear_due;
		m->bank[ERROR_BANK].clear_due = due;
	}
	m->bank[r->bank].clear_due = due;
}

/*
 * OpenSM checks neither that its clear worked nor a reply's status. So a clear
 * after which nothing fell may have failed, and zeros that give way to the old
 * values may have been a failed query.
 */
static uint8_t doubts(const struct bank *bank, bool any_fell)
{
	if (bank->clear_due || bank->zeroed)
		return any_fell ? 0 : BIT(FLAG_UNCERTAIN);
	return any_fell ? BIT(FLAG_CLEARED) : 0;
}

static void add(struct meter *m, int counter, uint64_t steps)
{
	m->last[counter] = scaled(steps, counter);
	m->total[counter] += m->last[counter];
	if (m->total[counter] > AMOUNT_MAX)
		m->total[counter] = AMOUNT_MAX;
}

bool meter_update(struct meter *m, const struct reading *r)
{
	uint32_t whole = r->bank == DATA_BANK ? DATA_BANK_COUNTERS :
						ERROR_BANK_COUNTERS;
	struct bank *bank = &m->bank[r->bank];
	bool from_zero = bank->clear_due || bank->zeroed;
	bool any_fell = false, all_zero = true;
	uint32_t comparable;

	/* The 32-bit and 64-bit data counters have nothing to do with each other. */
	if (r->bank == DATA_BANK && r->narrow != bank->narrow)
		m->known &= ~whole;
	comparable = m->known & r->counters;
	m->known |= r->counters;
	m->saturated &= ~whole;

	for_each_counter(c, whole) {
		uint64_t value = value_of(r, c);
		bool fell = value < m->raw[c];

		m->last[c] = 0;
		if (!(comparable & BIT(c)))
			continue;
		add(m, c, from_zero || fell ? value : value - m->raw[c]);
		if (value == maximum(r, c))
			m->saturated |= BIT(c);
		any_fell |= fell;
		all_zero &= !value;
	}

	bank->flags = comparable ? doubts(bank, any_fell) : 0;
	bank->zeroed = all_zero && any_fell && !bank->clear_due;
	bank->interval_ms =
		comparable ? (uint32_t)((r->time - bank->time + MS - 1) / MS) :
			     0;
	bank->time = r->time;
	bank->narrow = r->narrow;
	expect_clear(m, r);

	for_each_counter(c, whole) {
		if (!(r->counters & BIT(c)))
			m->raw[c] = from_zero ? 0 : m->raw[c];
		else if (!bank->zeroed)
			m->raw[c] = value_of(r, c);
		if (!comparable && c < N_ERRORS)
			m->baseline[c] = (uint16_t)m->raw[c];
	}
	return comparable;
}

uint64_t meter_raw(const struct meter *m, int counter)
{
	if (m->bank[counter_bank(counter)].zeroed)
		return 0;
	return scaled(m->raw[counter], counter);
}
