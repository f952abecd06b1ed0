// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From a host's lists of subnet managers to what a client reads, in simulated time. */
#include <stdio.h>

#include "collector/manager_watch.h"
#include "json_writer.h"
#include "unit.h"

#define MINUTE (60 * SECOND)
#define GONE N_MANAGER_STATES

static struct manager_watch watch;
static int64_t now;

static int start(void **state)
{
	watch = (struct manager_watch){ 0 };
	now = 1000 * MINUTE;
	return 0;
}

/* The report, after it has been written and read again. */
static const struct managers *report(void)
{
	static struct managers read;
	struct json_reader reader = { 0 };
	struct buf record = { 0 };

	read = (struct managers){ 0 };
	record_begin(&record, "status", NULL);
	managers_write(&record,
		       manager_watch_report(&watch, &(struct fabric){ 0 }));
	record_end(&record);
	json_reader_start(&reader, buf_text(&record));
	for_each_member(key, &reader)
		if (!managers_read_member(&reader, key, &read))
			skip_value(&reader);
	assert_true(json_reader_done(&reader));
	json_reader_free(&reader);
	buf_free(&record);
	return &read;
}

/* The host sees the managers 1 and 2 in these states. Returns the list as text. */
static const char *see(uint8_t first, uint8_t second)
{
	static char text[100];
	struct manager seen[2];
	const struct managers *m;
	size_t count = 0;
	char *end = text;

	if (first != GONE)
		seen[count++] = (struct manager){ 1, .state = first };
	if (second != GONE)
		seen[count++] = (struct manager){ 2, .state = second };
	manager_watch_take(&watch, seen, count, now);
	m = report();
	assert_true(m->known);
	*end = '\0';
	for (size_t i = 0; i < m->count; i++)
		end += sprintf(end, "%s%d %s", i ? ", " : "",
			       (int)m->list[i].guid,
			       manager_state_names[m->list[i].state]);
	return text;
}

static void only_one_that_has_served_is_lost_and_for_a_day(void **state)
{
	assert_false(report()->known);
	see(MANAGER_MASTER, MANAGER_DISCOVERING);
	assert_string_equal(see(MANAGER_MASTER, GONE), "1 master");
	see(MANAGER_MASTER, MANAGER_STANDBY);
	see(MANAGER_MASTER, MANAGER_SILENT);
	assert_string_equal(see(MANAGER_MASTER, GONE), "1 master, 2 lost");
	now += 23 * 60 * MINUTE;
	assert_string_equal(see(MANAGER_MASTER, GONE), "1 master, 2 lost");
	now += 61 * MINUTE;
	assert_string_equal(see(GONE, GONE), "1 lost");
	assert_string_equal(see(MANAGER_STANDBY, GONE), "1 standby");
}

static void
a_host_that_cannot_tell_loses_nobody_and_forgets_nothing(void **state)
{
	see(MANAGER_MASTER, MANAGER_STANDBY);
	watch.report.list[0].since = 5000;
	manager_watch_take(&watch, NULL, 0, now);
	assert_false(report()->known);
	assert_string_equal(see(MANAGER_MASTER, GONE), "1 master, 2 lost");
	assert_int_equal(report()->list[0].since, 5000);
}

static void a_takeover_is_a_new_master_in_place_of_the_old(void **state)
{
	see(MANAGER_STANDBY, MANAGER_MASTER);
	see(MANAGER_STANDBY, MANAGER_SILENT);
	see(MANAGER_STANDBY, MANAGER_MASTER);
	see(MANAGER_MASTER, MANAGER_MASTER);
	assert_int_equal(report()->takeover.time, 0);
	see(MANAGER_MASTER, MANAGER_STANDBY);
	assert_true(report()->takeover.time > 0);
	assert_int_equal(report()->takeover.from, 2);
	assert_int_equal(report()->takeover.to, 1);
}

static void the_master_is_listed_among_too_many(void **state)
{
	struct manager seen[3 * MANAGER_LIMIT];

	for (size_t i = 0; i < ARRAY_SIZE(seen); i++)
		seen[i] = (struct manager){ i + 1, .state = MANAGER_STANDBY };
	seen[70].state = MANAGER_MASTER;
	manager_watch_take(&watch, seen, ARRAY_SIZE(seen), now);
	assert_int_equal(report()->count, MANAGER_LIMIT);
	assert_int_equal(report()->list[0].guid, 71);
}

static void heavy_sweeps_count_for_ten_minutes(void **state)
{
	uint64_t so_far = 0;

	watch.report.counts_heavy_sweeps = true;
	for (int second = 0; second < 1800; second++, now += SECOND) {
		so_far += second == 5 || second == 305 ? 4 : 0;
		manager_watch_count_sweeps(&watch, so_far, now);
		if (second == 590 || second == 610 || second == 910)
			assert_int_equal(report()->heavy_sweeps,
					 second == 590 ? 8 :
					 second == 610 ? 4 :
							 0);
	}
}

static void duplicates_are_read_as_they_were_written(void **state)
{
	const struct duplicate seen[] = {
		{ DUPLICATE_GUID, UINT64_MAX, 7, 3, "a \"leaf\"" },
		{ DUPLICATE_LID, 17, 8, 1, "cn\n1" },
	};
	const struct duplicate *read;

	manager_watch_take_duplicates(&watch, seen, 2);
	assert_int_equal(report()->n_duplicates, 2);
	read = report()->duplicates;
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(read[i].kind, seen[i].kind);
		assert_int_equal(read[i].value, seen[i].value);
		assert_int_equal(read[i].node, seen[i].node);
		assert_int_equal(read[i].num, seen[i].num);
		assert_string_equal(read[i].name, i ? "cn 1" : seen[i].name);
	}
}

#define TEST(name) cmocka_unit_test_setup(name, start)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_one_that_has_served_is_lost_and_for_a_day),
		TEST(a_host_that_cannot_tell_loses_nobody_and_forgets_nothing),
		TEST(a_takeover_is_a_new_master_in_place_of_the_old),
		TEST(the_master_is_listed_among_too_many),
		TEST(heavy_sweeps_count_for_ten_minutes),
		TEST(duplicates_are_read_as_they_were_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
