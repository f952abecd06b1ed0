// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

#include <math.h>
#include <stdio.h>

#include "text.h"

#define SLOT_LIMIT (1 << 21)

static void column_chars(char to[MODULE_TEXT_SIZE], sqlite3_stmt *row, int at)
{
	snprintf(to, MODULE_TEXT_SIZE, "%s", column_text(row, at));
	text_clean(to);
}

static void modules_load(struct inventory *inv, struct database *db,
			 int64_t as_of)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT * FROM modules WHERE first_seen <= ?", "i", as_of);

	while (sql_next_row(db, row)) {
		struct known_module *m =
			APPEND(inv->modules.list, inv->modules.count);
		int medium = FIND_WORD(medium_names, column_text(row, 7));
		double length = sqlite3_column_double(row, 8);

		m->guid = column_guid(row, 0);
		m->num = (uint8_t)sqlite3_column_int(row, 1);
		m->seen.first = sqlite3_column_int64(row, 2);
		m->seen.last = sqlite3_column_int64(row, 3);
		column_chars(m->label.vendor, row, 4);
		column_chars(m->label.part, row, 5);
		column_chars(m->label.serial, row, 6);
		m->label.medium = medium < 0 ? 0 : (uint8_t)medium;
		m->label.length = length > 0 && length < 1e6 ? (float)length :
							       NAN;
	}
}

static void modules_save(const struct inventory *inv, struct database *db,
			 uint64_t first_change)
{
	for_each_in(m, &inv->modules) {
		const struct module_label *l = &m->label;

		if (m->seen.change >= first_change)
			sql_run(db,
				"INSERT INTO modules (guid, num, first_seen, last_seen, vendor, part, serial, technology, length)"
				" VALUES (?, ?, ?, ?4, ?, ?, ?, ?, ? / 10.0)"
				" ON CONFLICT (guid, num, first_seen) DO UPDATE SET last_seen = ?4",
				"giinttttn", m->guid, (int64_t)m->num,
				m->seen.first, m->seen.last, l->vendor, l->part,
				l->serial, medium_names[l->medium],
				(int64_t)(l->length > 0 && l->length < 1e6 ?
						  lroundf(10 * l->length) :
						  0));
	}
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

		*APPEND(inv->nodes.list,
			inv->nodes.count) = (struct known_node){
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
		struct known_cable *c =
			APPEND(inv->cables.list, inv->cables.count);

		c->place = column_place(row, 0);
		c->slot = (uint32_t)sqlite3_column_int(row, 8) % SLOT_LIMIT;
		if (c->slot >= inv->n_slots)
			inv->n_slots = c->slot + 1;
		rate_parse(column_text(row, 4), &c->best);
		c->port_guid[0] = column_guid(row, 9);
		c->port_guid[1] = column_guid(row, 10);
		c->seen = column_sightings(row, as_of);
	}
	modules_load(inv, db, as_of);
	inventory_sort(inv);
}

void inventory_save(const struct inventory *inv, struct database *db,
		    uint64_t first_change)
{
	for_each_in(n, &inv->nodes) {
		if (n->seen.change >= first_change)
			sql_run(db,
				"REPLACE INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
				"gttiiinn", n->info.guid, n->name,
				kind_names[n->info.kind],
				(int64_t)n->info.device,
				(int64_t)n->info.last_port, n->seen.first,
				n->seen.last, n->seen.ended);
	}
	for_each_in(c, &inv->cables) {
		if (c->seen.change >= first_change)
			sql_run(db,
				"REPLACE INTO cables VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
				"gigitinnigg", PLACE_VALUES(c->place),
				c->best.width ? rate_text(c->best).s : NULL,
				c->seen.first, c->seen.last, c->seen.ended,
				(int64_t)c->slot, c->port_guid[0],
				c->port_guid[1]);
	}
	modules_save(inv, db, first_change);
}

void inventory_prune(struct database *db, int64_t before)
{
	/* The span in which an ended cable is down or hidden has no end. */
	sql_run(db,
		"DELETE FROM spans WHERE to_time = ? AND (guid, num, peer_guid, peer_num) IN"
		" (SELECT guid, num, peer_guid, peer_num FROM cables WHERE ended < ?)",
		"ii", (int64_t)ONGOING, before);
	sql_run(db,
		"DELETE FROM totals WHERE guid IN (SELECT guid FROM nodes WHERE ended < ?)",
		"i", before);
	sql_run(db, "DELETE FROM cables WHERE ended < ?", "i", before);
	sql_run(db, "DELETE FROM nodes WHERE ended < ?", "i", before);
	sql_run(db, "DELETE FROM modules WHERE last_seen < ?", "i", before);
}
