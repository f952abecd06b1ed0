// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "backpressure.h"

/* A node's worst port, and the worst that leads elsewhere than that one. */
struct exits {
	struct pressed *worst, *other;
};

static bool is_worse(const struct pressed *a, const struct pressed *b)
{
	return !b || a->excess > b->excess || (a->excess == b->excess && a < b);
}

/* Packets do not turn back to the switch that they came from. */
static struct pressed *next_hop(const struct pressed *p,
				const struct exits *exits)
{
	const struct exits *e = &exits[p->peer];

	if (!p->peer_is_switch || !e->worst)
		return NULL;
	return e->worst->peer == p->node ? e->other : e->worst;
}

static const struct pressed *worst_of_circle(const struct pressed *start,
					     const struct exits *exits)
{
	const struct pressed *worst = start;

	for (const struct pressed *p = next_hop(start, exits); p && p != start;
	     p = next_hop(p, exits))
		worst = is_worse(p, worst) ? p : worst;
	return worst;
}

static void follow(struct pressed *start, const struct exits *exits)
{
	static const struct pressed on_the_way;
	const struct pressed *root = start;
	struct pressed *p;

	for (p = start; p && !p->root; p = next_hop(p, exits)) {
		p->root = &on_the_way;
		root = p;
	}
	if (p)
		root = p->root == &on_the_way ? worst_of_circle(p, exits) :
						p->root;
	for (p = start; p && p->root == &on_the_way; p = next_hop(p, exits))
		p->root = root;
}

void find_roots(struct pressed *list, size_t count, size_t n_nodes)
{
	struct exits *exits = NEW_ARRAY(struct exits, count ? n_nodes : 0);

	for (size_t i = 0; i < count; i++) {
		struct pressed *p = &list[i];
		struct exits *e = &exits[p->node];

		p->root = NULL;
		if (is_worse(p, e->worst)) {
			if (e->worst && e->worst->peer != p->peer)
				e->other = e->worst;
			e->worst = p;
		} else if (p->peer != e->worst->peer && is_worse(p, e->other)) {
			e->other = p;
		}
	}
	for (size_t i = 0; i < count; i++)
		follow(&list[i], exits);
	free(exits);
}
