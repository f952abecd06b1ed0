// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

#include <zlib.h>

#define SIZE_LIMIT (1 << 23)

/* Turns a table into its difference from the next, or back. */
static void toggle(struct routes *older, const struct routes *newer)
{
	for (size_t i = 0; i < older->count && i < newer->count; i++)
		older->port[i] ^= newer->port[i];
}

#define ROW "SELECT guid, time, adaptive, size, is_delta, data FROM routes"

/* `newer` is the table after it, or NULL. A damaged one has no entries. */
static struct routes *column_table(sqlite3_stmt *row,
				   const struct routes *newer)
{
	size_t size = (size_t)sqlite3_column_int(row, 3) % SIZE_LIMIT;
	struct routes *table = must(routes_create(
		column_guid(row, 0), NULL, size, sqlite3_column_int(row, 2)));
	const uint8_t *data = sqlite3_column_blob(row, 5);
	size_t stored = (size_t)sqlite3_column_bytes(row, 5);
	uLongf len = size;

	table->since = sqlite3_column_int64(row, 1);
	if (!sqlite3_column_int(row, 4) && size && stored == size)
		memcpy(table->port, data, size);
	else if (sqlite3_column_int(row, 4) && newer &&
		 uncompress(table->port, &len, data, stored) == Z_OK &&
		 len == size)
		toggle(table, newer);
	else
		table->count = 0;
	return table;
}

/* One at a time, as all tables of a large fabric take hundreds of MB. */
static struct routes *load_newest(struct database *db, uint64_t guid)
{
	sqlite3_stmt *row = sql_query(
		db, ROW " WHERE guid = ? AND is_delta = 0", "g", guid);
	struct routes *table = NULL;

	while (sql_next_row(db, row))
		table = column_table(row, NULL);
	return table;
}

struct guids {
	uint64_t *list;
	size_t count;
};

/* The switches that have a stored table, but none among these. */
static struct guids list_others(const struct routing *r, struct database *db)
{
	sqlite3_stmt *row =
		sql_query(db, "SELECT guid FROM routes WHERE is_delta = 0", "");
	struct guids others = { 0 };

	while (sql_next_row(db, row))
		if (!routing_has(r, column_guid(row, 0)))
			*PUSH(&others) = column_guid(row, 0);
	return others;
}

static bool same(const struct routes *a, const struct routes *b)
{
	return routes_equal(a, b->port, b->count, b->adaptive);
}

static void store(struct database *db, const struct routes *t, int64_t since,
		  bool is_delta, const void *data, size_t size)
{
	sql_run(db, "REPLACE INTO routes VALUES (?, ?, ?, ?, ?, ?)", "giiiib",
		t->guid, since, (int64_t)t->adaptive, (int64_t)t->count,
		(int64_t)is_delta, data, size);
}

/* `old` is used up. */
static void replace(struct database *db, struct routes *old,
		    const struct routes *new)
{
	int64_t since = new->since;

	if (old) {
		uLongf len = compressBound(old->count);
		uint8_t *packed = must(malloc(len));

		toggle(old, new);
		if (compress2(packed, &len, old->port, old->count, 1) != Z_OK)
			must(NULL);
		store(db, old, old->since, true, packed, len);
		free(packed);
		since = since > old->since ? since : old->since + 1;
	}
	store(db, new, since, false, new->port, new->count);
}

void routing_save(const struct routing *r, struct database *db, int64_t now)
{
	struct guids others = list_others(r, db);

	for (size_t i = 0; i < r->count; i++) {
		struct routes *old = load_newest(db, r->tables[i]->guid);

		if (!old || !same(old, r->tables[i]))
			replace(db, old, r->tables[i]);
		free(old);
	}
	for_each_in(guid, &others) {
		struct routes *old = load_newest(db, *guid);

		if (old && old->count)
			replace(db, old, &(struct routes){ *guid, now });
		free(old);
	}
	free(others.list);
}

static struct routes *copy_table(const struct routes *t)
{
	struct routes *copy =
		must(routes_create(t->guid, t->port, t->count, t->adaptive));

	copy->since = t->since;
	return copy;
}

struct routing routing_with_stored(const struct routing *r, struct database *db)
{
	struct guids others = db ? list_others(r, db) : (struct guids){ 0 };
	struct routing all = { 0 };

	for (size_t i = 0; i < r->count; i++) {
		const struct routes *live = r->tables[i];
		struct routes *table = db ? load_newest(db, live->guid) : NULL;

		if (!table ||
		    (!same(live, table) && live->since > table->since)) {
			free(table);
			table = copy_table(live);
		}
		*APPEND(all.tables, all.count) = table;
	}
	for_each_in(guid, &others) {
		struct routes *table = load_newest(db, *guid);

		if (table)
			*APPEND(all.tables, all.count) = table;
	}
	routing_sort(&all);
	free(others.list);
	if (db)
		database_recover(db);
	return all;
}

static struct routes *table_before(const struct routes *t, struct database *db)
{
	sqlite3_stmt *row =
		db ? sql_query(
			     db,
			     ROW
			     " WHERE guid = ? AND time < ? ORDER BY time DESC LIMIT 1",
			     "gi", t->guid, t->since) :
		     NULL;
	struct routes *before = NULL;

	while (row && sql_next_row(db, row))
		before = column_table(row, t);
	if (db)
		database_recover(db);
	return before ? before : must(routes_create(t->guid, NULL, 0, false));
}

struct routing routing_before(const struct routing *r, struct database *db)
{
	int64_t since = routing_since(r);
	struct routing before = { 0 };

	for (size_t i = 0; i < r->count; i++)
		*APPEND(before.tables, before.count) =
			r->tables[i]->since == since ?
				table_before(r->tables[i], db) :
				copy_table(r->tables[i]);
	return before;
}

bool routing_prune(struct database *db, int64_t before, int64_t limit)
{
	/* Oldest first, as each needs all that are newer. */
	sql_run(db,
		"DELETE FROM routes WHERE rowid IN (SELECT rowid FROM routes AS r"
		" WHERE time < ?1 AND EXISTS (SELECT 1 FROM routes WHERE guid = r.guid"
		" AND time > r.time AND time < ?1) ORDER BY guid, time LIMIT ?2)",
		"ii", before, limit);
	return sqlite3_changes(db->sql) == limit;
}
