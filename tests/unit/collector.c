// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The collector through its seam, with a host that is no subnet manager. */
#include <pthread.h>
#include <stdatomic.h>

#include "collector/collector.h"
#include "pair.h"
#include "tools/client/health.h"
#include "tools/client/snapshot.h"

static struct scratch scratch;
static struct collector *collector;
static struct buf lines;

static struct host_state host_state(void *context)
{
	return (struct host_state){ .sweeping_on = true,
				    .sweep_time = 30,
				    .log_ready = true,
				    .facts = { { "perfmgr", .yes = true } } };
}

static void host_log(void *context, const char *line)
{
	buf_printf(&lines, "%s\n", line);
}

static void offer(struct topology *topology)
{
	assert_true(collector_take_topology(collector, topology));
	free(topology);
}

static int start(void **state)
{
	const struct collector_host host = { "the host", "host", NULL,
					     host_state, host_log };

	scratch_make(&scratch, "[log]\nto = host\nmax_lines_per_sweep = 3\n");
	collector = must(collector_create(&host, scratch.settings));
	offer(pairs(2));
	return 0;
}

static int stop(void **state)
{
	collector_destroy(collector);
	scratch_remove(&scratch);
	buf_free(&lines);
	return 0;
}

/* The first `ports` ports of "left" show `value` symbol errors. Returns the log. */
static const char *sweep(int ports, uint64_t value, uint8_t bits, bool cleared)
{
	buf_clear(&lines);
	collector_begin_sweep(collector, now_ns());
	for (int i = 0; i < 2 * RADIX; i++) {
		struct reading r = { i < RADIX ? 1 : 2, now_ns(),
				     BANK_COUNTERS(ERROR_BANK),
				     .num = (uint8_t)(i % RADIX + 1),
				     .bits = bits };

		r.value[SYMBOL_ERRORS] = i < ports ? value : 0;
		r.cleared = cleared ? r.counters : 0;
		assert_false(collector_has_read(collector, &r));
		collector_take_reading(collector, &r);
		assert_true(collector_has_read(collector, &r));
	}
	collector_end_sweep(collector);
	return buf_text(&lines);
}

#define assert_has(text, part) assert_non_null(strstr(text, part))

static void the_host_says_whether_it_cleared(void **state)
{
	sweep(1, 0, 0, false);
	assert_has(sweep(1, 60000, 0, false), "SymbolErrorCounter : 60000 :");
	assert_has(sweep(1, 60007, 0, true), "SymbolErrorCounter : 7 :");
	assert_has(sweep(1, 5, 0, false), "SymbolErrorCounter : 5 :");
	assert_has(buf_text(&lines), "\"right\" (NodeGUID: 0x2) : port 1\n");
}

static void the_host_says_how_wide_its_counters_are(void **state)
{
	sweep(1, 0, 0, false);
	assert_has(sweep(1, 65535, 0, false), "[saturated]");
	sweep(1, 0, 64, false);
	assert_null(strstr(sweep(1, 65535, 64, false), "[saturated]"));
	assert_has(sweep(1, 5000065535, 64, false), " : 5000000000 :");
}

static void a_topology_brings_link_lines(void **state)
{
	struct topology *t = pairs(2);

	for (size_t i = 0; i < 2; i++) {
		struct topology_port *ports = (void *)t->nodes[i].ports;

		ports[0] = (struct topology_port){ .info.port_state = PORT_DOWN,
						   .num = 1 };
		ports[1].info.width = WIDTH_1X;
	}
	offer(t);
	assert_has(buf_text(&lines), "LINK DOWN");
	assert_has(buf_text(&lines), "1X HDR");
}

static void *serve(void *done)
{
	while (!*(atomic_bool *)done)
		collector_serve(collector, -1, 5);
	return NULL;
}

static void look(struct snapshot *snapshot)
{
	atomic_bool done = false;
	struct client client;
	pthread_t thread;

	collector_serve(collector, -1, 0);
	pthread_create(&thread, NULL, serve, &done);
	assert_true(client_connect(&client, scratch.socket));
	assert_true(snapshot_load(snapshot, &client,
				  &(struct query){ .counters = "none" }));
	client_close(&client);
	done = true;
	pthread_join(thread, NULL);
}

static struct port first_port(void)
{
	struct snapshot snapshot;
	struct port port;

	look(&snapshot);
	port = *node_port(fabric_find(&snapshot.fabric, 1), 1);
	snapshot_free(&snapshot);
	return port;
}

static void offer_first_ports(uint16_t port_state, uint16_t width)
{
	struct topology *t = pairs(2);

	for (size_t i = 0; i < 2; i++) {
		struct port_info *info = (void *)&t->nodes[i].ports[0].info;

		info->port_state = port_state;
		info->width = width;
		info->widths_enabled = BIT(WIDTH_4X);
	}
	offer(t);
}

static void a_link_has_two_sweeps_to_become_active(void **state)
{
	for (int left = 2; left >= 0; left--) {
		offer_first_ports(left ? PORT_INIT : PORT_ARMED, WIDTH_4X);
		assert_int_equal(first_port().settling, left);
		sweep(0, 0, 0, false);
	}
}

static void a_link_that_trains_badly_is_known_to_have_run_faster(void **state)
{
	assert_false(first_port().ran_faster);
	offer_first_ports(PORT_ACTIVE, WIDTH_1X);
	assert_int_equal(first_port().verdict.reason, TRAINING);
	assert_true(first_port().ran_faster);
}

static bool status_warns_of(const char *cause)
{
	struct snapshot snapshot;
	bool found = false;
	json_t *spots;

	look(&snapshot);
	spots = blind_spots(snapshot.status);
	for (size_t i = 0; i < json_array_size(spots); i++)
		found |= !strcmp(get_text(json_array_get(spots, i), "cause"),
				 cause);
	json_decref(spots);
	snapshot_free(&snapshot);
	return found;
}

static void a_warning_of_held_back_lines_passes(void **state)
{
	sweep(4, 0, 0, false);
	assert_false(status_warns_of("log_lines_held_back"));
	sweep(4, 9, 0, false);
	assert_true(status_warns_of("log_lines_held_back"));
	sweep(4, 9, 0, false);
	assert_false(status_warns_of("log_lines_held_back"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_host_says_whether_it_cleared),
		TEST(the_host_says_how_wide_its_counters_are),
		TEST(a_topology_brings_link_lines),
		TEST(a_link_has_two_sweeps_to_become_active),
		TEST(a_link_that_trains_badly_is_known_to_have_run_faster),
		TEST(a_warning_of_held_back_lines_passes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
