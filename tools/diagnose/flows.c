// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "flows.h"

#include "tools/names/hosts.h"

#define NONE UINT32_MAX

enum fate { ON_THE_WAY, ARRIVES, IS_UNKNOWN, STRAYS };

/* Switches and their ports are numbered from 0, in the order of the fabric. */
struct hop {
	uint64_t guid;
	const struct routes *routes;
	uint32_t first_port, last_num;
	uint32_t leaf; /* its place among the leaves, or NONE */
	uint32_t subnet; /* the same for switches that cables connect */

	uint32_t round; /* the receiver for which the members below hold */
	uint32_t exit; /* a link */
	int32_t senders; /* whose packets pass it */
	enum fate fate;
};

struct link {
	uint32_t next,
		back; /* the switch behind a port, and that one's port; or NONE */
	int32_t now,
		most; /* pairs that leave by it; `most` has both directions */
	bool is_up, possible;
};

struct member {
	const struct port *port;
	uint32_t leaf,
		link; /* its switch among the leaves, and that one's port */
	uint32_t next_of_host; /* in a circle */
	uint16_t lid;
};

struct leaf {
	uint32_t hop;
	uint32_t subnet;
	int32_t members;
};

struct flows {
	const struct fabric *fabric;
	const struct inventory *inv;
	struct node **hosts; /* see group_hosts() */
	uint32_t *hop_of_node;
	struct hop *hops;
	struct link *links;
	struct member *members;
	struct leaf *leaves;
	size_t n_hops, n_links, n_members, n_leaves;
	bool has_rails, has_down_trunk;
	uint32_t *distance, *queue; /* for spread() */
	/* For one receiver. `order` has each switch after its next hop. */
	uint32_t round, *path, *order, n_ordered;

	int64_t pairs, most_pairs, unknown_pairs;
	uint64_t serial; /* of the routing, for flows_of_all() */
	uint64_t hash; /* of the routes that are counted now */
	bool *unknown; /* for each receiver's leaf and sender's leaf; or NULL */
	bool has_possible, has_astray;
};

static uint32_t link_of(const struct flows *f, const struct port *port)
{
	uint32_t hop = f->hop_of_node[port->node->index];

	return hop == NONE ? NONE : f->hops[hop].first_port + port->num;
}

static void add_switches(struct flows *f)
{
	f->hop_of_node = NEW_ARRAY(uint32_t, f->fabric->count);
	for_each_node(node, f->fabric) {
		f->hop_of_node[node->index] = NONE;
		if (node->info.kind != SWITCH)
			continue;
		f->hop_of_node[node->index] = (uint32_t)f->n_hops;
		*APPEND(f->hops, f->n_hops) =
			(struct hop){ node->info.guid, NULL,
				      (uint32_t)f->n_links,
				      node->info.last_port, NONE };
		f->n_links += node_ports(node);
	}
	f->links = NEW_ARRAY(struct link, f->n_links);
	for_each_node(node, f->fabric) {
		for_each_port(port, node) {
			struct link l = { NONE, NONE,
					  .is_up = port_is_up(port) };

			if (node->info.kind != SWITCH)
				continue;
			if (port_is_cabled(port)) {
				l.next =
					f->hop_of_node[port->peer->node->index];
				l.back = link_of(f, port->peer);
			}
			f->has_down_trunk |= l.next != NONE && !l.is_up;
			f->links[link_of(f, port)] = l;
		}
	}
}

static void add_member(struct flows *f, const struct port *port)
{
	uint32_t hop = f->hop_of_node[port->peer->node->index];

	if (hop == NONE)
		return;
	if (f->hops[hop].leaf == NONE) {
		f->hops[hop].leaf = (uint32_t)f->n_leaves;
		*APPEND(f->leaves, f->n_leaves) =
			(struct leaf){ hop, f->hops[hop].subnet };
	}
	f->leaves[f->hops[hop].leaf].members++;
	*APPEND(f->members, f->n_members) =
		(struct member){ port, f->hops[hop].leaf,
				 link_of(f, port->peer) };
}

static void add_hosts(struct flows *f, const bool *chosen)
{
	bool *done = NEW_ARRAY(bool, f->fabric->count);

	for_each_node(node, f->fabric) {
		size_t first = f->n_members;

		if ((chosen && !chosen[node->index]) || done[node->index] ||
		    !is_adapter(node))
			continue;
		for_each_adapter(adapter, node, f->hosts) {
			done[adapter->index] = true;
			for_each_port(port, adapter)
				if (port_is_cabled(port) &&
				    (chosen ? chosen[adapter->index] :
					      port_is_up(port)))
					add_member(f, port);
		}
		for (size_t i = first; i < f->n_members; i++)
			f->members[i].next_of_host =
				(uint32_t)(i + 1 < f->n_members ? i + 1 :
								  first);
		f->has_rails |= f->n_members > first + 1;
	}
	free(done);
}

static bool leads_on(const struct link *l, bool only_up)
{
	return l->next != NONE && (l->is_up || !only_up);
}

/* Queues the switches that one reaches, nearest first, and counts them. */
static size_t spread(struct flows *f, uint32_t first, bool only_up)
{
	uint32_t *distance = f->distance, *queue = f->queue;
	size_t n = 1;

	memset(distance, 0, f->n_hops * sizeof(*distance));
	distance[queue[0] = first] = 1;
	for (size_t i = 0; i < n; i++) {
		const struct hop *hop = &f->hops[queue[i]];
		const struct link *l = f->links + hop->first_port;

		for (uint32_t num = 1; num <= hop->last_num; num++)
			if (leads_on(&l[num], only_up) &&
			    !distance[l[num].next])
				distance[queue[n++] = l[num].next] =
					distance[queue[i]] + 1;
	}
	return n;
}

static void find_subnets(struct flows *f)
{
	f->distance = NEW_ARRAY(uint32_t, f->n_hops);
	f->queue = NEW_ARRAY(uint32_t, f->n_hops);
	for (uint32_t first = 0; first < f->n_hops; first++)
		if (!f->hops[first].subnet)
			for (size_t n = spread(f, first, false); n; n--)
				f->hops[f->queue[n - 1]].subnet = first + 1;
}

struct flows *flows_create(const struct fabric *fabric,
			   const struct inventory *inv, const bool *chosen)
{
	struct flows *f = must(calloc(1, sizeof(*f)));

	f->fabric = fabric;
	f->inv = inv;
	f->hosts = group_hosts(fabric);
	add_switches(f);
	find_subnets(f);
	f->path = NEW_ARRAY(uint32_t, f->n_hops);
	f->order = NEW_ARRAY(uint32_t, f->n_hops);
	add_hosts(f, chosen);
	return f;
}

void flows_choose(struct flows *f, const bool *chosen)
{
	for (struct link *l = f->links; l < f->links + f->n_links; l++)
		*l = (struct link){ l->next, l->back, .is_up = l->is_up };
	while (f->n_leaves)
		f->hops[f->leaves[--f->n_leaves].hop].leaf = NONE;
	free(f->unknown);
	f->unknown = NULL;
	f->n_members = 0;
	f->pairs = f->most_pairs = f->unknown_pairs = 0;
	f->has_rails = f->has_possible = f->has_astray = false;
	add_hosts(f, chosen);
}

void flows_destroy(struct flows *f)
{
	if (!f)
		return;
	free(f->hosts);
	free(f->hop_of_node);
	free(f->hops);
	free(f->links);
	free(f->members);
	free(f->leaves);
	free(f->distance);
	free(f->queue);
	free(f->path);
	free(f->order);
	free(f->unknown);
	free(f);
}

static void note_unknown(struct flows *f, uint32_t to, uint32_t from, int32_t n)
{
	if (!f->unknown)
		f->unknown = NEW_ARRAY(bool, f->n_leaves * f->n_leaves);
	f->unknown[to * f->n_leaves + from] = true;
	f->unknown_pairs += n;
	f->pairs += n;
}

/* A receiver that its own switch has no route to was away. */
static bool was_there(const struct flows *f, const struct member *to)
{
	const struct hop *hop = &f->hops[f->leaves[to->leaf].hop];

	return hop->routes && route_to(hop->routes, to->lid) <= hop->last_num;
}

static enum fate take_exit(struct hop *hop, const struct member *to)
{
	uint32_t num;

	if (hop->leaf == to->leaf)
		return ARRIVES;
	if (!hop->routes || hop->routes->adaptive || !to->lid)
		return IS_UNKNOWN;
	num = route_to(hop->routes, to->lid);
	hop->exit = hop->first_port + num;
	return num > hop->last_num ? STRAYS : ON_THE_WAY;
}

/* Follows the tables until they end, or meet a switch that has been passed before. */
static enum fate follow(struct flows *f, uint32_t at, const struct member *to)
{
	size_t length = 0;
	enum fate fate;

	while (at != NONE && f->hops[at].round != f->round) {
		struct hop *hop = &f->hops[at];

		hop->round = f->round;
		hop->senders = 0;
		hop->fate = take_exit(hop, to);
		f->path[length++] = at;
		if (hop->fate == ON_THE_WAY)
			at = f->links[hop->exit].next;
	}
	fate = at == NONE || f->hops[at].fate == ON_THE_WAY ? STRAYS :
							      f->hops[at].fate;
	while (length--) {
		struct hop *hop = &f->hops[f->path[length]];

		hop->fate = fate;
		if (fate == ARRIVES && hop->leaf != to->leaf)
			f->order[f->n_ordered++] = f->path[length];
	}
	return fate;
}

/* Counts n senders of a leaf, which may be negative, if their route arrives. */
static void add_senders(struct flows *f, uint32_t leaf, const struct member *to,
			int32_t n)
{
	uint32_t at = f->leaves[leaf].hop;
	enum fate fate;

	if (f->leaves[leaf].subnet != f->leaves[to->leaf].subnet)
		return;
	fate = follow(f, at, to);
	if (fate == ARRIVES) {
		f->hops[at].senders += n;
		f->pairs += n;
	} else if (fate == IS_UNKNOWN) {
		note_unknown(f, to->leaf, leaf, n);
	} else {
		f->has_astray |= was_there(f, to);
	}
}

static void count_receiver(struct flows *f, const struct member *to,
			   int32_t sign)
{
	const struct member *own = to;

	f->round++;
	for (uint32_t leaf = 0; leaf < f->n_leaves; leaf++)
		add_senders(f, leaf, to, sign * f->leaves[leaf].members);
	do {
		add_senders(f, own->leaf, to, -sign);
		own = &f->members[own->next_of_host];
	} while (own != to);
	/* Each switch passes its senders on to the next, the farthest first. */
	while (f->n_ordered) {
		const struct hop *hop = &f->hops[f->order[--f->n_ordered]];
		struct link *l = &f->links[hop->exit];

		l->now += hop->senders;
		f->hops[l->next].senders += hop->senders;
		f->hash += (uint64_t)hop->senders * (hop->exit + 1) *
			   (hop->exit + to->link + 1) * (to->link + 1);
	}
}

static void bind(struct flows *f, const struct routing *routing)
{
	for (struct hop *hop = f->hops; hop < f->hops + f->n_hops; hop++)
		hop->routes = routing_find(routing, hop->guid);
}

/* Marks the LIDs whose routes differ. Returns whether all of them may. */
static bool find_changes(const struct flows *f, const struct routing *a,
			 const struct routing *b, bool *changed)
{
	for (const struct hop *hop = f->hops; hop < f->hops + f->n_hops;
	     hop++) {
		const struct routes *x = routing_find(a, hop->guid);
		const struct routes *y = routing_find(b, hop->guid);

		if (!x && !y)
			continue;
		if (!x || !y || x->adaptive != y->adaptive)
			return true;
		if (x->since == y->since)
			continue;
		for (size_t i = 0; i < f->n_members; i++)
			changed[i] |= route_to(x, f->members[i].lid) !=
				      route_to(y, f->members[i].lid);
	}
	return false;
}

/* Which of its several LIDs a port is reached by is unknown. */
static uint16_t lid_of(const struct flows *f, const struct routing *routing,
		       const struct port *port)
{
	return port->info.lmc ? 0 : routing_lid(routing, f->inv, port);
}

bool flows_add(struct flows *f, const struct routing *routing,
	       const struct routing *after)
{
	bool *changed = NEW_ARRAY(bool, f->n_members);
	bool all = !after || find_changes(f, routing, after, changed);
	bool was_known = after && !f->unknown_pairs;
	uint64_t hash = f->hash;

	for (size_t i = 0; i < f->n_members; i++) {
		struct member *m = &f->members[i];
		uint16_t lid = lid_of(f, routing, m->port);

		changed[i] |= all || lid != m->lid;
		if (after && changed[i])
			count_receiver(f, m, -1);
		m->lid = lid;
	}
	bind(f, routing);
	for (size_t i = 0; i < f->n_members; i++)
		if (changed[i])
			count_receiver(f, &f->members[i], 1);
	for (struct link *l = f->links; l < f->links + f->n_links; l++)
		if (l->back != NONE && l->now + f->links[l->back].now > l->most)
			l->most = l->now + f->links[l->back].now;
	if (f->pairs > f->most_pairs)
		f->most_pairs = f->pairs;
	free(changed);
	return was_known && !f->unknown_pairs && f->hash != hash;
}

static bool is_cabled_alike(const struct flows *a, const struct flows *b)
{
	bool same = a->n_hops == b->n_hops && a->n_links == b->n_links &&
		    a->n_members == b->n_members;

	for (size_t i = 0; same && i < a->n_hops; i++)
		same = a->hops[i].guid == b->hops[i].guid;
	for (size_t i = 0; same && i < a->n_links; i++)
		same = a->links[i].back == b->links[i].back;
	for (size_t i = 0; same && i < a->n_members; i++)
		same = a->members[i].link == b->members[i].link &&
		       a->members[i].next_of_host ==
			       b->members[i].next_of_host &&
		       a->members[i].lid == b->members[i].lid;
	return same;
}

struct flows *flows_of_all(struct flows *last, const struct fabric *fabric,
			   const struct inventory *inv,
			   const struct shared_routing *r)
{
	struct flows *f = flows_create(fabric, inv, NULL);

	f->serial = r->serial;
	for (struct member *m = f->members; m < f->members + f->n_members; m++)
		m->lid = lid_of(f, &r->routing, m->port);
	if (last && last->serial == f->serial && is_cabled_alike(last, f)) {
		for (size_t i = 0; i < f->n_links; i++)
			f->links[i].most = last->links[i].most;
		f->most_pairs = last->most_pairs;
		f->unknown = last->unknown;
		last->unknown = NULL;
	} else {
		flows_add(f, &r->routing, NULL);
	}
	flows_destroy(last);
	return f;
}

uint64_t flows_pairs(const struct flows *f)
{
	return (uint64_t)f->most_pairs;
}

uint64_t flows_across(const struct flows *f, const struct port *port)
{
	return link_of(f, port) == NONE ?
		       0 :
		       (uint64_t)f->links[link_of(f, port)].most;
}

/* Goes out from a receiver's leaf, and comes back from the senders' downhill. */
static void mark_shortest(struct flows *f, uint32_t to, bool only_up,
			  bool *wanted)
{
	const uint32_t *distance = f->distance, *queue = f->queue;
	size_t n = spread(f, f->leaves[to].hop, only_up);

	for (size_t i = 0; i < n; i++) {
		uint32_t leaf = f->hops[queue[i]].leaf;

		wanted[queue[i]] = leaf != NONE &&
				   f->unknown[to * f->n_leaves + leaf];
	}
	while (n--) {
		const struct hop *hop = &f->hops[queue[n]];
		struct link *l = f->links + hop->first_port;

		for (uint32_t num = 1; wanted[queue[n]] && num <= hop->last_num;
		     num++)
			if (leads_on(&l[num], only_up) &&
			    distance[l[num].next] + 1 == distance[queue[n]])
				wanted[l[num].next] = l[num].possible =
					f->links[l[num].back].possible = true;
	}
}

static void find_possible(struct flows *f)
{
	if (f->unknown && !f->has_possible) {
		bool *wanted = NEW_ARRAY(bool, f->n_hops);

		/* A trunk that is down now may or may not have been then. */
		for (uint32_t to = 0; to < f->n_leaves; to++) {
			mark_shortest(f, to, false, wanted);
			if (f->has_down_trunk)
				mark_shortest(f, to, true, wanted);
		}
		free(wanted);
		f->has_possible = true;
	}
}

bool flows_may_cross(struct flows *f, const struct port *port)
{
	find_possible(f);
	return link_of(f, port) != NONE && f->links[link_of(f, port)].possible;
}

bool flows_touch(struct flows *f, const struct node *node, unsigned int num)
{
	const struct link *l =
		&f->links[f->hops[f->hop_of_node[node->index]].first_port + num];

	if (f->unknown)
		find_possible(f);
	return l->most || l->possible;
}

bool flows_are_known(const struct flows *f)
{
	return !f->unknown;
}

bool flows_all_arrive(const struct flows *f)
{
	return !f->has_astray;
}

const char *flows_unit(const struct flows *f)
{
	return f->has_rails ? "pairs of host ports" : "host pairs";
}
