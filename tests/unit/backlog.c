// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What clients get of a sweep in which every port has errors. */
#include "event.h"
#include "host.h"

#define SWITCHES \
	800 /* their events are well above the 4 MiB that always stay */
#define PORTS ((size_t)SWITCHES * RADIX)
#define STATUS "{\"op\":\"status\"}"
#define REPLAY "{\"op\":\"subscribe\",\"since\":0}"

/* The socket is served meanwhile, as by a real host. */
static void sweep(uint64_t value)
{
	collector_begin_sweep(collector, now_ns());
	for (size_t i = 0; i < PORTS; i++) {
		struct reading r = blank_reading(i);

		r.value[RCV_RELAY_ERRORS] = r.value[XMIT_WAIT] = value;
		collector_take_reading(collector, &r);
		if (i % 256 == 0)
			collector_serve(collector, -1, 0);
	}
	collector_end_sweep(collector);
	collector_serve(collector, -1, 0);
}

struct tally {
	uint64_t of[EVENT_OTHER + 1], lost;
};

/* Asks until the events that were waiting are all there. */
static struct tally read_all(int fd, const char *request)
{
	struct json_reader reader = { 0 };
	struct tally tally = { 0 };
	struct event event;

	for (bool more = true; more; request = STATUS) {
		more = false;
		for_each_line(line, ask_on(fd, request)) {
			assert_true(event_read(&reader, line, &event));
			tally.of[event.type]++;
			tally.lost += event.type == EVENT_GAP ? event.lost : 0;
			more |= event.type != EVENT_OTHER;
		}
	}
	json_reader_free(&reader);
	close(fd);
	return tally;
}

static void take_baselines(void)
{
	offer(pairs(SWITCHES));
	sweep(0);
}

static void a_client_that_pauses_for_two_sweeps_gets_all(void **state)
{
	int fd = open_client();
	struct tally tally;

	take_baselines();
	ask_on(fd, "{\"op\":\"subscribe\",\"types\":[\"errors\",\"traffic\"]}");
	sweep(1);
	sweep(2);
	tally = read_all(fd, STATUS);
	assert_int_equal(tally.of[EVENT_GAP], 0);
	assert_int_equal(tally.of[EVENT_ERRORS], 2 * PORTS);
	assert_int_equal(tally.of[EVENT_TRAFFIC], 2 * PORTS);
}

static void a_noisy_sweep_is_replayed_whole_after_quiet_ones(void **state)
{
	struct tally tally;

	take_baselines();
	for (int i = 0; i < 4; i++)
		sweep(1);
	tally = read_all(open_client(), REPLAY);
	assert_int_equal(tally.of[EVENT_GAP], 0);
	assert_int_equal(tally.of[EVENT_ERRORS], PORTS);
}

static void a_noisy_sweep_that_nobody_needs_gives_way_to_the_next(void **state)
{
	struct tally tally;

	take_baselines();
	sweep(1);
	sweep(2);
	tally = read_all(open_client(), REPLAY);
	assert_in_range(tally.lost, 1, PORTS);
	assert_int_equal(tally.of[EVENT_ERRORS], 2 * PORTS + 1 - tally.lost);
}

static void a_client_that_never_reads_costs_no_more_than_the_limit(void **state)
{
	const uint64_t sweeps = 7;
	int fd = open_client();
	struct tally tally;

	take_baselines();
	for (uint64_t value = 1; value <= sweeps; value++)
		sweep(value);
	tally = read_all(fd, STATUS);
	assert_int_equal(tally.of[EVENT_GAP], 1);
	assert_int_equal(tally.of[EVENT_ERRORS] + tally.of[EVENT_SWEEP] +
				 tally.lost,
			 1 + sweeps * (PORTS + 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_client_that_pauses_for_two_sweeps_gets_all),
		TEST(a_noisy_sweep_is_replayed_whole_after_quiet_ones),
		TEST(a_noisy_sweep_that_nobody_needs_gives_way_to_the_next),
		TEST(a_client_that_never_reads_costs_no_more_than_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
