// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The collector through its seam, with a host that is no subnet manager. */
#include "host.h"

/* The first `ports` ports of "left" show `value` symbol errors. Returns the log. */
static const char *sweep(int ports, uint64_t value, uint8_t bits, bool cleared)
{
	buf_clear(&lines);
	collector_begin_sweep(collector, now_ns());
	for (int i = 0; i < 2 * RADIX; i++) {
		struct reading r = blank_reading((size_t)i);

		r.bits = bits;
		r.value[SYMBOL_ERRORS] = i < ports ? value : 0;
		r.cleared = cleared ? r.counters : 0;
		assert_false(collector_has_read(collector, &r));
		collector_take_reading(collector, &r);
		assert_true(collector_has_read(collector, &r));
	}
	collector_end_sweep(collector);
	return buf_text(&lines);
}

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

static struct port first_port(void)
{
	return *node_port(fetch_node(1), 1);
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
	assert_int_equal(first_port().rate_check.reason, TRAINING);
	assert_true(first_port().ran_faster);
}

static void held_back_lines_count_as_recent_for_one_more_sweep(void **state)
{
	sweep(4, 0, 0, false);
	sweep(4, 9, 0, false);
	assert_int_equal(status_count("dropped_lately", "log_lines_held_back"),
			 1);
	sweep(4, 9, 0, false);
	assert_int_equal(status_count("dropped_lately", "log_lines_held_back"),
			 0);
	assert_int_equal(status_count("dropped", "log_lines_held_back"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_host_says_whether_it_cleared),
		TEST(the_host_says_how_wide_its_counters_are),
		TEST(a_topology_brings_link_lines),
		TEST(a_link_has_two_sweeps_to_become_active),
		TEST(a_link_that_trains_badly_is_known_to_have_run_faster),
		TEST(held_back_lines_count_as_recent_for_one_more_sweep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
