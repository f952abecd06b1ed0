// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "compare.h"

#include "resolve.h"
#include "text.h"
#include "tools/names/hosts.h"
#include "tools/names/order.h"

/* So many cables must agree before a switch that has its own place is in another's. */
#define CONVINCING 3
/* A new switch may have only new switches as neighbours, and so on. */
#define TIERS 4

const char *const difference_names[N_DIFFERENCE_KINDS] = {
	"missing",  "extra",	   "moved",   "slower",
	"replaced", "unreachable", "unnamed", "renamed"
};

/* The plan or the fabric. The arrays go by a node's index. */
struct side {
	struct node **other; /* the node that it is on the other side, or NULL */
	struct node **hosts; /* see group_hosts() */
	bool **settled; /* for each port's number: its cable is accounted for */
};

struct comparison {
	struct side plan, live;
	struct differences found;
};

static void side_init(struct side *s, const struct fabric *own,
		      const struct fabric *other)
{
	s->other = NEW_ARRAY(struct node *, own->count);
	s->hosts = group_hosts(own);
	s->settled = NEW_ARRAY(bool *, own->count);
	for_each_node(node, own) {
		s->other[node->index] = fabric_find(other, node->info.guid);
		s->settled[node->index] = NEW_ARRAY(bool, node->info.last_port);
	}
}

static void side_free(struct side *s)
{
	for (bool **flags = s->settled; *flags; flags++)
		free(*flags);
	free(s->settled);
	free(s->hosts);
	free(s->other);
}

static bool *settled(const struct side *s, const struct port *port)
{
	return &s->settled[port->node->index][port->num];
}

static struct port *counterpart(const struct side *s, const struct port *port)
{
	return node_port(s->other[port->node->index], port->num);
}

/* The live cable at a planned port, unless that is accounted for. */
static struct port *live_at(const struct comparison *c,
			    const struct port *planned)
{
	struct port *port = counterpart(&c->plan, planned);

	return port && port_is_up(port) && !*settled(&c->live, port) ? port :
								       NULL;
}

/* Accounts for a planned cable, a live one, or both. */
static void settle(struct comparison *c, const struct port *planned,
		   const struct port *live)
{
	if (planned)
		*settled(&c->plan, planned) =
			*settled(&c->plan, planned->peer) = true;
	if (live)
		*settled(&c->live, live) = *settled(&c->live, live->peer) =
			true;
}

static struct difference *tell(struct comparison *c, enum difference_kind kind,
			       const struct port *planned,
			       const struct port *live)
{
	struct difference *d = APPEND(c->found.list, c->found.count);

	*d = (struct difference){ kind, live ? live : planned,
				  live ? live->peer : NULL,
				  planned ? planned->peer : NULL };
	return d;
}

static struct difference *differ(struct comparison *c,
				 enum difference_kind kind,
				 const struct port *planned,
				 const struct port *live)
{
	settle(c, planned, live);
	return tell(c, kind, planned, live);
}

/* Whether a planned node is gone, and one that the plan does not know has come. */
static bool is_new_for_old(const struct comparison *c, const struct node *old,
			   const struct node *new)
{
	const struct node *still = c->plan.other[old->index];

	return !(still && still->present) && !c->live.other[new->index];
}

static bool may_be_named_later(const struct node *old, const struct node *new)
{
	return is_planned_by_name(old) && name_is_factory_set(new->name);
}

/* The switch that is at the far end of a planned port's cable, on that port. */
static struct node *vote_of(const struct comparison *c, const struct port *port)
{
	const struct port *live = port->peer ? live_at(c, port->peer) : NULL;

	return live && live->peer->node->info.kind == SWITCH &&
			       live->peer->num == port->num ?
		       live->peer->node :
		       NULL;
}

/* Boyer and Moore's vote: if any switch has a majority, it is this one. */
static struct node *favourite_for(const struct comparison *c, struct node *old)
{
	struct node *favourite = NULL;
	size_t lead = 0;

	for_each_port(port, old) {
		struct node *vote = vote_of(c, port);

		if (!vote)
			continue;
		favourite = lead ? favourite : vote;
		lead = vote == favourite ? lead + 1 : lead - 1;
	}
	return favourite;
}

/* Its cables are then compared with the new switch's, and most are right. */
static void match_switch(struct comparison *c, struct node *old)
{
	struct node *new = favourite_for(c, old);
	const struct port *witness = NULL;
	size_t votes = 0, voters = 0;
	struct difference *d;
	bool is_new, unnamed;

	if (!new || new == c->plan.other[old->index])
		return;
	for_each_port(port, old) {
		voters += port->peer && live_at(c, port->peer);
		if (vote_of(c, port) == new && !votes++)
			witness = port->peer;
	}
	is_new = is_new_for_old(c, old, new);
	unnamed = is_new && may_be_named_later(old, new);
	is_new &= unnamed || !is_planned_by_name(old);
	if (!witness || 2 * votes <= voters || (!is_new && votes < CONVINCING))
		return;
	d = tell(c, unnamed ? UNNAMED : REPLACED, witness, live_at(c, witness));
	d->cables = votes;
	d->is_new_part = is_new;
	c->plan.other[old->index] = new;
	c->live.other[new->index] = old;
}

static void settle_as_planned(struct comparison *c, const struct port *planned,
			      const struct port *live)
{
	double bps = rate_bps(port_rate(live));

	settle(c, planned, live);
	if (bps > 0 && bps < rate_bps(port_rate(planned)))
		tell(c, SLOWER, planned, live);
}

static void match_same(struct comparison *c, const struct port *planned)
{
	const struct port *live = live_at(c, planned);

	if (live && live->peer == counterpart(&c->plan, planned->peer))
		settle_as_planned(c, planned, live);
}

/* A switch brings its own aggregation node, which is no news. */
static void match_inner_link(struct comparison *c, const struct port *planned)
{
	const struct port *live = live_at(c, planned);

	if (live && live->node->info.guid != planned->node->info.guid &&
	    is_aggregation_node(live->peer->node))
		settle(c, planned, live);
}

static void match_new_peer(struct comparison *c, const struct port *planned)
{
	const struct port *live = live_at(c, planned);
	const struct node *old = planned->peer->node;

	if (!live || !is_new_for_old(c, old, live->peer->node) ||
	    live->peer->node->info.kind == SWITCH)
		return;
	if (may_be_named_later(old, live->peer->node))
		differ(c, UNNAMED, planned, live);
	else if (!is_planned_by_name(old) &&
		 old->info.kind == live->peer->node->info.kind)
		differ(c, REPLACED, planned, live)->is_new_part = true;
}

static void match_replaced(struct comparison *c, const struct port *planned)
{
	match_new_peer(c, planned);
	if (!*settled(&c->plan, planned))
		match_new_peer(c, planned->peer);
}

/* "mlx5_2" of "cn001 mlx5_2", with the blank before it. */
static const char *adapter_part(const struct node *node)
{
	return strchrnul(node->name + strspn(node->name, " "), ' ');
}

/*
 * The live cable at the switch's end of a planned adapter's, if no node has that
 * adapter's name and the cable leads to one that the plan does not know.
 */
static const struct port *to_new_name(const struct comparison *c,
				      const struct port *old)
{
	const struct port *live = old->peer ? live_at(c, old->peer) : NULL;
	struct node *new = live ? live->peer->node : NULL;

	if (!new || *settled(&c->plan, old) ||
	    !guid_is_made_up(old->node->info.guid) || !name_tells_host(new) ||
	    c->live.other[new->index] || live->peer->num != old->num)
		return NULL;
	/* The cable belongs in another of its host's adapters, so it has moved. */
	for_each_adapter(other, new, c->live.hosts)
		if (other != new &&
		    !strcasecmp(adapter_part(other), adapter_part(old->node)))
			return NULL;
	return live;
}

/* All of a host's cables that lead to one new name are one difference. */
static void match_renamed(struct comparison *c, const struct port *planned)
{
	const struct port *first = to_new_name(c, planned->peer);
	struct difference *d;
	size_t cables = 0;

	if (!first || !is_adapter(planned->peer->node))
		return;
	for_each_adapter(old, planned->peer->node, c->plan.hosts) {
		for_each_port(port, old) {
			const struct port *live = to_new_name(c, port);

			if (!live || !same_host_name(live->peer->node->name,
						     first->peer->node->name))
				continue;
			settle_as_planned(c, port->peer, live);
			cables++;
		}
	}
	d = tell(c, RENAMED, planned, first);
	d->cables = cables;
	d->is_new_part = true;
}

/* The plan has a-b and x-y, and the fabric a-y and x-b. */
static void match_crossed(struct comparison *c, const struct port *a)
{
	const struct port *b = a->peer, *at_a = live_at(c, a),
			  *at_b = live_at(c, b), *x, *y;

	if (!at_a || !at_b || at_a->peer == at_b)
		return;
	y = counterpart(&c->live, at_a->peer);
	x = counterpart(&c->live, at_b->peer);
	if (!x || !y || x->peer != y || *settled(&c->plan, x))
		return;
	/* The plugs are best swapped where they are side by side. */
	if (x->node != a->node && y->node == b->node &&
	    b->node->info.kind == SWITCH) {
		differ(c, MISPLACED, b, at_b)->crossed = at_a->peer;
		settle(c, x, at_a);
	} else {
		differ(c, MISPLACED, a, at_a)->crossed = at_b->peer;
		settle(c, x, at_b);
	}
}

static void match_moved(struct comparison *c, const struct port *planned)
{
	const struct port *live = live_at(c, planned);

	if (live)
		differ(c, MISPLACED, planned, live);
}

/* It is hosts that move between switch ports, so their end is tried first. */
static void match_moved_host(struct comparison *c, const struct port *planned)
{
	match_moved(c, planned->peer);
}

static void match_nothing(struct comparison *c, const struct port *planned)
{
	struct difference *d = differ(c, UNREACHABLE, planned, NULL);

	for (int end = 0; end < 2; end++) {
		d->empty[end] =
			counterpart(&c->plan, end ? planned->peer : planned);
		if (d->empty[end] && d->empty[end]->state != LINK_UNREACHABLE)
			d->kind = MISSING;
	}
}

static bool is_to_be_free(const struct comparison *c, const struct port *live)
{
	const struct port *planned = counterpart(&c->live, live);

	return planned && planned->listed && !planned->peer;
}

static int by_port(const void *a, const void *b)
{
	return port_order(((const struct difference *)a)->port,
			  ((const struct difference *)b)->port);
}

static void match_cables(struct comparison *c, const struct fabric *plan)
{
	static void (*const passes[])(struct comparison *,
				      const struct port *) = {
		match_same,    match_inner_link, match_replaced, match_renamed,
		match_crossed, match_moved_host, match_moved,	 match_nothing,
	};

	for (size_t i = 0; i < ARRAY_SIZE(passes); i++)
		for_each_node(node, plan)
			for_each_port(port, node)
				if (port->peer && !*settled(&c->plan, port) &&
				    port_leads(port, port->peer))
					passes[i](c, port);
}

struct differences compare_plan(const struct layout *plan,
				const struct fabric *live)
{
	struct comparison c = { 0 };
	size_t before = SIZE_MAX;

	side_init(&c.plan, &plan->fabric, live);
	side_init(&c.live, live, &plan->fabric);
	for (int tier = 0; tier < TIERS && before != c.found.count; tier++) {
		before = c.found.count;
		for_each_node(node, &plan->fabric) {
			const struct node *other = c.plan.other[node->index];

			if (node->info.kind == SWITCH &&
			    (!other || other->info.guid == node->info.guid))
				match_switch(&c, node);
		}
	}
	match_cables(&c, &plan->fabric);
	for_each_node(node, live)
		for_each_port(port, node)
			if (port_is_up(port) && !*settled(&c.live, port) &&
			    port_leads(port, port->peer) &&
			    (plan->is_whole || is_to_be_free(&c, port) ||
			     is_to_be_free(&c, port->peer)))
				differ(&c, EXTRA, NULL, port);
	SORT(c.found.list, c.found.count, by_port);
	side_free(&c.plan);
	side_free(&c.live);
	return c.found;
}
