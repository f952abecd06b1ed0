// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What `node` records say, and whether `changes` follows them. */
#include "event.h"
#include "host.h"

#define DAY (24 * 3600)

static void read_counter(size_t port, int counter, uint64_t value)
{
	struct reading r = blank_reading(port);

	r.bits = 64;
	r.value[counter] = value;
	collector_take_reading(collector, &r);
}

static int64_t booted(void)
{
	return fetch_node(1)->report->booted;
}

static void a_boot_time_holds_still_until_the_next_boot(void **state)
{
	int64_t first;

	assert_null(fetch_node(1)->report);
	collector_take_device(collector, 1, "31.2012.1068", "MT\x1b[0m", DAY);
	assert_string_equal(fetch_node(1)->report->firmware, "31.2012.1068");
	assert_string_equal(fetch_node(1)->report->psid, "MT [0m");
	first = booted();
	assert_in_range(unix_ms() - first, DAY * 1000, (DAY + 60) * 1000);
	collector_take_device(collector, 1, NULL, NULL, DAY + 3);
	assert_int_equal(booted(), first);
	collector_take_device(collector, 1, NULL, NULL, 40);
	assert_in_range(unix_ms() - booted(), 40 * 1000, 100 * 1000);
	collector_take_device(collector, 1, "1.2.3", NULL, 0);
	assert_int_equal(booted(), 0);
}

static void a_boot_time_is_withdrawn_when_all_links_have_dropped(void **state)
{
	struct topology *t = pairs(2);
	int64_t first;

	collector_take_device(collector, 1, "1.2.3", NULL, DAY);
	first = booted();
	for (uint8_t num = 2; num <= RADIX; num++)
		unplug(t, 0, num);
	offer(t);
	offer(pairs(2));
	assert_int_equal(booted(), first);
	/* The last link drops between two topologies, and only its peer tells. */
	read_counter(RADIX, LINK_DOWNED, 0);
	read_counter(RADIX, LINK_DOWNED, 1);
	assert_int_equal(booted(), 0);
	collector_take_device(collector, 1, "1.2.3", NULL, DAY + 2);
	assert_int_equal(booted(), first);
	offer(pairs(0));
	assert_int_equal(booted(), 0);
	assert_string_equal(fetch_node(1)->report->firmware, "1.2.3");
}

static const struct phy *read_phy(uint64_t bits, uint64_t errors,
				  const char *serial)
{
	struct phy_reading r = { 1,
				 1,
				 .fec = RS_544,
				 .counted = BIT(EFFECTIVE_BER),
				 .bits = bits,
				 .module = blank_module() };

	r.errors[EFFECTIVE_BER] = errors;
	stpcpy(r.module.label.serial, serial);
	return collector_take_phy(collector, &r);
}

static void many_errors_give_a_rate_without_waiting_for_bits(void **state)
{
	const uint64_t bits = 100000000;
	const struct phy *phy;

	assert_true(read_phy(0, 0, "A")->limit[EFFECTIVE_BER] < 1e-10);
	assert_true(isnan(read_phy(bits, 9, "A")->ber[EFFECTIVE_BER]));
	phy = read_phy(2 * bits, 10, "A");
	assert_float_equal(phy->ber[EFFECTIVE_BER] * 1e8F, 5, 0.001);
	assert_true(phy->interval_ms > 0);
	assert_has(ask("{\"op\":\"subscribe\",\"since\":0}"),
		   "\"effective_ber\":5e-08");
}

static void assert_afresh(const struct phy *phy)
{
	assert_true(isnan(phy->ber[EFFECTIVE_BER]));
	assert_int_equal(phy->interval_ms, 0);
}

static void rates_start_afresh_after_a_drop_or_a_new_serial(void **state)
{
	const uint64_t bits = 1ULL << 56;

	read_counter(RADIX, LINK_DOWNED, 0);
	read_phy(0, 0, "A");
	assert_true(read_phy(bits, 5000, "A")->ber[EFFECTIVE_BER] > 0);
	assert_afresh(read_phy(2 * bits, 9000, "B"));
	assert_true(read_phy(3 * bits, 9000, "B")->ber[EFFECTIVE_BER] == 0);
	read_counter(RADIX, LINK_DOWNED, 1);
	assert_afresh(read_phy(4 * bits, 9900, "B"));
}

static void an_impossible_value_is_in_no_line_event_or_total(void **state)
{
	const uint64_t wild = UINT64_MAX - 39;

	read_counter(0, SYMBOL_ERRORS, wild);
	read_counter(1, SYMBOL_ERRORS, 0);
	read_counter(1, SYMBOL_ERRORS, wild);
	assert_string_equal(buf_text(&lines), "");
	assert_int_equal(status_count("seq", NULL), 0);
	for (uint8_t num = 1; num <= 2; num++) {
		const struct meter *m = node_port(fetch_node(1), num)->meter;

		assert_null(m->baseline);
		assert_int_equal(
			m->total[SYMBOL_ERRORS] + m->raw[SYMBOL_ERRORS], 0);
		assert_int_equal(m->implausible, COUNTER(SYMBOL_ERRORS));
	}
}

/* A fabric of four switches, of which only two ports each ever change. */
struct world {
	size_t nodes;
	bool down[2][2], inactive, narrow, renamed, moved;
	uint64_t value[4][2][N_COUNTERS];
	int unread; /* a node that does not answer, or -1 */
};

static void offer_world(const struct world *w)
{
	struct topology *t = pairs(4);
	struct topology_port *ports[4];

	for (size_t i = 0; i < 4; i++) {
		ports[i] = (void *)t->nodes[i].ports;
		t->nodes[i].n_ports = 2;
		ports[i][0].info.width = w->narrow ? WIDTH_1X : WIDTH_4X;
		if (w->moved)
			ports[i][1].peer_guid = (i ^ 2) + 1;
	}
	if (w->inactive)
		ports[0][0].info.port_state = PORT_INIT;
	if (w->renamed)
		t->nodes[1].name = "other";
	for (size_t i = 0; i < 4; i++)
		if (w->down[i / 2][i % 2])
			unplug(t, i & 2, (uint8_t)(i % 2 + 1));
	t->n_nodes = w->nodes;
	offer(t);
}

/* Traffic always flows, and PortXmitWait now and then makes the host clear. */
static void sweep_world(struct world *w)
{
	collector_begin_sweep(collector, now_ns());
	for (size_t i = 0; i < 2 * w->nodes; i++) {
		struct reading r = blank_reading(i / 2 * RADIX + i % 2);
		uint64_t *value = w->value[i / 2][i % 2];

		if ((int)i / 2 == w->unread)
			continue;
		value[XMIT_WAIT] += below(3);
		value[XMIT_BYTES] += below(1000);
		memcpy(r.value, value, sizeof(r.value));
		r.cleared = below(20) ? 0 : r.counters;
		collector_take_reading(collector, &r);
		for_each_counter(c, r.cleared)
			value[c] = 0;
		r.bank = DATA_BANK;
		r.counters = BANK_COUNTERS(DATA_BANK);
		r.cleared = 0;
		collector_take_reading(collector, &r);
	}
	collector_end_sweep(collector);
}

static void change_world(struct world *w)
{
	uint64_t *value = w->value[below(4)][below(2)];
	bool *switches[] = { &w->down[below(2)][below(2)], &w->inactive,
			     &w->narrow, &w->renamed, &w->moved };
	uint64_t choice = below(24);

	if (choice < ARRAY_SIZE(switches))
		*switches[choice] ^= true;
	else if (choice == 5)
		w->nodes = 2 + below(3);
	else if (choice == 6)
		w->unread = (int)below(8) - 1;
	else if (choice == 7)
		value[below(VL15_DROPPED + 1)] += value[0] < 9;
	else if (choice == 8)
		value[RCV_ERRORS] = 65535;
	else if (choice == 9)
		memset(value, 0, (XMIT_WAIT + 1) * sizeof(*value));
}

static void remove_traffic(json_t *port)
{
	static const char *const objects[] = { "total", "raw" };
	json_t *cleared = json_object_get(port, "cleared");

	json_object_del(port, "interval");
	json_object_del(port, "delta");
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		json_t *amounts = json_object_get(port, objects[i]);

		json_object_del(amounts, "PortXmitWait");
		if (!json_object_size(amounts))
			json_object_del(port, objects[i]);
	}
	if (json_array_size(cleared) == 1 &&
	    !strcmp(json_string_value(json_array_get(cleared, 0)),
		    "PortXmitWait"))
		json_object_del(port, "cleared");
}

/* The `nodes` reply, less what `changes` need not follow. */
static json_t *fetch_table(void)
{
	json_t *nodes = json_array(), *port;
	size_t i;

	for_each_line(
		line,
		ask("{\"op\":\"nodes\",\"counters\":\"errors\",\"raw\":true}")) {
		json_t *node = must(json_loads(line, 0, NULL));

		json_object_del(node, "seq");
		json_array_foreach(json_object_get(node, "ports"), i, port)
			remove_traffic(port);
		json_array_append_new(nodes, node);
	}
	return nodes;
}

static void changes_rises_when_more_than_traffic_changes(void **state)
{
	struct world w = { 4, .unread = -1 };
	json_int_t count = status_count("changes", NULL);
	json_t *before = fetch_table();
	int quiet = 0, needless = 0;

	seed_random();
	for (int step = 0; step < 600; step++) {
		json_int_t new_count;
		json_t *after;

		change_world(&w);
		if (step % 2)
			sweep_world(&w);
		else
			offer_world(&w);
		after = fetch_table();
		new_count = status_count("changes", NULL);
		assert_true(new_count > count || json_equal(before, after));
		quiet += json_equal(before, after);
		needless += json_equal(before, after) && new_count > count;
		json_decref(before);
		before = after;
		count = new_count;
	}
	assert_in_range(quiet, 50, 550);
	assert_in_range(needless, 0, quiet / 10);
	json_decref(before);
}

/* Each port's rises and totals, in the reply to a request. */
static json_t *counters_in(const char *request)
{
	json_t *all = json_array(), *port;
	size_t i;

	for_each_line(line, ask(request)) {
		json_t *node = json_loads(line, 0, NULL);

		json_array_foreach(json_object_get(node, "ports"), i, port)
			json_array_append_new(
				all, json_pack("[O? O?]",
					       json_object_get(port, "delta"),
					       json_object_get(port, "total")));
		json_decref(node);
	}
	return all;
}

static void only_counters_gives_those_of_the_whole_table(void **state)
{
	const char *request = "{\"op\":\"nodes\",\"only_counters\":true}";
	struct world w = { 4, .unread = -1 };
	json_t *brief, *whole;

	seed_random();
	offer_world(&w);
	for (int step = 0; step < 3; step++)
		sweep_world(&w);
	assert_null(strstr(ask(request), "\"name\""));
	assert_null(strstr(ask(request), "\"state\""));
	assert_non_null(strstr(ask(request), "\"total\""));
	brief = counters_in(request);
	whole = counters_in("{\"op\":\"nodes\"}");
	assert_true(json_equal(brief, whole));
	json_decref(brief);
	json_decref(whole);
}

static void totals_are_the_sums_of_the_events_up_to_seq(void **state)
{
	uint64_t sums[4][2][N_COUNTERS] = { 0 }, last_seq = 0;
	struct world w = { 4, .unread = -1 };
	struct json_reader reader = { 0 };
	struct event event;

	seed_random();
	for (int step = 0; step < 2000; step++) {
		offer_world(&w);
		sweep_world(&w);
		change_world(&w);
	}
	for_each_line(line, ask("{\"op\":\"subscribe\",\"since\":0}")) {
		assert_true(event_read(&reader, line, &event));
		last_seq += !!event.seq;
		for_each_counter(c,
				 event.type == EVENT_ERRORS ? ALL_COUNTERS : 0)
			sums[event.port.guid - 1][event.port.num - 1][c] +=
				event.amount[c];
	}
	assert_true(sums[0][0][RCV_ERRORS] > 0);
	for (size_t i = 0; i < 8; i++) {
		struct node *node = fetch_node(i / 2 + 1);

		assert_int_equal(node->seq, last_seq);
		assert_memory_equal(node_port(node, i % 2 + 1)->meter->total,
				    sums[i / 2][i % 2],
				    XMIT_WAIT * sizeof(uint64_t));
	}
	json_reader_free(&reader);
}

static void raw_values_say_that_the_host_has_cleared_them(void **state)
{
	struct reading r = blank_reading(0);
	const struct meter *m;

	r.value[RCV_ERRORS] = 50000;
	r.cleared = r.counters;
	collector_take_reading(collector, &r);
	m = node_port(fetch_node(1), 1)->meter;
	assert_int_equal(m->raw[RCV_ERRORS], 50000);
	assert_int_equal(m->baseline[RCV_ERRORS], 50000);
	assert_int_equal(m->cleared, COUNTER(RCV_ERRORS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_boot_time_holds_still_until_the_next_boot),
		TEST(a_boot_time_is_withdrawn_when_all_links_have_dropped),
		TEST(many_errors_give_a_rate_without_waiting_for_bits),
		TEST(rates_start_afresh_after_a_drop_or_a_new_serial),
		TEST(an_impossible_value_is_in_no_line_event_or_total),
		TEST(changes_rises_when_more_than_traffic_changes),
		TEST(totals_are_the_sums_of_the_events_up_to_seq),
		TEST(only_counters_gives_those_of_the_whole_table),
		TEST(raw_values_say_that_the_host_has_cleared_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
