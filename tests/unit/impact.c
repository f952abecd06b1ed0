// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/survey/impact.h"

#include "cluster.h"

#define NODE_LIMIT 32
#define FABRICS 3000

/* The slow and plain answer, for a fabric with these links and this switch out. */
struct truth {
	const struct cluster *cluster;
	const struct port *manager;
	const struct port *out[128];
	size_t n_out;
	const struct node *off;
};

static bool carries(const struct truth *t, const struct port *port)
{
	for (size_t i = 0; i < t->n_out; i++)
		if (t->out[i] == port || t->out[i] == port->peer)
			return false;
	return port_is_up(port) && port->node != t->off &&
	       port->peer->node != t->off;
}

static void reach(const struct truth *t, bool reached[NODE_LIMIT])
{
	bool grew = true;

	memset(reached, 0, NODE_LIMIT);
	reached[t->manager->node->index] = true;
	while (grew) {
		grew = false;
		for_each_node(node, &t->cluster->fabric) {
			for_each_port(port, node) {
				if (!reached[node->index] ||
				    !carries(t, port) ||
				    reached[port->peer->node->index])
					continue;
				grew = reached[port->peer->node->index] = true;
			}
		}
	}
}

static bool is_trunk(const struct port *port)
{
	return port->peer && port->node->info.kind == SWITCH &&
	       port->peer->node->info.kind == SWITCH &&
	       port->peer->node != port->node;
}

static uint32_t tier_of(const struct truth *t, const struct port *port)
{
	const struct switch_graph *g = &t->cluster->graph;

	return g->switches[switch_of(g, port)].tier;
}

static bool has_half(const struct truth *t, struct node *node, bool upward)
{
	unsigned int left = 0, known = 0, narrowest = 4;

	for_each_port(port, node)
		if (is_trunk(port) && port_is_up(port) &&
		    port->info.width == WIDTH_2X)
			narrowest = 2;
	for_each_port(port, node) {
		unsigned int lanes = rate_lanes(port_rate(port));

		if (!is_trunk(port) ||
		    (upward && (!tier_of(t, port) ||
				tier_of(t, port->peer) <= tier_of(t, port))))
			continue;
		known += lanes > narrowest ? lanes : narrowest;
		left += carries(t, port) ? lanes : 0;
	}
	return 2 * left >= known;
}

static bool loses_trunk(const struct truth *after, struct node *node)
{
	for_each_port(port, node)
		if (is_trunk(port) && port_is_up(port) && !carries(after, port))
			return true;
	return false;
}

static enum pull true_pull(const struct truth *after, const struct node *own,
			   size_t *n_cut_off)
{
	const struct truth before = { after->cluster, after->manager };
	bool was[NODE_LIMIT], is[NODE_LIMIT];
	enum pull pull = PULL_SAFE;
	bool has_manager = carries(after, after->manager);

	reach(&before, was);
	reach(after, is);
	*n_cut_off = 0;
	for_each_node(node, &after->cluster->fabric) {
		bool is_lost = was[node->index] &&
			       (!is[node->index] || !has_manager);

		if (node->info.kind == HOST) {
			*n_cut_off += is_lost;
			if (is_lost &&
			    (!own || !same_host_name(own->name, node->name)))
				pull = PULL_CUTS_OFF;
		} else if (!pull && node != after->off &&
			   ((is_lost && has_manager) ||
			    (loses_trunk(after, node) &&
			     !(has_half(after, node, false) &&
			       has_half(after, node, true))))) {
			pull = PULL_SLOWS;
		}
	}
	return pull;
}

static void check_links(struct pull_plan *plan, struct truth *t,
			const struct port *a, const struct port *b)
{
	const struct removal removal = { (const struct port *[]){ a, b }, 2,
					 1 };
	struct impact impact = impact_of(plan, &removal);
	size_t n_cut_off;

	t->out[0] = a;
	t->out[1] = b;
	t->n_out = 2;
	assert_int_equal(impact.pull,
			 true_pull(t,
				   a->peer->node->info.kind == HOST ?
					   a->peer->node :
					   NULL,
				   &n_cut_off));
	assert_int_equal(impact.n_cut_off, n_cut_off);
	impact_free(&impact);
}

static void check_switch(struct pull_plan *plan, struct truth t,
			 const struct node *node)
{
	const struct removal removal = { .switches = &node, .n_switches = 1 };
	struct impact impact = impact_of(plan, &removal);
	size_t n_cut_off;

	t.n_out = 0;
	t.off = node;
	assert_int_equal(impact.pull, true_pull(&t, NULL, &n_cut_off));
	assert_int_equal(impact.n_cut_off, n_cut_off);
	impact_free(&impact);
}

/* A trunk is taken exactly if it is safe together with those before it. */
static size_t check_greedy(struct pull_plan *plan, struct truth *t,
			   const struct port **links, size_t n)
{
	t->n_out = 0;
	for (size_t i = 0; i < n; i++) {
		const struct port *link = links[below(n)];
		size_t unused;
		bool is_safe;

		if (!is_trunk(link))
			continue;
		t->out[t->n_out++] = link;
		is_safe = true_pull(t, NULL, &unused) == PULL_SAFE;
		assert_int_equal(
			pull_plan_take(plan, &(struct removal){ &link, 1, 1 }),
			is_safe);
		t->n_out -= !is_safe;
	}
	return t->n_out;
}

static void answers_match_a_brute_force_search(void **state)
{
	size_t taken = 0;

	seed_random();
	for (int round = 0; round < FABRICS; round++) {
		struct cluster c = { 0 };
		size_t n_switches = add_random_fabric(&c), n = 0;
		struct truth t = { &c,
				   c.fabric.entries[n_switches].node->ports };
		const struct port *links[128];
		bool in_sight[NODE_LIMIT];
		struct pull_plan *plan;

		index_cluster(&c);
		plan = pull_plan_create(&c.graph, c.hosts, t.manager);
		reach(&t, in_sight);
		for_each_node(node, &c.fabric) {
			if (node->info.kind != SWITCH || !in_sight[node->index])
				continue;
			check_switch(plan, t, node);
			for_each_port(port, node)
				if (port_is_up(port))
					links[n++] = port;
		}
		for (int i = 0; n && i < 4; i++) {
			const struct port *link = links[below(n)];

			check_links(plan, &t, link,
				    i % 2 ? link : links[below(n)]);
		}
		taken += check_greedy(plan, &t, links, n < 12 ? n : 12);
		pull_plan_destroy(plan);
		cluster_free(&c);
	}
	assert_true(taken > FABRICS);
}

static struct impact impact_of_link(struct pull_plan *plan,
				    const struct port *link)
{
	return impact_of(plan, &(struct removal){ &link, 1, 1 });
}

static void half_of_the_uplinks_may_be_out(void **state)
{
	struct cluster c = { 0 };
	struct pull_plan *plan;
	struct impact impact;

	add_tree(&c, 4, 8);
	add_hosts(&c, 4, 4);
	index_cluster(&c);
	plan = pull_plan_create(&c.graph, c.hosts, NULL);
	for (unsigned int num = 1; num <= 8; num++) {
		const struct port *link = node_port(c.leaves[2], num);

		assert_int_equal(
			pull_plan_take(plan, &(struct removal){ &link, 1, 1 }),
			num <= 4);
	}
	impact = impact_of_link(plan, node_port(c.leaves[2], 8));
	assert_int_equal(impact.pull, PULL_SLOWS);
	assert_true(impact.must_wait);
	assert_ptr_equal(impact.switches[0].node, c.leaves[2]);
	assert_true(8 * impact.switches[0].left ==
		    3 * impact.switches[0].known);
	impact_free(&impact);
	pull_plan_destroy(plan);
	cluster_free(&c);
}

static void without_a_manager_the_smaller_part_is_cut_off(void **state)
{
	struct cluster c = { 0 };
	struct pull_plan *plan;
	struct impact impact;

	add_tree(&c, 3, 1);
	add_hosts(&c, 3, 2);
	index_cluster(&c);
	plan = pull_plan_create(&c.graph, c.hosts, NULL);
	impact = impact_of_link(plan, node_port(c.leaves[0], 1));
	assert_int_equal(impact.pull, PULL_CUTS_OFF);
	assert_false(impact.must_wait);
	assert_int_equal(impact.n_cut_off, 2);
	assert_string_equal(impact.cut_off[1]->node->name, "cn1 mlx5_0");
	impact_free(&impact);
	pull_plan_destroy(plan);
	cluster_free(&c);
}

static void a_manager_inside_a_switch_goes_off_with_it(void **state)
{
	struct cluster c = { 0 };
	struct pull_plan *plan;

	add_tree(&c, 3, 2);
	add_hosts(&c, 3, 2);
	index_cluster(&c);
	plan = pull_plan_create(&c.graph, c.hosts, c.spines[0]->ports);
	for (int s = 0; s < 2; s++) {
		const struct node *spine = c.spines[s];
		struct impact impact =
			impact_of(plan, &(struct removal){ .switches = &spine,
							   .n_switches = 1 });

		assert_int_equal(impact.pull, s ? PULL_SAFE : PULL_CUTS_OFF);
		assert_int_equal(impact.n_cut_off, s ? 0 : 6);
		impact_free(&impact);
	}
	pull_plan_destroy(plan);
	cluster_free(&c);
}

static void trunks_are_disabled_at_the_nearer_end_farthest_first(void **state)
{
	struct cluster c = { 0 };
	struct pull_plan *plan;
	const struct port *links[3];

	add_tree(&c, 2, 2);
	add_hosts(&c, 2, 1);
	index_cluster(&c);
	plan = pull_plan_create(&c.graph, c.hosts,
				node_port(c.leaves[0], 3)->peer);
	links[0] = node_port(c.spines[0], 1);
	links[1] = node_port(c.leaves[1], 3);
	links[2] = node_port(c.leaves[1], 1);
	assert_int_equal(ends_to_disable(plan, links, 3), 2);
	assert_ptr_equal(links[0], node_port(c.spines[0], 2));
	assert_ptr_equal(links[1], node_port(c.leaves[0], 1));
	pull_plan_destroy(plan);
	cluster_free(&c);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(answers_match_a_brute_force_search),
		cmocka_unit_test(half_of_the_uplinks_may_be_out),
		cmocka_unit_test(without_a_manager_the_smaller_part_is_cut_off),
		cmocka_unit_test(a_manager_inside_a_switch_goes_off_with_it),
		cmocka_unit_test(
			trunks_are_disabled_at_the_nearer_end_farthest_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
