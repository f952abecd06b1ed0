// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "meter.h"

/* Amounts stop here, so that every JSON reader can hold them. */
#define AMOUNT_MAX ((uint64_t)INT64_MAX)
/* Above the 2.4 Tb/s of 12X XDR. */
#define FASTEST_BPS ((uint64_t)1 << 42)
/* A first reading has no interval, but no device lives to count so far. */
#define IMPLAUSIBLE_BASELINE ((uint64_t)1 << 62)

static uint64_t scaled(uint64_t steps, int counter)
{
	uint64_t amount;

	if (__builtin_mul_overflow(steps, counters[counter].scale, &amount) ||
	    amount > AMOUNT_MAX)
		return AMOUNT_MAX;
	return amount;
}

/*
 * The most that a counter can rise in a time: one step for each bit of the
 * fastest link, or for each microsecond if the link must train for a step.
 */
static uint64_t most_steps(int counter, int64_t ms)
{
	uint64_t seconds = ms > 0 ? (uint64_t)ms / 1000 + 1 : 1, steps;
	bool trains = counter == LINK_DOWNED || counter == LINK_RECOVERIES;

	if (__builtin_mul_overflow(seconds, trains ? 1000000 : FASTEST_BPS,
				   &steps))
		return UINT64_MAX;
	return steps;
}

/* What the counters of one reading did, compared with the reading before. */
struct comparison {
	counter_set from_zero; /* those that were cleared, or read as 0 */
	int64_t ms;
	bool any_fell, any_stood, any_nonzero;
};

static void add(struct meter *m, int counter, uint64_t steps)
{
	m->last[counter] = scaled(steps, counter);
	m->total[counter] += m->last[counter];
	if (m->total[counter] > AMOUNT_MAX)
		m->total[counter] = AMOUNT_MAX;
}

/* An implausible value gives no amount, and neither does a fall from one. */
static void compare(struct meter *m, struct comparison *seen, int counter,
		    uint64_t value, bool is_full)
{
	counter_set bit = COUNTER(counter);
	bool fell = value < m->raw[counter], zeroed = seen->from_zero & bit;
	bool restarted = fell || zeroed;
	bool start_unknown = fell && !zeroed && (m->implausible & bit);
	uint64_t steps = restarted ? value : value - m->raw[counter];
	bool too_many = steps > most_steps(counter, seen->ms);

	if (too_many)
		m->implausible |= bit;
	else if (restarted)
		m->implausible &= ~bit;
	if (!too_many && !start_unknown)
		add(m, counter, steps);
	else if (bit & ERROR_COUNTERS)
		m->total_flags |= BIT(FLAG_UNCERTAIN);
	if (is_full)
		m->saturated |= bit;
	seen->any_stood |= !is_full && value && value == m->raw[counter];
	seen->any_fell |= fell && !start_unknown;
	seen->any_nonzero |= value != 0;
}

/*
 * A host may check neither that its clear worked nor a reply's status. So if
 * nothing fell after a clear, the clear may have failed; and if zeros give way
 * to the old values, the zeros may have been a failed query. A counter that is
 * full again cannot fall. It explains why nothing fell, unless another counter
 * has kept its value too.
 */
static uint8_t doubts(const struct comparison *seen, bool full_again)
{
	if (!seen->from_zero)
		return seen->any_fell ? BIT(FLAG_CLEARED) : 0;
	if (seen->any_fell || (full_again && !seen->any_stood))
		return 0;
	return BIT(FLAG_UNCERTAIN);
}

bool meter_update(struct meter *m, struct meter_memory *memory,
		  const struct reading *r)
{
	const counter_set bank = BANK_COUNTERS(r->bank);
	struct comparison seen = {
		m->zeroed[r->bank] ? bank : m->cleared & bank,
		(r->time - memory->time[r->bank] + MS - 1) / MS,
	};
	counter_set comparable, differing = 0;

	/* Counters of another width are other registers. */
	if (r->bits != memory->bits[r->bank]) {
		m->known &= ~bank;
		m->implausible &= ~bank;
	}
	comparable = m->known & r->counters;
	m->known |= r->counters;
	m->saturated &= ~bank;
	m->full &= ~bank;
	for_each_counter(c, bank) {
		uint64_t value = r->value[c];
		bool is_full;

		m->last[c] = 0;
		if (!(r->counters & COUNTER(c)) || !(value | m->raw[c]))
			continue;
		is_full = value == reading_maximum(r, c) ||
			  (r->full & COUNTER(c));
		if (is_full)
			m->full |= COUNTER(c) & ~r->cleared;
		if (value != m->raw[c])
			differing |= COUNTER(c);
		if (comparable & COUNTER(c))
			compare(m, &seen, c, value, is_full);
		else if (value >= IMPLAUSIBLE_BASELINE)
			m->implausible |= COUNTER(c);
	}
	m->wait_was_full |= !!(m->saturated & COUNTER(XMIT_WAIT));
	m->zeroed[r->bank] = seen.any_fell && !seen.any_nonzero &&
			     !(m->cleared & bank);
	if (m->zeroed[r->bank])
		differing = 0;
	for_each_counter(c, differing)
		m->raw[c] = r->value[c];
	for_each_counter(c, seen.from_zero & ~r->counters)
		m->raw[c] = 0;

	m->interval_ms[r->bank] = comparable ? (uint32_t)seen.ms : 0;
	memory->flags[r->bank] =
		comparable ? doubts(&seen, m->saturated & m->cleared & bank) :
			     0;
	memory->errors_moved = differing & ERROR_COUNTERS;
	memory->time[r->bank] = r->time;
	memory->bits[r->bank] = r->bits;
	m->cleared = (m->cleared & ~bank) | r->cleared;
	return comparable;
}

uint64_t meter_raw(const struct meter *m, int counter)
{
	if (m->zeroed[counters[counter].bank] ||
	    (m->implausible & COUNTER(counter)))
		return 0;
	return scaled(m->raw[counter], counter);
}
