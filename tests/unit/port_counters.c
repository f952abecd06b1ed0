// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "poller/port_counters.h"

#include "unit.h"

#define FULL 65535
#define NONSENSE (UINT64_MAX - 39)
#define NO_REPLY UINT64_MAX

struct step {
	uint32_t narrow;
	uint64_t wide, value;
	bool is_full;
};

static void check(const struct step *steps, size_t n)
{
	const struct agent_abilities abilities = { .has_wide_errors = true };
	struct wide_errors memory = { 0 };

	for (const struct step *s = steps; s < steps + n; s++) {
		uint8_t narrow[IB_PC_DATA_SZ] = { 0 },
			wide[IB_PC_DATA_SZ] = { 0 };
		struct reading r;

		mad_set_field(narrow, 0, IB_PC_ERR_SYM_F, s->narrow);
		mad_set_field64(wide, 0, IB_PC_EXT_ERR_SYM_F, s->wide);
		r = errors_decode(&abilities, narrow,
				  s->wide == NO_REPLY ? NULL : wide, &memory);
		assert_int_equal(r.value[SYMBOL_ERRORS], s->value);
		assert_int_equal(r.full,
				 s->is_full ? COUNTER(SYMBOL_ERRORS) : 0);
	}
}

#define CHECK(...)                                           \
	do {                                                 \
		const struct step steps[] = { __VA_ARGS__ }; \
		check(steps, ARRAY_SIZE(steps));             \
	} while (0)

static void a_sound_wide_counter_goes_on_from_the_narrow_one(void **state)
{
	CHECK({ 5, 5, 5 }, { FULL, 70000, 70000 }, { FULL, 70000, 70000 },
	      { FULL, 80000, 80000 });
	CHECK({ FULL, 90000, 90000 }, { FULL, 90001, 90001 });
}

static void one_that_is_stuck_is_ignored(void **state)
{
	CHECK({ 0, 0, 0 }, { 44000, 0, 44000 }, { FULL, 0, FULL, true },
	      { 3, 0, 3 });
	CHECK({ 7, NONSENSE, 7 }, { FULL, NONSENSE, FULL, true });
	CHECK({ FULL, NONSENSE, FULL, true }, { FULL, NONSENSE, FULL, true });
	CHECK({ 7, 900000, 7 }, { FULL, 900000, FULL, true },
	      { FULL, 900000, FULL, true });
}

static void nothing_counts_twice(void **state)
{
	/* Only the narrow one was cleared. */
	CHECK({ FULL, 100000, 100000 }, { 60000, 160000, 60000 },
	      { FULL, 166000, 66000 });
	/* Only the wide one was cleared, or read wrongly once. */
	CHECK({ FULL, 100000, 100000 }, { FULL, 0, 100000, true },
	      { FULL, 100002, 100002 });
	CHECK({ FULL, 100000, 100000 }, { FULL, NONSENSE, 100000, true },
	      { FULL, 100002, 100002 });
	CHECK({ FULL, NO_REPLY, FULL, true }, { FULL, 100000, FULL, true },
	      { FULL, 100002, FULL + 2 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_sound_wide_counter_goes_on_from_the_narrow_one),
		cmocka_unit_test(one_that_is_stuck_is_ignored),
		cmocka_unit_test(nothing_counts_twice),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
