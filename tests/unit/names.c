// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Hosts, labels, locations, and the ports that share one physical part. */
#include "tools/names/hosts.h"
#include "tools/names/order.h"
#include "tools/names/parts.h"
#include "tools/plan/layout.h"
#include "tools/util/panel.h"

#include "unit.h"

static struct fabric fabric;

static struct node *add(const char *name, enum node_kind kind, uint8_t ports,
			uint16_t device, uint64_t system)
{
	const struct node_info info = { fabric.count + 1, system,
					.device = device, .kind = kind,
					.last_port = ports };
	struct node *node = must(fabric_add(&fabric, &info));

	node->name = format("%s", name);
	node->present = true;
	fabric_sort(&fabric);
	return node;
}

static struct node *adapter(const char *name)
{
	return add(name, HOST, 4, 0, 0);
}

static void cable(struct node *a, unsigned int a_num, struct node *b,
		  unsigned int b_num)
{
	node_port(a, a_num)->peer = node_port(b, b_num);
	node_port(b, b_num)->peer = node_port(a, a_num);
}

static int clear(void **state)
{
	fabric_free(&fabric);
	return 0;
}

static int by_name(const void *a, const void *b)
{
	return node_order(*(struct node *const *)a, *(struct node *const *)b);
}

static void which_adapters_are_one_host(void **state)
{
	struct node *all[] = {
		adapter("cn1.example.org mlx5_0"),
		adapter("cn1.example.org mlx5_1"),
		adapter("cn2 mlx5_0"),
		adapter("cn2 mlx5_0"),
		adapter("ubuntu mlx5_0"),
		adapter("ubuntu mlx5_1"),
		adapter("clone mlx5_0"),
		adapter("clone mlx5_0"),
		adapter("clone mlx5_1"),
	};
	static const char *const names[] = { "cn1", "cn1", "cn2", "cn2" };
	struct node **next;

	all[2]->present = false; /* it was replaced */
	SORT(all, ARRAY_SIZE(all), by_name);
	find_namesakes(all, ARRAY_SIZE(all));
	next = group_hosts(&fabric);
	for_each_node(node, &fabric) {
		size_t i = node->index;

		assert_string_equal(host_name(node).s, i < 4 ? names[i] : "");
		assert_int_equal(next[i]->index, i < 4 ? i ^ 1 : i);
	}
	free(next);
}

static void every_label_leads_back_to_its_port(void **state)
{
	struct node *ndr = add("a", SWITCH, 65, QUANTUM_2, 0);
	struct node *split_ndr = add("b", SWITCH, 129, QUANTUM_2, 0);
	struct node *split_hdr = add("c", SWITCH, 81, QUANTUM, 0);

	node_port(split_ndr, 7)->info.width = WIDTH_4X;
	assert_string_equal(panel_label(node_port(ndr, 33)).s, "1/17/1");
	assert_string_equal(panel_label(node_port(split_ndr, 2)).s, "1/1/1/2");
	assert_string_equal(panel_label(node_port(split_ndr, 7)).s, "1/2/2");
	assert_string_equal(panel_label(node_port(split_hdr, 9)).s, "5/1");
	for_each_node(node, &fabric)
		for_each_port(port, node)
			assert_int_equal(
				port_number(&node->info, panel_label(port).s),
				port->num && port->num < node->info.last_port ?
					port->num :
					-1);
	assert_int_equal(port_number(&split_hdr->info, "IB1/5/2"), 10);
	assert_int_equal(port_number(&ndr->info, "1/1/1/2"), -1);
	assert_int_equal(port_number(&ndr->info, "1/100001/1"), -1);
}

static void give_serial(struct node *node, unsigned int num, const char *serial)
{
	struct phy *phy = NEW_ARRAY(struct phy, 0);

	stpcpy(phy->module.label.serial, serial);
	node_port(node, num)->phy = phy;
}

/* A bit for each mate's number. */
static unsigned int sharing_module(struct node *node, unsigned int num)
{
	struct mates mates = module_mates(node_port(node, num));
	unsigned int numbers = 0;

	for (size_t i = 0; i < mates.count; i++)
		numbers |= BIT(mates.list[i]->num);
	return numbers;
}

static void a_module_is_known_by_serial_or_cage(void **state)
{
	struct node *ndr = add("a", SWITCH, 65, QUANTUM_2, 0);
	struct node *split = add("b", SWITCH, 129, QUANTUM_2, 0);
	struct node *other = add("c", SWITCH, 36, 0, 0);

	give_serial(ndr, 3, "A");
	assert_int_equal(sharing_module(ndr, 3), BIT(4));
	give_serial(ndr, 4, "B");
	assert_int_equal(sharing_module(ndr, 3), 0);
	assert_int_equal(sharing_module(ndr, 65), 0);
	assert_int_equal(sharing_module(split, 6), BIT(5) | BIT(7) | BIT(8));
	assert_int_equal(sharing_module(other, 1), 0);
	give_serial(other, 1, "A");
	give_serial(other, 9, "A");
	assert_int_equal(sharing_module(other, 1), BIT(9));
	cable(other, 1, other, 9);
	assert_int_equal(sharing_module(other, 1), 0);
}

static void an_xdr_cable_is_four_links(void **state)
{
	struct node *host = adapter("gpu1 mlx5_0"), *other = adapter("io1"),
		    *leaf[4], *board[4], **chips;
	struct mates mates;

	for (unsigned int i = 0; i < 4; i++) {
		struct node *spine =
			add("Quantum-3", SWITCH, 145, QUANTUM_3, 2);
		char name[40];

		sprintf(name, "MF0;leaf:Q3400_RA/U%u", i + 1);
		leaf[i] = add(name, SWITCH, 145, 0, 1);
		sprintf(name, "MF0;big:MCS8500/L01/U%u", i + 1);
		board[i] = add(name, SWITCH, 40, QUANTUM, 3);
		cable(host, i + 1, leaf[i], 7);
		cable(leaf[i], 100, spine, 3);
		cable(other, i + 1, board[i], 7);
	}
	chips = group_chips(&fabric);
	mates = cable_mates(node_port(host, 2), chips);
	assert_int_equal(mates.count, 3);
	assert_ptr_equal(mates.list[0]->node, host);
	assert_int_equal(cable_mates(node_port(leaf[3], 100), chips).count, 3);
	assert_int_equal(cable_mates(node_port(other, 1), chips).count, 0);
	assert_ptr_equal(chips[board[0]->index], board[0]);
	cable(leaf[3], 7, other, 1);
	assert_int_equal(cable_mates(node_port(leaf[0], 7), chips).count, 2);
	free(chips);
}

static void a_plan_tells_where_ports_are(void **state)
{
	struct node *leaf = add("leaf1", SWITCH, 8, 0, 0);
	struct node *a = adapter("cn1 mlx5_0"), *b = adapter("cn2 mlx5_0");
	struct plan plan = { 0 };
	struct layout layout;
	struct fault fault;

	assert_true(plan_parse(
		&plan, "plan",
		"Start Location,StartDevice,StartPort,EndDevice,EndPort,EndLocation\n"
		"R1 U40,leaf1,1,cn1,1, R2 U3\nR1 U40,leaf1,2,cn2,1,\n",
		&fault));
	lay_out(&layout, &plan, &fabric, false);
	plan_free(&plan);
	assert_string_equal(planned_location(&layout, node_port(a, 1)),
			    "R2 U3");
	assert_string_equal(planned_location(&layout, node_port(leaf, 5)),
			    "R1 U40");
	assert_null(planned_location(&layout, node_port(b, 1)));
	layout_free(&layout);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(which_adapters_are_one_host, clear),
		cmocka_unit_test_teardown(every_label_leads_back_to_its_port,
					  clear),
		cmocka_unit_test_teardown(a_module_is_known_by_serial_or_cage,
					  clear),
		cmocka_unit_test_teardown(an_xdr_cable_is_four_links, clear),
		cmocka_unit_test_teardown(a_plan_tells_where_ports_are, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
