// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inventory.h"

#include "text.h"

struct port *cable_end(const struct fabric *fabric, const struct known_cable *c,
		       int end)
{
	struct port *port = port_at_place(fabric, &c->place, end);

	/* This is place_of(), spelt out, as each look asks it for every cable. */
	return port && port_is_cabled(port) &&
			       port->peer->num == c->place.num[!end] &&
			       port->peer->node->info.guid ==
				       c->place.guid[!end] ?
		       port :
		       NULL;
}

struct known_node *inventory_node(const struct inventory *inv, uint64_t guid)
{
	return SEARCH(&guid, inv->nodes.list, inv->nodes.count, by_guid);
}

struct known_cable *inventory_cable_at(const struct inventory *inv,
				       struct place place)
{
	return SEARCH(&place, inv->cables.list, inv->cables.count, by_place);
}

struct known_cable *inventory_cable(const struct inventory *inv,
				    const struct port *port)
{
	return inventory_cable_at(inv, place_of(port));
}

/*
 * Since when a cable has been there that is new to us. Events can tell that it
 * was there before we looked, or that it came after they began.
 */
static int64_t first_seen(const struct inventory *inv,
			  const struct facts *facts, int64_t begin, int64_t now)
{
	if (!inv->looked && !facts->is_new && begin)
		return earlier(begin, now);
	return facts->first_news ? earlier(facts->first_news, now) : now;
}

static void add_new_entries(struct inventory *inv, const struct fabric *fabric,
			    const struct timeline *timeline, int64_t begin,
			    int64_t now)
{
	size_t n_nodes = inv->nodes.count, n_cables = inv->cables.count;

	for_each_node(node, fabric) {
		if (!inventory_node(inv, node->info.guid))
			*APPEND(inv->nodes.list, n_nodes) = (struct known_node){
				node->info,
				copy_text(node->name),
				{ now, .change = inv->changes }
			};
		for_each_port(port, node) {
			struct known_cable *c;

			if (!port_is_cabled(port) ||
			    !port_leads(port, port->peer) ||
			    inventory_cable(inv, port))
				continue;
			c = APPEND(inv->cables.list, n_cables);
			c->place = place_of(port);
			c->seen.first = first_seen(
				inv, facts_at(timeline, c->place), begin, now);
			c->seen.change = inv->changes;
			c->slot = (uint32_t)inv->n_slots++;
		}
	}
	if (n_nodes > inv->nodes.count)
		SORT(inv->nodes.list, n_nodes, by_guid);
	if (n_cables > inv->cables.count)
		SORT(inv->cables.list, n_cables, by_place);
	inv->nodes.count = n_nodes;
	inv->cables.count = n_cables;
}

/* `left` is when the collector saw it go, or 0. */
static void update(struct inventory *inv, struct sightings *seen, bool in_sight,
		   int64_t left)
{
	if (in_sight == !seen->last)
		return;
	if (in_sight)
		seen->last = seen->ended = 0;
	else if (left)
		seen->last = left;
	else
		seen->last = inv->looked ? inv->looked : seen->first;
	seen->change = inv->changes;
}

/* An adapter has its factory's name until its host has booted far enough. */
static bool has_lost_its_name(const struct inventory *inv,
			      const struct known_node *known, struct node *node)
{
	if (!name_is_factory_set(node->name) ||
	    name_is_factory_set(known->name))
		return !strcmp(node->name, UNKNOWN_NAME);
	/* On a new cable it may be in another host. */
	for_each_port(port, node)
		if (port_is_up(port) && port_is_cabled(port) &&
		    inventory_cable(inv, port)->seen.first > inv->looked)
			return false;
	return true;
}

static void learn_node(struct inventory *inv, struct known_node *known,
		       struct node *node)
{
	update(inv, &known->seen, node && node->present, 0);
	if (!node)
		return;
	if (known->info.last_port != node->info.last_port ||
	    known->info.kind != node->info.kind)
		known->seen.change = inv->changes;
	known->info = node->info;
	if (!strcmp(known->name, node->name))
		return;
	if (has_lost_its_name(inv, known, node)) {
		free(node->name);
		node->name = must(strdup(known->name));
	} else {
		free(known->name);
		known->name = must(strdup(node->name));
		known->seen.change = inv->changes;
	}
}

/* The collector may have seen the link at a better rate than we have. */
static struct rate best_rate(const struct port *port)
{
	struct rate rate = link_rate(port), was = port->rate_check.could_be;

	if (port->rate_check.reason != HISTORY || rate_bps(rate) <= 0)
		return rate;
	return (struct rate){ was.width ? was.width : rate.width,
			      was.speed ? was.speed : rate.speed };
}

static void learn_cable(struct inventory *inv, struct known_cable *known,
			const struct fabric *fabric)
{
	const struct port *port = cable_end(fabric, known, 0);
	bool up = port && port->state == LINK_UP;

	if (up && known->seen.ended)
		known->best = (struct rate){ 0 };
	update(inv, &known->seen, up, port ? port->state_time : 0);
	for (int end = 0; end < 2 && up; end++) {
		uint64_t guid = (end ? port->peer : port)->info.guid;

		if (guid != known->port_guid[end])
			known->seen.change = inv->changes;
		known->port_guid[end] = guid;
	}
	if (up && rate_bps(best_rate(port)) > rate_bps(known->best)) {
		known->best = best_rate(port);
		known->seen.change = inv->changes;
	}
}

void inventory_learn(struct inventory *inv, const struct fabric *fabric,
		     const struct timeline *timeline, int64_t begin,
		     int64_t now)
{
	inv->changes++;
	add_new_entries(inv, fabric, timeline, begin, now);
	for_each_in(known, &inv->nodes)
		learn_node(inv, known, fabric_find(fabric, known->info.guid));
	for_each_in(known, &inv->cables)
		learn_cable(inv, known, fabric);
	modules_learn(inv, fabric);
	inv->looked = now;
}

void inventory_end(struct inventory *inv, struct sightings *seen)
{
	if (seen->ended)
		return;
	seen->ended = inv->looked;
	seen->change = inv->changes;
}

static bool is_over(int64_t end, int64_t before)
{
	return end && end < before;
}

void inventory_forget(struct inventory *inv, int64_t before)
{
	size_t nodes = 0, cables = 0, modules = 0;

	for_each_in(n, &inv->nodes) {
		if (is_over(n->seen.ended, before))
			free(n->name);
		else
			inv->nodes.list[nodes++] = *n;
	}
	for_each_in(c, &inv->cables)
		if (!is_over(c->seen.ended, before))
			inv->cables.list[cables++] = *c;
	for_each_in(m, &inv->modules)
		if (!is_over(m->seen.last, before))
			inv->modules.list[modules++] = *m;
	inv->nodes.count = nodes;
	inv->cables.count = cables;
	inv->modules.count = modules;
}

void inventory_copy(struct inventory *to, const struct inventory *from)
{
	*to = *from;
	to->nodes.list = COPY_LIST(&from->nodes);
	to->cables.list = COPY_LIST(&from->cables);
	to->modules.list = COPY_LIST(&from->modules);
	for_each_in(n, &to->nodes)
		n->name = copy_text(n->name);
}

void inventory_free(struct inventory *inv)
{
	for_each_in(n, &inv->nodes)
		free(n->name);
	free(inv->nodes.list);
	free(inv->cables.list);
	free(inv->modules.list);
	*inv = (struct inventory){ 0 };
}

void inventory_sort(struct inventory *inv)
{
	SORT(inv->nodes.list, inv->nodes.count, by_guid);
	SORT(inv->cables.list, inv->cables.count, by_place);
	SORT(inv->modules.list, inv->modules.count, by_stay);
}
