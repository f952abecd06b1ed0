// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

#include <endian.h>
#include <stdio.h>

struct extent extent_load(struct database *db)
{
	sqlite3_stmt *row = sql_query(db, "SELECT * FROM extent", "");
	struct extent e = { 0 };
	int64_t *times[] = { &e.begin, &e.end, &e.steady, &e.looked,
			     &e.judged };

	if (!sql_next_row(db, row))
		return e;
	snprintf(e.last.run, sizeof(e.last.run), "%s", column_text(row, 0));
	e.last.seq = (uint64_t)sqlite3_column_int64(row, 1);
	for (int i = 0; i < 5; i++)
		*times[i] = sqlite3_column_int64(row, 2 + i);
	sqlite3_reset(row);
	return e;
}

void extent_save(struct database *db, const struct extent *e)
{
	sql_run(db,
		"UPDATE extent SET run = ?, seq = ?, begin_time = ?, end_time = ?,"
		" steady_time = ?, inventory_time = ?, findings_time = ?",
		"tiiiiii", e->last.run, e->last.seq, e->begin, e->end,
		e->steady, e->looked, e->judged);
}

struct stored_runs runs_load(struct database *db)
{
	sqlite3_stmt *row =
		sql_query(db,
			  "SELECT run, seq, end_time, socket FROM runs"
			  " WHERE socket IS NOT NULL ORDER BY id",
			  "");
	struct stored_runs runs = { 0 };

	while (sql_next_row(db, row)) {
		struct stored_run *r = PUSH(&runs);
		struct position *last = &r->progress.last;

		snprintf(last->run, sizeof(last->run), "%s",
			 column_text(row, 0));
		last->seq = (uint64_t)sqlite3_column_int64(row, 1);
		r->progress.end = sqlite3_column_int64(row, 2);
		r->socket = copy_text(column_text(row, 3));
	}
	return runs;
}

void run_store(struct database *db, const char *socket,
	       const struct progress *p)
{
	sql_run(db, "INSERT OR IGNORE INTO runs (run) VALUES (?)", "t",
		p->last.run);
	sql_run(db,
		"UPDATE runs SET seq = ?, end_time = ?, socket = ? WHERE run = ?",
		"iitt", p->last.seq, p->end, socket, p->last.run);
}

/* The counts are stored as little-endian numbers. This converts either way. */
static void swap_counts(struct port_totals *p)
{
	for (int c = 0; c < N_TOTALS; c++) {
		p->counts.told[c] = htole64(p->counts.told[c]);
		p->counts.raw[c] = htole64(p->counts.raw[c]);
	}
}

void totals_store(struct database *db, const char *socket,
		  const struct stored_totals *changed)
{
	for_each_in(one, changed) {
		struct port_totals p = *one;

		swap_counts(&p);
		sql_run(db, "REPLACE INTO totals VALUES (?, ?, ?, ?, ?, ?)",
			"tgitib", socket, p.port.guid[0],
			(int64_t)p.port.num[0], p.run, (int64_t)p.has_baseline,
			(const char *)&p.counts, sizeof(p.counts));
	}
	if (changed->status)
		sql_run(db, "REPLACE INTO notes VALUES ('status of ' || ?, ?)",
			"tt", socket, changed->status);
}

struct stored_totals totals_load(struct database *db, const char *socket)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT json FROM notes WHERE subject = 'status of ' || ?",
		"t", socket);
	struct stored_totals all = { 0 };

	while (sql_next_row(db, row))
		all.status = copy_text(column_text(row, 0));
	row = sql_query(
		db,
		"SELECT guid, num, run, has_baseline, counts FROM totals WHERE socket = ?",
		"t", socket);
	while (sql_next_row(db, row)) {
		struct port_totals *p = PUSH(&all);

		p->port.guid[0] = column_guid(row, 0);
		p->port.num[0] = (uint8_t)sqlite3_column_int(row, 1);
		snprintf(p->run, sizeof(p->run), "%s", column_text(row, 2));
		p->has_baseline = sqlite3_column_int(row, 3);
		if (sqlite3_column_bytes(row, 4) == sizeof(p->counts))
			memcpy(&p->counts, sqlite3_column_blob(row, 4),
			       sizeof(p->counts));
		swap_counts(p);
	}
	return all;
}
