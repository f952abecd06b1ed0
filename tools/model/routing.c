// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "routing.h"

#include <zlib.h>

#include "series.h"
#include "tools/client/health.h"

#define LIDS \
	0 /* in place of a GUID; two bytes for each end_index(), low first */
#define SIZE_LIMIT (1 << 23)

static int by_switch(const void *a, const void *b)
{
	return COMPARE((*(struct routes *const *)a)->guid,
		       (*(struct routes *const *)b)->guid);
}

static struct routes **find(const struct routing *r, uint64_t guid)
{
	const struct routes key = { guid }, *pointer = &key;

	return SEARCH(&pointer, r->tables, r->count, by_switch);
}

const struct routes *routing_find(const struct routing *r, uint64_t guid)
{
	struct routes **at = find(r, guid);

	return at && (*at)->count ? *at : NULL;
}

uint16_t routing_lid(const struct routing *r, const struct inventory *inv,
		     const struct port *port)
{
	const struct routes *lids = routing_find(r, LIDS);
	size_t end = lids ? port_end_index(inv, port) : NO_END;
	uint16_t lid = lids && end < lids->count / 2 ?
			       (uint16_t)(lids->port[2 * end] |
					  lids->port[2 * end + 1] << 8) :
			       0;

	return lid ? lid : port->info.lid;
}

int64_t routing_since(const struct routing *r)
{
	int64_t latest = 0;

	for (size_t i = 0; i < r->count; i++)
		if (r->tables[i]->since > latest)
			latest = r->tables[i]->since;
	return latest;
}

struct fetch {
	struct routing *routing;
	size_t count; /* with those that are not sorted yet */
	struct json_reader json;
};

static bool take_table(const char *line, void *context)
{
	struct fetch *f = context;
	struct routes *table = routes_read(&f->json, line);

	if (!table)
		return false;
	if (find(f->routing, table->guid))
		free(table);
	else
		*APPEND(f->routing->tables, f->count) = table;
	return true;
}

bool routing_fetch(struct routing *r, struct client *client,
		   const struct status *status, uint64_t guid)
{
	struct fetch f = { r, r->count };
	json_t *request;
	bool ok;

	if (!status->routes || (guid && find(r, guid)))
		return true;
	request = json_pack("{ss}", "op", "routes");
	if (guid)
		json_object_set_new(request, "guids",
				    json_pack("[o]", guid_json(guid)));
	ok = client_ask(client, request, take_table, &f);
	r->count = f.count;
	SORT(r->tables, r->count, by_switch);
	json_reader_free(&f.json);
	return ok;
}

bool routing_fetch_all(struct routing *r, struct client *clients,
		       const struct snapshot *s)
{
	bool ok = true;

	for (size_t k = 0; k < s->heard.count; k++) {
		const struct status *status = s->sources[s->heard.list[k]];
		struct client *c = &clients[s->heard.list[k]];

		/* A stale collector has stale tables, which are better only than none. */
		if (k && is_stale(status))
			continue;
		if (!c->is_ready || !routing_fetch(r, c, status, 0)) {
			client_close(c);
			ok = false;
		}
	}
	return ok;
}

void routing_add_lids(struct routing *r, const struct fabric *fabric,
		      const struct inventory *inv, int64_t now)
{
	struct routes *lids =
		must(routes_create(LIDS, NULL, 4 * inv->n_slots, false));
	const struct port **ports = ports_of_ends(inv, fabric);

	lids->since = r->count ? routing_since(r) : now;
	for (size_t end = 0; end < 2 * inv->n_slots; end++) {
		if (!ports[end] || ports[end]->node->info.kind == SWITCH)
			continue;
		lids->port[2 * end] = (uint8_t)ports[end]->info.lid;
		lids->port[2 * end + 1] = (uint8_t)(ports[end]->info.lid >> 8);
	}
	free(ports);
	*APPEND(r->tables, r->count) = lids;
	SORT(r->tables, r->count, by_switch);
}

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
		if (!find(r, column_guid(row, 0)))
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
	SORT(all.tables, all.count, by_switch);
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

void routing_free(struct routing *r)
{
	while (r->count)
		free(r->tables[--r->count]);
	free(r->tables);
	r->tables = NULL;
}

struct shared_routing *routing_share(struct shared_routing *r)
{
	if (r)
		r->users++;
	return r;
}

void routing_release(struct shared_routing *r)
{
	if (!r || --r->users)
		return;
	routing_free(&r->routing);
	free(r);
}
