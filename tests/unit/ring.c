// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "ring.h"

#include <sys/resource.h>

#include "unit.h"

static void message(struct buf *b, uint64_t number)
{
	buf_clear(b);
	buf_printf(b, "%*llu", (int)(number * 7 % 90),
		   (unsigned long long)number);
}

/* Returns how many messages the reader lost. */
static uint64_t push_and_read(struct ring *ring, int rounds, uint64_t burst)
{
	struct buf wanted = { 0 }, got = { 0 };
	struct ring_cursor cursor = { 0 };
	uint64_t pushed = 0, next = 0, lost = 0;
	struct ring_entry entry;

	for (int round = 0; round < rounds; round++) {
		uint64_t missed;

		for (uint64_t n = below(burst); n; n--, pushed++) {
			message(&wanted, pushed);
			ring_push(ring, (unsigned int)(pushed % RING_TYPES),
				  pushed, &wanted);
		}
		missed = ring_catch_up(ring, &cursor, ~0U);
		lost += missed;
		next += missed;
		while (below(burst / 2) && ring_peek(ring, &cursor, &entry)) {
			assert_int_equal(entry.stamp, next);
			buf_clear(&got);
			ring_pass(ring, &cursor, &entry, &got);
			message(&wanted, next++);
			assert_string_equal(buf_text(&got), buf_text(&wanted));
		}
	}
	assert_true(lost < pushed);
	buf_free(&wanted);
	buf_free(&got);
	return lost;
}

static void a_reader_gets_each_message_whole_or_counted(void **state)
{
	static const size_t limits[] = { 1000, 3 * RING_BLOCK + 5 };
	struct ring ring;

	seed_random();
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		assert_true(ring_init(&ring, limits[i]));
		assert_true(
			push_and_read(&ring, i ? 20 : 20000, limits[i] / 30));
		ring_discard(&ring, UINT64_MAX);
		assert_int_equal(ring.end_block - ring.first_block, 1);
		ring_free(&ring);
	}
}

static void without_more_memory_old_messages_make_room(void **state)
{
	struct rlimit before, none = { 0 };
	struct buf text = { 0 };
	struct ring_entry entry;
	struct ring ring;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip(); /* a sanitizer cannot run without new memory */
#endif
	assert_true(ring_init(&ring, 100 * RING_BLOCK));
	assert_true(buf_reserve(&text, 100));
	getrlimit(RLIMIT_AS, &before);
	none.rlim_max = before.rlim_max;
	setrlimit(RLIMIT_AS, &none);
	for (uint64_t number = 0; number < 50000; number++) {
		message(&text, number);
		ring_push(&ring, 0, number, &text);
	}
	setrlimit(RLIMIT_AS, &before);
	assert_in_range(ring.end.offset - ring.oldest.offset, RING_BLOCK - 200,
			2 * RING_BLOCK);
	assert_true(ring_peek(&ring, &ring.oldest, &entry));
	assert_int_equal(entry.stamp, ring_count(&ring.oldest, ~0U));
	ring_free(&ring);
	buf_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_more_memory_old_messages_make_room),
		cmocka_unit_test(a_reader_gets_each_message_whole_or_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
