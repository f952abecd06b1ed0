// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which [expect] rule holds for each node. */
#include "name_index.h"
#include "private.h"

struct application {
	struct tracker *tracker;
	uint16_t rule;
};

static void apply(void *context, struct node *node)
{
	const struct application *a = context;

	if (a->rule < tracked_node(node)->rule)
		tracked_node(node)->rule = a->rule;
}

void rules_apply(struct tracker *t)
{
	const struct settings *s = t->settings;
	struct application a = { t };
	struct name_index index = { 0 };
	struct search search = { &index, apply, NULL, &a };

	/* Without memory the rules stay as they are, until the next topology. */
	if (!t->rules_changed ||
	    (s->n_expect && !name_index_init(&index, &t->fabric)))
		return;
	t->rules_changed = false;
	for_each_node(node, &t->fabric)
		tracked_node(node)->rule = EXPECT_LIMIT;
	for (; a.rule < s->n_expect; a.rule++)
		t->status.rule_is_idle[a.rule] =
			!search_rule(&search, s->expect[a.rule].nodes) &&
			t->status.topology_time;
	name_index_free(&index);
}
