// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inventory.h"

#include "modules.h"
#include "text.h"

#define SLOT_LIMIT (1 << 21)

struct place place_of_ends(struct end a, struct end b)
{
	if (b.guid && (b.guid < a.guid || (b.guid == a.guid && b.num < a.num)))
		return (struct place){ { b.guid, a.guid }, { b.num, a.num } };
	return (struct place){ { a.guid, b.guid }, { a.num, b.num } };
}

struct place place_of(const struct port *port)
{
	return place_of_ends(port_end(port),
			     port_end(port_is_cabled(port) ? port->peer :
							     NULL));
}

int place_order(const struct place *a, const struct place *b)
{
	for (int end = 0; end < 2; end++) {
		if (a->guid[end] != b->guid[end])
			return COMPARE(a->guid[end], b->guid[end]);
		if (a->num[end] != b->num[end])
			return COMPARE(a->num[end], b->num[end]);
	}
	return 0;
}

struct place column_place(sqlite3_stmt *row, int at)
{
	return (struct place){ { column_guid(row, at),
				 column_guid(row, at + 2) },
			       { (uint8_t)sqlite3_column_int(row, at + 1),
				 (uint8_t)sqlite3_column_int(row, at + 3) } };
}

struct port *cable_end(const struct fabric *fabric, const struct known_cable *c,
		       int end)
{
	struct port *port = node_port(fabric_find(fabric, c->place.guid[end]),
				      c->place.num[end]);
	struct place now = port ? place_of(port) : (struct place){ 0 };

	return place_order(&now, &c->place) ? NULL : port;
}

/* A known node starts with its GUID, and a known cable with its place. */
static int by_guid(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_place(const void *a, const void *b)
{
	return place_order(a, b);
}

struct known_node *inventory_node(const struct inventory *inv, uint64_t guid)
{
	return SEARCH(&guid, inv->nodes, inv->n_nodes, by_guid);
}

struct known_cable *inventory_cable(const struct inventory *inv,
				    const struct port *port)
{
	struct place place = place_of(port);

	return SEARCH(&place, inv->cables, inv->n_cables, by_place);
}

static void add_new_entries(struct inventory *inv, const struct snapshot *s)
{
	const struct sightings fresh = { s->now, .change = inv->changes };
	size_t n_nodes = inv->n_nodes, n_cables = inv->n_cables;

	for_each_node(node, &s->fabric) {
		if (!inventory_node(inv, node->info.guid))
			*APPEND(inv->nodes, n_nodes) = (struct known_node){
				node->info, must(strdup(node->name)), fresh
			};
		for_each_port(port, node)
			if (port_is_cabled(port) &&
			    port_leads(port, port->peer) &&
			    !inventory_cable(inv, port))
				*APPEND(inv->cables, n_cables) =
					(struct known_cable){
						place_of(port), .seen = fresh,
						.slot = (uint32_t)inv->n_slots++
					};
	}
	if (n_nodes > inv->n_nodes)
		SORT(inv->nodes, n_nodes, by_guid);
	if (n_cables > inv->n_cables)
		SORT(inv->cables, n_cables, by_place);
	inv->n_nodes = n_nodes;
	inv->n_cables = n_cables;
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
	struct rate rate = link_rate(port), was = port->verdict.could_be;

	if (port->verdict.reason != HISTORY || rate_bps(rate) <= 0)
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
	if (up && rate_bps(best_rate(port)) > rate_bps(known->best)) {
		known->best = best_rate(port);
		known->seen.change = inv->changes;
	}
}

void inventory_learn(struct inventory *inv, const struct snapshot *s)
{
	inv->changes++;
	add_new_entries(inv, s);
	for (size_t i = 0; i < inv->n_nodes; i++)
		learn_node(inv, &inv->nodes[i],
			   fabric_find(&s->fabric, inv->nodes[i].info.guid));
	for (size_t i = 0; i < inv->n_cables; i++)
		learn_cable(inv, &inv->cables[i], &s->fabric);
	modules_learn(inv, &s->fabric);
	inv->looked = s->now;
}

void inventory_end(struct inventory *inv, struct sightings *seen)
{
	if (seen->ended)
		return;
	seen->ended = inv->looked;
	seen->change = inv->changes;
}

void inventory_copy(struct inventory *to, const struct inventory *from)
{
	*to = (struct inventory){ .n_slots = from->n_slots,
				  .looked = from->looked,
				  .changes = from->changes };
	for (size_t i = 0; i < from->n_nodes; i++) {
		*APPEND(to->nodes, to->n_nodes) = from->nodes[i];
		to->nodes[i].name = must(strdup(from->nodes[i].name));
	}
	for (size_t i = 0; i < from->n_cables; i++)
		*APPEND(to->cables, to->n_cables) = from->cables[i];
	for (size_t i = 0; i < from->n_modules; i++)
		*APPEND(to->modules, to->n_modules) = from->modules[i];
}

void inventory_free(struct inventory *inv)
{
	while (inv->n_nodes)
		free(inv->nodes[--inv->n_nodes].name);
	free(inv->nodes);
	free(inv->cables);
	free(inv->modules);
	*inv = (struct inventory){ 0 };
}

static struct sightings column_sightings(sqlite3_stmt *row, int64_t as_of)
{
	int64_t last = sqlite3_column_int64(row, 6);
	int64_t ended = sqlite3_column_int64(row, 7);

	return (struct sightings){ sqlite3_column_int64(row, 5),
				   last > as_of ? 0 : last,
				   ended > as_of ? 0 : ended };
}

void inventory_load(struct inventory *inv, struct database *db, int64_t as_of)
{
	sqlite3_stmt *row;

	inv->looked = extent_load(db).looked;
	if (inv->looked > as_of)
		inv->looked = as_of;
	row = sql_query(db, "SELECT * FROM nodes WHERE first_seen <= ?", "i",
			as_of);
	while (sql_next_row(db, row)) {
		int kind = FIND_WORD(kind_names, column_text(row, 2));

		*APPEND(inv->nodes, inv->n_nodes) = (struct known_node){
			{ column_guid(row, 0),
			  .kind = kind < 0 ? 0 : (uint8_t)kind,
			  .device = (uint16_t)sqlite3_column_int(row, 3),
			  .last_port = (uint8_t)sqlite3_column_int(row, 4) },
			column_copy(row, 1),
			column_sightings(row, as_of)
		};
	}
	row = sql_query(db, "SELECT * FROM cables WHERE first_seen <= ?", "i",
			as_of);
	while (sql_next_row(db, row)) {
		struct known_cable *c = APPEND(inv->cables, inv->n_cables);

		c->place = column_place(row, 0);
		c->slot = (uint32_t)sqlite3_column_int(row, 8) % SLOT_LIMIT;
		if (c->slot >= inv->n_slots)
			inv->n_slots = c->slot + 1;
		rate_parse(column_text(row, 4), &c->best);
		c->seen = column_sightings(row, as_of);
	}
	SORT(inv->nodes, inv->n_nodes, by_guid);
	SORT(inv->cables, inv->n_cables, by_place);
	modules_load(inv, db, as_of);
}

void inventory_save(const struct inventory *inv, struct database *db,
		    uint64_t first_change)
{
	for (size_t i = 0; i < inv->n_nodes; i++) {
		const struct known_node *n = &inv->nodes[i];

		if (n->seen.change >= first_change)
			sql_run(db,
				"REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
				"gttiiinn", n->info.guid, n->name,
				kind_names[n->info.kind],
				(int64_t)n->info.device,
				(int64_t)n->info.last_port, n->seen.first,
				n->seen.last, n->seen.ended);
	}
	for (size_t i = 0; i < inv->n_cables; i++) {
		const struct known_cable *c = &inv->cables[i];

		if (c->seen.change >= first_change)
			sql_run(db,
				"REPLACE INTO cables VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
				"gigitinni", PLACE_VALUES(c->place),
				c->best.width ? rate_text(c->best).s : NULL,
				c->seen.first, c->seen.last, c->seen.ended,
				(int64_t)c->slot);
	}
	modules_save(inv, db, first_change);
}
