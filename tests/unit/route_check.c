// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/survey/route_check.h"

#include "cluster.h"

struct routed {
	struct cluster c;
	struct routing routing;
	struct route_check check;
};

static struct routes *table_of(const struct routed *r, const struct node *node)
{
	return r->routing.tables[switch_of(&r->c.graph, node->ports)];
}

/* Shortest paths. With `spread`, the LID chooses among them; else the first does. */
static void route_to_host(struct routed *r, const struct port *host,
			  bool spread)
{
	const struct switch_graph *g = &r->c.graph;
	uint32_t queue[32] = { switch_of(g, host->peer) }, n = 1;
	uint16_t lid = host->info.lid;

	r->routing.tables[queue[0]]->port[lid] = host->peer->num;
	for (uint32_t i = 0; i < n; i++) {
		const struct vertex *v = &g->switches[queue[i]];

		for (uint32_t k = 0; k < v->node->info.last_port; k++) {
			uint32_t turn = spread && k < v->n_trunks ?
						(k + lid) % v->n_trunks :
						k;
			const struct outlet *o =
				&g->outlets[v->first + 1 + turn];

			if (!o->is_up || o->to == NO_SWITCH ||
			    r->routing.tables[o->to]->port[lid] != NO_ROUTE)
				continue;
			r->routing.tables[o->to]->port[lid] =
				o->port->peer->num;
			queue[n++] = o->to;
		}
	}
}

static void route(struct routed *r, bool spread)
{
	size_t n_lids = r->c.fabric.count + 1;

	index_cluster(&r->c);
	routing_free(&r->routing);
	for (uint32_t s = 0; s < r->c.graph.n_switches; s++) {
		struct routes *table = must(
			routes_create(r->c.graph.switches[s].node->info.guid,
				      NULL, n_lids, false));

		memset(table->port, NO_ROUTE, n_lids);
		*APPEND(r->routing.tables, r->routing.count) = table;
	}
	for_each_node(node, &r->c.fabric)
		if (node->info.kind == HOST)
			route_to_host(r, node->ports, spread);
}

static void check(struct routed *r)
{
	index_cluster(&r->c);
	route_check_free(&r->check);
	route_check_init(&r->check, &r->c.graph, r->c.hosts, &r->routing);
}

static void routed_free(struct routed *r)
{
	route_check_free(&r->check);
	routing_free(&r->routing);
	cluster_free(&r->c);
}

static void add_routed_tree(struct routed *r, bool spread)
{
	add_tree(&r->c, 4, 4);
	add_hosts(&r->c, 4, 4);
	route(r, spread);
}

/* One packet's way. */
static bool is_lost(const struct routed *r, const struct port *from,
		    const struct port *to)
{
	const struct port *at = from->peer;

	for (int hops = 0; hops < 64; hops++) {
		const struct routes *table = table_of(r, at->node);
		const struct port *out =
			node_port(at->node, route_to(table, to->info.lid));

		if (table->adaptive)
			return false;
		if (!out || !port_is_up(out))
			return true;
		at = out->peer;
		if (at->node->info.kind == HOST)
			return at != to;
	}
	return true;
}

static uint32_t island_of(const struct routed *r, const struct node *host)
{
	return r->c.graph.switches[switch_of(&r->c.graph, host->ports->peer)]
		.island;
}

static void compare_with_packets(const struct routed *r)
{
	const struct route_fault *fault = r->check.faults;
	size_t n = 0;

	for_each_node(to, &r->c.fabric) {
		uint32_t lost = 0;

		for_each_node(from, &r->c.fabric)
			lost += to->info.kind == HOST &&
				from->info.kind == HOST && from != to &&
				island_of(r, from) == island_of(r, to) &&
				is_lost(r, from->ports, to->ports);
		if (!lost)
			continue;
		assert_true(n < r->check.n_faults);
		assert_int_equal(fault[n].host.guid[0], to->info.guid);
		assert_int_equal(fault[n++].senders, lost);
	}
	assert_int_equal(n, r->check.n_faults);
}

static void faults_match_each_packets_way(void **state)
{
	size_t faults = 0;

	seed_random();
	for (int round = 0; round < 3000; round++) {
		struct routed r = { 0 };
		size_t n = add_random_fabric(&r.c);

		route(&r, false);
		check(&r);
		assert_int_equal(r.check.n_faults, 0);
		for (int i = 0; i < 12; i++)
			r.routing.tables[below(n)]
				->port[below(r.c.fabric.count)] =
				(uint8_t)below(8);
		r.routing.tables[below(n)]->adaptive = !below(3);
		check(&r);
		compare_with_packets(&r);
		faults += r.check.n_faults;
		routed_free(&r);
	}
	assert_true(faults > 1000);
}

static void a_fault_tells_where_how_and_since_when(void **state)
{
	static const struct {
		uint8_t exit, end, num;
	} cases[] = {
		{ NO_ROUTE, ROUTE_IS_MISSING, 0 },
		{ 0, ROUTE_IS_MISSING, 0 },
		{ 60, ROUTE_IS_DOWN, 60 },
		{ 5, ROUTE_STRAYS, 5 },
	};
	struct routed r = { 0 };
	struct routes *table;
	uint16_t lid;

	add_routed_tree(&r, false);
	lid = node_port(r.c.leaves[3], 5)->peer->info.lid;
	table = table_of(&r, r.c.leaves[0]);
	table->since = 7;
	table_of(&r, r.c.spines[2])->since = 9;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		table->port[lid] = cases[i].exit;
		check(&r);
		assert_int_equal(r.check.n_faults, 1);
		assert_int_equal(r.check.faults->end, cases[i].end);
		assert_int_equal(r.check.faults->at.num[0], cases[i].num);
		assert_int_equal(r.check.faults->since, 7);
		assert_true(r.check.faults->is_local);
	}
	table->port[lid] = 3;
	table_of(&r, r.c.spines[2])->port[lid] = 1;
	check(&r);
	assert_int_equal(r.check.faults->end, ROUTE_LOOPS);
	assert_int_equal(r.check.faults->since, 9);
	assert_null(r.check.credit_loop);
	/* The subnet manager has not got to this host yet. */
	node_port(r.c.leaves[3], 5)->peer->info.port_state = PORT_INIT;
	check(&r);
	assert_int_equal(r.check.n_faults, 0);
	routed_free(&r);
}

static void uplinks_are_lopsided_only_if_all_routes_are_known(void **state)
{
	struct routed r = { 0 };
	struct port *host;

	add_routed_tree(&r, true);
	check(&r);
	assert_int_equal(r.check.n_lopsided, 0);
	route(&r, false);
	check(&r);
	assert_int_equal(r.check.n_lopsided, 4);
	assert_int_equal(r.check.lopsided->port.num[0], 1);
	assert_true(r.check.lopsided->carried == 1);
	assert_true(r.check.lopsided->share == 0.25);

	host = node_port(r.c.leaves[0], 5)->peer;
	host->info.lmc = 1;
	check(&r);
	assert_int_equal(r.check.n_lopsided, 0);
	host->info.lmc = 0;
	table_of(&r, r.c.leaves[1])->count = 0;
	check(&r);
	assert_int_equal(r.check.n_lopsided + r.check.n_faults, 0);
	routed_free(&r);
}

static void shortest_paths_around_a_ring_make_a_credit_loop(void **state)
{
	for (int closed = 0; closed < 2; closed++) {
		struct routed r = { 0 };

		add_tree(&r.c, 5, 0);
		for (int i = 0; i < 4 + closed; i++)
			join(r.c.leaves[i], r.c.leaves[(i + 1) % 5]);
		add_hosts(&r.c, 5, 1);
		route(&r, false);
		check(&r);
		assert_int_equal(r.check.credit_loop_length, closed ? 5 : 0);
		for (size_t i = 0; i < r.check.credit_loop_length; i++)
			assert_int_equal(
				port_at_place(&r.c.fabric,
					      &r.check.credit_loop[i], 0)
					->peer->node->info.guid,
				r.check.credit_loop[(i + 1) % 5].guid[0]);
		table_of(&r, r.c.leaves[0])->adaptive = true;
		check(&r);
		assert_null(r.check.credit_loop);
		routed_free(&r);
	}
}

static void the_key_changes_with_tables_links_and_lids(void **state)
{
	struct routed r = { 0 };
	uint64_t key;

	add_routed_tree(&r, true);
	for (int change = 0; change < 4; change++) {
		key = route_check_key(cabling_key(&r.c.graph, r.c.hosts),
				      &r.routing);
		if (change == 1)
			r.routing.tables[3]->since++;
		if (change == 2)
			set_link(node_port(r.c.leaves[0], 1), LINK_DOWN,
				 WIDTH_4X);
		if (change == 3)
			node_port(r.c.leaves[0], 5)->peer->info.lid = 99;
		index_cluster(&r.c);
		assert_int_equal(key == route_check_key(cabling_key(&r.c.graph,
								    r.c.hosts),
							&r.routing),
				 !change);
	}
	routed_free(&r);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(faults_match_each_packets_way),
		cmocka_unit_test(a_fault_tells_where_how_and_since_when),
		cmocka_unit_test(
			uplinks_are_lopsided_only_if_all_routes_are_known),
		cmocka_unit_test(
			shortest_paths_around_a_ring_make_a_credit_loop),
		cmocka_unit_test(the_key_changes_with_tables_links_and_lids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
