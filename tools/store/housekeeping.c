// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "database.h"

#include <inttypes.h>

#include "sql.h"
#include "tools/model/routing.h"
#include "tools/model/series.h"

#define FIRST_ROWS 16
#define MOST_ROWS 4096
#define PERIOD_MS 60000
#define INCREMENTAL 2 /* of PRAGMA auto_vacuum */

/* Runs a statement with a time and a limit. Returns whether it reached the limit. */
static bool delete_some(struct database *db, const char *text, int64_t before,
			int64_t rows)
{
	sql_run(db, text, "ii", before, rows);
	return sqlite3_changes(db->sql) == rows;
}

static bool prune(struct database *db, const struct keep *keep, int64_t rows)
{
	struct extent e = extent_load(db);
	int64_t now = e.steady < e.end ? e.steady : e.end;
	int64_t oldest = now - keep->events_ms;

	if (e.begin < oldest) {
		e.begin = oldest;
		extent_save(db, &e);
	}
	inventory_prune(db, oldest);
	return events_prune(db, oldest, rows) ||
	       delete_some(
		       db,
		       "DELETE FROM spans WHERE id IN (SELECT id FROM spans WHERE to_time < ? LIMIT ?)",
		       oldest, rows) ||
	       delete_some(
		       db,
		       "DELETE FROM incidents WHERE (finding, opened) IN (SELECT finding, opened FROM incidents WHERE closed < ? LIMIT ?)",
		       oldest, rows) ||
	       delete_some(
		       db,
		       "DELETE FROM sweeps WHERE rowid IN (SELECT rowid FROM sweeps WHERE time < ? LIMIT ?)",
		       now - keep->series_ms, rows) ||
	       steps_prune(db, now - keep->series_ms, rows) ||
	       routing_prune(db, now - keep->series_ms, rows);
}

static bool shrink(struct database *db, int64_t rows)
{
	char text[64];

	if (sql_run(db, "PRAGMA auto_vacuum", "") != INCREMENTAL)
		return false;
	sprintf(text, "PRAGMA incremental_vacuum(%" PRId64 ")", rows / 8 + 1);
	sql_script(db, text);
	return sql_run(db, "PRAGMA freelist_count", "");
}

/* A file of schema 1 can shrink only once it has been rewritten as a whole. */
static void rewrite_if_old(struct database *db)
{
	int64_t pages = sql_run(db, "PRAGMA page_count", "") -
			sql_run(db, "PRAGMA freelist_count", "");

	if (sql_run(db, "PRAGMA auto_vacuum", "") != INCREMENTAL &&
	    database_room(db) / 2 > pages * sql_run(db, "PRAGMA page_size", ""))
		sql_script(db, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
	database_end(db);
}

bool keep_house(struct housekeeping *h, struct database *db,
		const struct keep *keep)
{
	int64_t period = keep->series_ms / 4 < PERIOD_MS ? keep->series_ms / 4 :
							   PERIOD_MS;
	int64_t converted = h->converted;
	bool more;

	if (now_ns() < h->due)
		return false;
	h->rows = h->rows ? h->rows : FIRST_ROWS;
	database_begin(db, OWNER);
	more = prune(db, keep, h->rows);
	if (!more && converted >= 0 &&
	    !(more = events_convert(db, &converted, h->rows)))
		converted = -1;
	more |= shrink(db, h->rows);
	if (!database_end(db)) {
		h->due = h->rows > 1 ? 0 : now_ns() + SECOND;
		h->rows = (h->rows + 3) / 4;
		return !h->due;
	}
	h->converted = converted;
	/* A row can dirty a page, which the log and the file then both need. */
	if (h->rows < MOST_ROWS && h->rows * 2048 < database_room(db))
		h->rows *= 2;
	if (more)
		return true;
	rewrite_if_old(db);
	h->due = now_ns() +
		 (db->log_waits && period > 1000 ? 1000 : period) * MS;
	return false;
}
