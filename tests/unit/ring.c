// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "ring.h"

#include "unit.h"

static void message(struct buf *b, uint64_t number)
{
	buf_clear(b);
	buf_printf(b, "%*llu", (int)(number * 7 % 90),
		   (unsigned long long)number);
}

static void a_reader_gets_each_message_whole_or_counted(void **state)
{
	struct buf wanted = { 0 }, got = { 0 };
	struct ring_cursor cursor = { 0 };
	uint64_t pushed = 0, next = 0, lost = 0;
	struct ring_entry entry;
	struct ring ring;

	seed_random();
	assert_true(ring_init(&ring, 1000));
	for (int round = 0; round < 20000; round++) {
		uint64_t missed;

		for (uint64_t n = below(30); n; n--, pushed++) {
			message(&wanted, pushed);
			ring_push(&ring, (unsigned int)(pushed % RING_TYPES),
				  pushed, &wanted);
		}
		missed = ring_catch_up(&ring, &cursor, ~0U);
		lost += missed;
		next += missed;
		while (below(15) && ring_peek(&ring, &cursor, &entry)) {
			assert_int_equal(entry.stamp, next);
			buf_clear(&got);
			ring_pass(&ring, &cursor, &entry, &got);
			message(&wanted, next++);
			assert_string_equal(buf_text(&got), buf_text(&wanted));
		}
	}
	assert_in_range(lost, 1, pushed - 1);
	ring_free(&ring);
	buf_free(&wanted);
	buf_free(&got);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_gets_each_message_whole_or_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
