// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The delta rule against a model of a port, of a host and of other tools. */
#include "meter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "unit.h"

#define BANK_SIZE (XMIT_WAIT + 1)

struct model {
	struct meter_memory memory;
	uint64_t hardware[BANK_SIZE];
	uint64_t since_reading[BANK_SIZE]; /* errors that really happened */
	uint64_t at_reading[BANK_SIZE]; /* as the host left the counters */
	bool reset; /* by another tool, since the reading */
};

static uint64_t limit_of(int c)
{
	static const uint64_t by_bits[] = {
		[4] = 10, [8] = 192, [16] = 49152, [32] = 3221225472
	};

	return by_bits[counters[c].bits];
}

static void take_errors(struct model *m)
{
	int c = (int)below(BANK_SIZE);
	uint64_t max = (1ULL << counters[c].bits) - 1;
	uint64_t n = below(below(8) ? 4 : max + max / 4);

	m->since_reading[c] += n;
	m->hardware[c] = m->hardware[c] + n > max ? max : m->hardware[c] + n;
}

static bool read_port(struct model *m, struct meter *meter)
{
	struct reading reading = { .counters = BANK_COUNTERS(ERROR_BANK) };
	bool clear = false;

	memcpy(reading.value, m->hardware, sizeof(m->hardware));
	for (int c = 0; c < BANK_SIZE; c++)
		clear |= m->hardware[c] >= limit_of(c);
	if (clear)
		memset(m->hardware, 0, sizeof(m->hardware));
	reading.cleared = clear ? reading.counters : 0;
	return meter_update(meter, &m->memory, &reading);
}

static void check_reading(struct model *m, struct meter *meter)
{
	bool fell = false;

	for (int c = 0; c < BANK_SIZE; c++)
		fell |= m->hardware[c] < m->at_reading[c];
	assert_true(read_port(m, meter));
	assert_int_equal(!!(m->memory.flags[ERROR_BANK] & BIT(FLAG_CLEARED)),
			 fell);
	for (int c = 0; c < BANK_SIZE; c++) {
		if (m->reset || (meter->saturated & BIT(c)))
			assert_in_range(meter->last[c], 0, m->since_reading[c]);
		else
			assert_int_equal(meter->last[c], m->since_reading[c]);
	}
}

static void never_too_much_and_exact_unless_hidden(void **state)
{
	struct meter meter = { 0 };
	struct model m = { .hardware = { 77, 3 } };

	seed_random();
	assert_false(read_port(&m, &meter));
	for (int sweep = 0; sweep < 200000; sweep++) {
		memcpy(m.at_reading, m.hardware, sizeof(m.hardware));
		memset(m.since_reading, 0, sizeof(m.since_reading));
		m.reset = false;
		for (uint64_t n = below(6); n; n--) {
			take_errors(&m);
			if (below(20))
				continue;
			m.reset = true;
			if (below(2))
				m.hardware[below(BANK_SIZE)] = 0;
			else
				memset(m.hardware, 0, sizeof(m.hardware));
		}
		check_reading(&m, &meter);
	}
}

static void amounts_stay_below_two_to_the_63(void **state)
{
	struct reading r = { .counters = BANK_COUNTERS(DATA_BANK),
			     .bank = DATA_BANK };
	struct meter_memory memory = { 0 };
	struct meter meter = { 0 };

	meter_update(&meter, &memory, &r);
	for (int i = 1; i <= 2; i++) {
		r.time += 1000LL * 24 * 3600 * SECOND;
		r.value[XMIT_BYTES] = (uint64_t)i << 62;
		meter_update(&meter, &memory, &r);
		assert_int_equal(meter.total[XMIT_BYTES], INT64_MAX);
	}
}

static void a_change_of_counter_width_starts_a_new_baseline(void **state)
{
	struct reading r = { .counters = BANK_COUNTERS(DATA_BANK),
			     .bank = DATA_BANK,
			     .bits = 32 };
	struct meter_memory memory = { 0 };
	struct meter meter = { 0 };

	meter_update(&meter, &memory, &r);
	r.bits = 64;
	r.value[XMIT_BYTES] = 1ULL << 40;
	assert_false(meter_update(&meter, &memory, &r));
	assert_int_equal(meter.total[XMIT_BYTES], 0);
}

static void full_again_after_a_clear_is_saturated(void **state)
{
	struct reading r = { .counters = BANK_COUNTERS(0),
			     .cleared = BANK_COUNTERS(0),
			     .value = { 65535 } };
	struct meter_memory memory = { 0 };
	struct meter meter = { 0 };

	meter_update(&meter, &memory, &r);
	r.value[1] = 7;
	meter_update(&meter, &memory, &r);
	assert_int_equal(meter.saturated, COUNTER(0));
	assert_int_equal(memory.flags[0], 0);
	/* That the other one reads the same suggests that the clear failed. */
	meter_update(&meter, &memory, &r);
	assert_int_equal(memory.flags[0], BIT(FLAG_UNCERTAIN));
}

/* Reads one wide counter every 30 s, and returns the amounts after the first. */
static const char *amounts(int counter, const uint64_t *values, size_t n)
{
	static char text[200];
	struct reading r = { .counters = COUNTER(counter), .bits = 64 };
	struct meter_memory memory = { 0 };
	struct meter meter = { 0 };
	char *end = text;

	for (size_t i = 0; i < n; i++) {
		r.time += 30 * SECOND;
		r.value[counter] = values[i];
		if (meter_update(&meter, &memory, &r))
			end += sprintf(end, " %" PRIu64 "%s",
				       meter.last[counter],
				       meter.implausible ? "?" : "");
	}
	return text + 1;
}

#define assert_amounts(counter, expected, ...)                   \
	do {                                                     \
		const uint64_t values[] = { __VA_ARGS__ };       \
		assert_string_equal(amounts(counter, values,     \
					    ARRAY_SIZE(values)), \
				    expected);                   \
	} while (0)

static void an_impossible_rise_is_no_amount(void **state)
{
	const uint64_t wild = UINT64_MAX - 39;

	assert_amounts(SYMBOL_ERRORS, "0? 7? 0 2", 0, wild, wild + 7, 5, 7);
	assert_amounts(SYMBOL_ERRORS, "0? 0 1", 1000, wild, 1003, 1004);
	assert_amounts(SYMBOL_ERRORS, "3? 0?", wild, wild + 3, wild - 9);
	assert_amounts(SYMBOL_ERRORS, "6000000000000 0?", 0, 6000000000000,
		       1ULL << 50);
	assert_amounts(LINK_DOWNED, "300 0?", 0, 300, UINT32_MAX - 39);
}

static void the_host_can_say_that_a_counter_is_full(void **state)
{
	struct reading r = { .counters = COUNTER(0), .bits = 64 };
	struct meter_memory memory = { 0 };
	struct meter meter = { 0 };

	meter_update(&meter, &memory, &r);
	r.value[0] = 65535;
	r.full = COUNTER(0);
	meter_update(&meter, &memory, &r);
	assert_int_equal(meter.last[0], 65535);
	assert_int_equal(meter.full & meter.saturated, COUNTER(0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(never_too_much_and_exact_unless_hidden),
		cmocka_unit_test(amounts_stay_below_two_to_the_63),
		cmocka_unit_test(an_impossible_rise_is_no_amount),
		cmocka_unit_test(the_host_can_say_that_a_counter_is_full),
		cmocka_unit_test(full_again_after_a_clear_is_saturated),
		cmocka_unit_test(
			a_change_of_counter_width_starts_a_new_baseline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
