// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/survey/shape.h"

#include "cluster.h"

#define RACKS 3
#define RAILS 4
#define RACK_SIZE 6
#define HOSTS (RACKS * RACK_SIZE)

struct site {
	struct cluster c;
	struct port *rails[HOSTS][RAILS]; /* the adapters' ends */
	struct shape shape;
};

/* Each rail of a rack has its own leaf, unless all are on the rack's one. */
static void build(struct site *s, bool by_rail)
{
	*s = (struct site){ 0 };
	add_tree(&s->c, by_rail ? RACKS * RAILS : RACKS, 4);
	for (int host = 0; host < HOSTS; host++) {
		for (int rail = 0; rail < RAILS; rail++) {
			int rack = host / RACK_SIZE;

			s->rails[host][rail] = add_adapter(
				&s->c,
				s->c.leaves[by_rail ? rack * RAILS + rail :
						      rack],
				format("gpu%d mlx5_%d", host, rail));
		}
	}
}

/* Returns how many things it found, not counting stand-ins. */
static size_t look(struct site *s)
{
	struct shape *shape = &s->shape;

	shape_free(shape);
	index_cluster(&s->c);
	shape_init(shape, &s->c.fabric, &s->c.graph, s->c.hosts);
	return shape->n_short_hosts + shape->n_crossed +
	       shape->n_short_switches + shape->n_slow + shape->n_firmware;
}

static void site_free(struct site *s)
{
	shape_free(&s->shape);
	cluster_free(&s->c);
}

static void rename_node(const struct port *port, char *name)
{
	free(port->node->name);
	port->node->name = name;
}

static void make_nameless(const struct port *port)
{
	rename_node(port, format("MT4129 ConnectX7   Mellanox Technologies"));
}

static void sound_designs_have_nothing_odd(void **state)
{
	for (int by_rail = 0; by_rail < 2; by_rail++) {
		struct site s;

		build(&s, by_rail);
		/* Servers on a spine, other names for the rails, and a host that is off. */
		for (int i = 0; i < 2; i++)
			add_adapter(&s.c, s.c.spines[0],
				    format("io%d HCA-1", i));
		for (int rail = 0; rail < RAILS; rail++) {
			rename_node(s.rails[2][rail],
				    format("gpu2 HCA-%d", rail));
			set_link(s.rails[3][rail], LINK_DOWN, WIDTH_4X);
			s.rails[3][rail]->node->present = false;
		}
		/* A leaf for services, with one uplink. */
		s.c.leaves[15] = add_node(&s.c, SWITCH, format("services"));
		join(s.c.leaves[15], s.c.spines[1]);
		for (int i = 0; i < 3; i++)
			add_adapter(&s.c, s.c.leaves[15],
				    format("login%d HCA-1", i));
		/* A machine of another kind, whose name does not show it. */
		add_adapter(&s.c, s.c.leaves[0], format("gpu99 mlx5_0"))
			->node->info.device = 0x1017;
		assert_int_equal(look(&s), 0);
		site_free(&s);
	}
}

static void a_missing_rail_is_named_with_its_place(void **state)
{
	for (int by_rail = 0; by_rail < 2; by_rail++) {
		const struct short_host *found;
		const struct port *place;
		struct site s;

		build(&s, by_rail);
		place = s.rails[7][2]->peer;
		uncable(s.rails[7][2]);
		assert_int_equal(look(&s), 1);
		found = s.shape.short_hosts;
		assert_ptr_equal(found->host->rails->port, s.rails[7][0]);
		assert_int_equal(found->usual, RAILS);
		assert_int_equal(found->n_usual, HOSTS - 1);
		assert_int_equal(found->n_gaps, 1);
		assert_string_equal(found->gaps->like->label, "mlx5_2");
		assert_ptr_equal(found->gaps->place, place);
		site_free(&s);
	}
}

static void four_in_five_must_have_the_rail(void **state)
{
	struct site s;

	build(&s, true);
	for (int host = 0; host < 3; host++)
		uncable(s.rails[host][3]);
	assert_int_equal(look(&s), 3);
	assert_int_equal(s.shape.short_hosts[2].leader, 2);
	uncable(s.rails[3][3]);
	assert_int_equal(look(&s), 0);
	site_free(&s);
}

static void a_rack_without_a_leaf_is_one_cause(void **state)
{
	struct site s;

	build(&s, true);
	for (int host = 0; host < RACK_SIZE; host++) {
		uncable(s.rails[host][1]);
		for (int rail = 0; host >= 3 && rail < RAILS; rail++)
			make_nameless(s.rails[host][rail]);
	}
	assert_int_equal(look(&s), 3);
	for (int i = 0; i < 3; i++)
		assert_int_equal(s.shape.short_hosts[i].leader, 0);
	site_free(&s);
}

static void a_nameless_adapter_stands_in_only_in_the_rails_place(void **state)
{
	for (int by_rail = 0; by_rail < 2; by_rail++) {
		struct node *adapter;
		struct site s;
		int n = 0;

		build(&s, by_rail);
		adapter = s.rails[7][0]->node;
		make_nameless(s.rails[7][0]);
		make_nameless(s.rails[7][2]);
		for (int rail = 0; rail < RAILS; rail++)
			make_nameless(s.rails[9][rail]);
		assert_int_equal(look(&s), 0);
		assert_int_equal(s.shape.n_stand_ins, 2);
		adopt_stand_ins(&s.shape, s.c.hosts);
		for_each_adapter(a, adapter, s.c.hosts)
			n += a->ports == s.rails[7][0] ||
			     a->ports == s.rails[7][1] ||
			     a->ports == s.rails[7][2] ||
			     a->ports == s.rails[7][3];
		assert_int_equal(n, RAILS);
		uncable(s.rails[7][2]);
		assert_int_equal(look(&s), 1);
		site_free(&s);
	}
}

static void swap_plugs(struct port *a, struct port *b)
{
	struct port *peer = a->peer;

	a->peer = b->peer;
	b->peer = peer;
	a->peer->peer = a;
	b->peer->peer = b;
}

static void rails_are_crossed_only_among_orderly_hosts(void **state)
{
	struct site s;

	build(&s, true);
	swap_plugs(s.rails[4][1], s.rails[5][1]);
	assert_int_equal(look(&s), 0);
	swap_plugs(s.rails[0][1], s.rails[0][2]);
	assert_int_equal(look(&s), 2);
	assert_ptr_equal(s.shape.crossed->rail->port, s.rails[0][1]);
	assert_ptr_equal(s.shape.crossed->usual->port, s.rails[0][2]);
	assert_int_equal(s.shape.crossed->n_usual, RACK_SIZE - 1);
	for (int host = 2; host < HOSTS; host += RACK_SIZE)
		swap_plugs(s.rails[host][0], s.rails[host][3]);
	assert_int_equal(look(&s), 0);
	site_free(&s);
}

static void a_leaf_is_compared_with_those_on_its_spines(void **state)
{
	const struct short_switch *leaf;
	struct site s;

	build(&s, true);
	for (unsigned int num = 2; num <= 4; num++)
		uncable(node_port(s.c.leaves[5], num));
	assert_int_equal(look(&s), 1);
	leaf = s.shape.short_switches;
	assert_ptr_equal(leaf->node, s.c.leaves[5]);
	assert_int_equal(leaf->n_uplinks, 1);
	assert_int_equal(leaf->usual, 4);
	assert_int_equal(leaf->n_unreached, 3);
	/* As many as its peers have, but two of them to one spine. */
	for (int spine = 0; spine < 3; spine++)
		join(s.c.leaves[5], s.c.spines[spine]);
	assert_int_equal(look(&s), 1);
	assert_int_equal(s.shape.short_switches->n_unreached, 1);
	assert_ptr_equal(s.shape.short_switches->unreached[0], s.c.spines[3]);
	site_free(&s);
}

static void a_link_is_slow_only_beside_its_like(void **state)
{
	struct site s;

	build(&s, true);
	for (int host = 0; host < HOSTS; host++)
		set_link(s.rails[host][3], LINK_UP, WIDTH_2X);
	assert_int_equal(look(&s), 0);
	set_link(s.rails[1][0], LINK_UP, WIDTH_2X);
	set_link(s.rails[2][0], LINK_UP, WIDTH_2X);
	assert_int_equal(look(&s), 1);
	assert_int_equal(s.shape.slow->n_ports, 2);
	assert_int_equal(s.shape.slow->usual.width, WIDTH_4X);
	set_link(node_port(s.c.spines[1], 3), LINK_UP, WIDTH_1X);
	assert_int_equal(look(&s), 2);
	node_port(s.c.spines[1], 3)->rate_check.reason = TRAINING;
	assert_int_equal(look(&s), 1);
	site_free(&s);
}

static void firmware_is_compared_within_one_model(void **state)
{
	struct site s;

	build(&s, true);
	for (int host = 0; host < HOSTS; host++) {
		for (int rail = 0; rail < RAILS; rail++) {
			struct device_report *r =
				NEW_ARRAY(struct device_report, 1);

			stpcpy(r->psid, rail ? "MT_1" : "OEM_1");
			stpcpy(r->firmware, !rail     ? "28.39.1" :
					    host == 5 ? "28.36.1" :
							"28.40.1");
			s.rails[host][rail]->node->report = r;
		}
	}
	assert_int_equal(look(&s), 1);
	assert_int_equal(s.shape.firmware->n_nodes, RAILS - 1);
	assert_ptr_equal(s.shape.firmware->nodes[0], s.rails[5][1]->node);
	assert_string_equal(s.shape.firmware->usual, "28.40.1");
	site_free(&s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sound_designs_have_nothing_odd),
		cmocka_unit_test(a_missing_rail_is_named_with_its_place),
		cmocka_unit_test(four_in_five_must_have_the_rail),
		cmocka_unit_test(a_rack_without_a_leaf_is_one_cause),
		cmocka_unit_test(
			a_nameless_adapter_stands_in_only_in_the_rails_place),
		cmocka_unit_test(rails_are_crossed_only_among_orderly_hosts),
		cmocka_unit_test(a_leaf_is_compared_with_those_on_its_spines),
		cmocka_unit_test(a_link_is_slow_only_beside_its_like),
		cmocka_unit_test(firmware_is_compared_within_one_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
