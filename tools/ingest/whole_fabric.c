// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "whole_fabric.h"

#include <stdlib.h>

#include "text.h"
#include "tools/names/hosts.h"
#include "tools/names/selection.h"

static struct sightings *seen_of(const struct inventory *inv,
				 const struct node *node)
{
	return &inventory_node(inv, node->info.guid)->seen;
}

static void add_missing_nodes(struct fabric *fabric,
			      const struct inventory *inv)
{
	for_each_in(known, &inv->nodes) {
		if (!fabric_find(fabric, known->info.guid))
			((struct node *)must(fabric_add(fabric, &known->info)))
				->name = must(strdup(known->name));
	}
	fabric_sort(fabric);
}

/* A switch that has left remembers a peer that has gone to another since. */
static void remember_peer(const struct inventory *inv,
			  const struct known_cable *c, struct port *port,
			  struct port *peer)
{
	if (!port->peer && !port->node->present && peer->peer &&
	    c->seen.ended >= seen_of(inv, port->node)->last)
		port->peer = peer;
}

static void add_missing_cable(struct inventory *inv, struct known_cable *c,
			      const struct fabric *fabric)
{
	struct port *a = port_at_place(fabric, &c->place, 0);
	struct port *b = port_at_place(fabric, &c->place, 1);

	if (!a || !b || (a->peer && a->peer != b) || (b->peer && b->peer != a))
		inventory_end(inv, &c->seen);
	if (!a || !b)
		return;
	a->info.guid = a->info.guid ? a->info.guid : c->port_guid[0];
	b->info.guid = b->info.guid ? b->info.guid : c->port_guid[1];
	if (a->peer == b && b->peer == a)
		return;
	if (c->seen.ended) {
		remember_peer(inv, c, a, b);
		remember_peer(inv, c, b, a);
		return;
	}
	a->peer = b;
	b->peer = a;
	a->state = b->state = a->info.port_state == PORT_DOWN ||
					      b->info.port_state == PORT_DOWN ?
				      LINK_DOWN :
				      LINK_UNREACHABLE;
	a->state_time = b->state_time = 0;
}

/* Most of its cables lead elsewhere now, or another switch has all its uplinks. */
static bool switch_is_swapped(struct node *node)
{
	size_t cabled = 0, in_sight = 0, moved = 0, to_switch = 0;

	for_each_port(port, node) {
		const struct port *peer = port->peer;

		if (port_is_cabled(port)) {
			cabled++;
			in_sight += peer->node->present;
		} else if (peer && peer->peer) {
			moved++;
			to_switch += peer->node->info.kind == SWITCH &&
				     peer->peer->node->info.kind == SWITCH;
		}
	}
	return moved >= cabled || (to_switch && !in_sight);
}

/* Another adapter has its name, "cn001 mlx5_0", and was never seen beside it. */
static bool adapter_is_swapped(const struct inventory *inv, struct node *node,
			       struct node **hosts)
{
	for_each_adapter(other, node, hosts)
		if (other->present && strchr(node->name, ' ') &&
		    !strcmp(other->name, node->name) &&
		    seen_of(inv, other)->first >= seen_of(inv, node)->last)
			return true;
	return false;
}

struct host_count {
	int64_t whole_at; /* just before the first of its lost cables went */
	size_t then, now; /* its cables that were up */
};

/* The count of the host that a cable leads to, or NULL. */
static struct host_count *count_of(const struct fabric *fabric,
				   struct node **hosts,
				   struct host_count *counts,
				   const struct known_cable *c)
{
	for (int end = 0; end < 2; end++) {
		struct node *node = fabric_find(fabric, c->place.guid[end]);
		size_t first = SIZE_MAX;

		if (!node || !is_adapter(node))
			continue;
		for_each_adapter(a, node, hosts)
			first = a->index < first ? a->index : first;
		return &counts[first];
	}
	return NULL;
}

/* A host that has as many cables up as it had has no use for those that it lost. */
static void end_cables_of_whole_hosts(struct inventory *inv,
				      const struct fabric *fabric,
				      struct node **hosts)
{
	struct host_count *counts = NEW_ARRAY(struct host_count, fabric->count),
			  *h;
	bool any = false;

	for_each_in(c, &inv->cables) {
		int64_t time = c->seen.last > c->seen.first ? c->seen.last :
							      c->seen.first;

		if (c->seen.last && !c->seen.ended &&
		    (h = count_of(fabric, hosts, counts, c)) &&
		    (!h->whole_at || time < h->whole_at))
			any = (h->whole_at = time) != 0;
	}
	for_each_in(c, &inv->cables) {
		if (!any || !(h = count_of(fabric, hosts, counts, c)))
			continue;
		h->now += !c->seen.last;
		h->then += (c->seen.last && !c->seen.ended) ||
			   (c->seen.first <= h->whole_at &&
			    (!c->seen.last || c->seen.last >= h->whole_at));
	}
	for_each_in(c, &inv->cables)
		if (any && c->seen.last &&
		    (h = count_of(fabric, hosts, counts, c)) &&
		    h->now >= h->then)
			inventory_end(inv, &c->seen);
	free(counts);
}

static void end_node(struct inventory *inv, struct node *node)
{
	inventory_end(inv, seen_of(inv, node));
	for_each_port(port, node)
		if (port_is_cabled(port))
			inventory_end(inv, &inventory_cable(inv, port)->seen);
}

static void end_replaced(struct inventory *inv, const struct fabric *fabric,
			 struct node **hosts)
{
	for_each_node(node, fabric)
		if (!node->present &&
		    (node->info.kind == SWITCH ?
			     switch_is_swapped(node) :
			     adapter_is_swapped(inv, node, hosts)))
			end_node(inv, node);
	end_cables_of_whole_hosts(inv, fabric, hosts);
}

void uncable(const struct fabric *fabric, const struct place *place)
{
	struct port *a = port_at_place(fabric, place, 0);
	struct port *b = port_at_place(fabric, place, 1);

	if (a && b && a->peer == b && b->peer == a)
		a->peer = b->peer = NULL;
}

bool node_is_gone(const struct node *node)
{
	for (unsigned int i = 0; i < node_ports(node); i++)
		if (port_is_cabled(&node->ports[i]))
			return false;
	return !node->present;
}

static void note_ruled(void *ruled, struct node *node)
{
	((bool *)ruled)[node->index] = true;
}

bool *find_ruled(const struct snapshot *s)
{
	bool *ruled = NEW_ARRAY(bool, s->fabric.count);
	struct name_index index = { 0 };
	struct search search = { &index, note_ruled, NULL, ruled };

	if (s->status->expect.count)
		index_names(&index, &s->fabric);
	for_each_in(glob, &s->status->expect)
		search_rule(&search, *glob);
	name_index_free(&index);
	return ruled;
}

/* The collector forgets a link's best rate when it restarts. */
static void check_rate(const struct snapshot *s, const struct known_cable *c,
		       const bool *ruled)
{
	struct port *port = port_at_place(&s->fabric, &c->place, 0);
	struct rate rate;

	if (c->seen.last || !port || rate_equal(port_rate(port), c->best) ||
	    !cable_end(&s->fabric, c, 0) || !port_is_up(port) ||
	    rate_bps(rate = link_rate(port)) <= 0 ||
	    rate_bps(rate) >= rate_bps(c->best) || ruled[port->node->index] ||
	    ruled[port->peer->node->index])
		return;
	port->ran_faster = port->peer->ran_faster = true;
	if (!port->rate_check.reason)
		port->rate_check = port->peer->rate_check =
			short_of(rate, c->best, HISTORY);
}

/* An adapter or a cable that is moved takes its best rate along, as far as the new ends support it. */
static void pass_best_rate_on(struct inventory *inv,
			      const struct fabric *fabric,
			      const struct known_cable *old)
{
	const struct successor next = find_successor(inv, fabric, old->place);
	struct known_cable *new;
	struct rate most, best;

	if (next.kinship != SAME_ADAPTER && next.kinship != SAME_MODULE)
		return;
	new = inventory_cable(inv, next.port);
	most = port_supported_rate(next.port);
	best = old->best;
	if (rate_bps(most) > 0)
		best = (struct rate){ MIN(best.width, most.width),
				      MIN(best.speed, most.speed) };
	if (rate_bps(best) > rate_bps(new->best)) {
		new->best = best;
		new->seen.change = inv->changes;
	}
}

void add_inventory(struct snapshot *s, struct inventory *inv)
{
	add_missing_nodes(&s->fabric, inv);
	for_each_in(c, &inv->cables)
		add_missing_cable(inv, c, &s->fabric);
	snapshot_choose_all(s);
	for_each_in(known, &inv->nodes) {
		const struct node *node =
			fabric_find(&s->fabric, known->info.guid);

		known->is_adapter = is_adapter(node);
		known->next_of_host = s->hosts[node->index]->info.guid;
	}
}

void learn_from_whole(struct snapshot *s, struct inventory *inv)
{
	bool *ruled = find_ruled(s);

	end_replaced(inv, &s->fabric, s->hosts);
	for_each_in(c, &inv->cables)
		if (c->seen.last &&
		    (!c->seen.ended || c->seen.ended > s->now - MONTH_MS))
			pass_best_rate_on(inv, &s->fabric, c);
	for_each_in(c, &inv->cables) {
		if (c->seen.ended)
			uncable(&s->fabric, &c->place);
		check_rate(s, c, ruled);
	}
	for_each_node(node, &s->fabric) {
		if (!node_is_gone(node))
			continue;
		inventory_end(inv, seen_of(inv, node));
		modules_leave(inv, node);
	}
	free(ruled);
}
