// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

/* A step is cut into rows that fill a page, so that one cable's are quick to find. */
#define ROW_SIZE 3936
#define ROWS_IN_STEP 65536
#define END_LIMIT (1 << 22)

static bool is_blank(const uint8_t *bytes, size_t size)
{
	return !*bytes && !memcmp(bytes, bytes + 1, size - 1);
}

void step_save(struct database *db, const struct step *step)
{
	size_t size = step_size(step);
	int64_t id;

	if (!size)
		return;
	sql_run(db, "INSERT OR IGNORE INTO steps VALUES (NULL, ?, ?, 0)", "ii",
		(int64_t)step->series, step->from);
	id = sql_run(db,
		     "SELECT id FROM steps WHERE series = ? AND from_time = ?"
		     " AND to_time != ?",
		     "iii", (int64_t)step->series, step->from, step->to);
	if (!id)
		return;
	sql_run(db, "UPDATE steps SET to_time = ? WHERE id = ?", "ii", step->to,
		id);
	for (size_t at = 0; at < size; at += ROW_SIZE) {
		size_t len = size - at < ROW_SIZE ? size - at : ROW_SIZE;

		if (!is_blank(step->data + at, len))
			sql_run(db, "REPLACE INTO samples VALUES (?, ?)", "ib",
				id * ROWS_IN_STEP + (int64_t)(at / ROW_SIZE),
				step->data + at, len);
	}
}

/* A step as it is being read, and the rows of it that are wanted. */
struct reader {
	struct step step;
	size_t room; /* the rows that it has memory for */
	bool wanted[END_LIMIT / 256];
	size_t n_rows; /* up to the last that is wanted */
};

static void make_room(struct reader *r, size_t rows)
{
	if (rows <= r->room)
		return;
	r->room = 2 * rows;
	r->step.data = must(realloc(r->step.data, r->room * ROW_SIZE));
}

/* Reads a run of rows. One that is not stored is blank. Returns how far they reach. */
static size_t read_rows(struct database *db, struct reader *r, int64_t step,
			size_t first, size_t end)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT id, data FROM samples WHERE id >= ? AND id < ?",
		"ii", step + (int64_t)first, step + (int64_t)end);
	size_t next = first;

	while (sql_next_row(db, row)) {
		size_t at = (size_t)(sqlite3_column_int64(row, 0) - step);
		const void *data = sqlite3_column_blob(row, 1);
		size_t len = (size_t)sqlite3_column_bytes(row, 1);

		if (at < next || at >= end || !len || len > ROW_SIZE)
			continue;
		make_room(r, at + 1);
		memset(r->step.data + next * ROW_SIZE, 0,
		       (at - next) * ROW_SIZE);
		memset(mempcpy(r->step.data + at * ROW_SIZE, data, len), 0,
		       ROW_SIZE - len);
		next = at + 1;
	}
	return next;
}

/* With only some ends wanted, the others are left as they happen to be. */
static void read_step(struct database *db, struct reader *r, int64_t step,
		      bool is_whole)
{
	size_t rows = is_whole ?
			      read_rows(db, r, step, 0, ARRAY_SIZE(r->wanted)) :
			      r->n_rows;

	for (size_t first = 0, end; !is_whole && first < rows;
	     first = end + 1) {
		size_t next;

		for (end = first; end < rows && r->wanted[end];)
			end++;
		if (end == first)
			continue;
		make_room(r, end);
		next = read_rows(db, r, step, first, end);
		memset(r->step.data + next * ROW_SIZE, 0,
		       (end - next) * ROW_SIZE);
	}
	r->step.count = rows * (ROW_SIZE / sample_size[r->step.series]);
}

void steps_read(struct database *db, const struct step_filter *f)
{
	struct reader r = { .step.series = f->series };
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT id, from_time, to_time FROM steps WHERE series = ?"
		" AND to_time > ? AND from_time < ? AND id < 1 << 40 ORDER BY from_time",
		"iii", (int64_t)f->series, f->since, f->until);
	int64_t next = 0;

	for (size_t i = 0; i < f->n_ends; i++) {
		size_t at = f->ends[i] / (ROW_SIZE / sample_size[f->series]);

		if (at >= ARRAY_SIZE(r.wanted))
			continue;
		r.wanted[at] = true;
		r.n_rows = MAX(r.n_rows, at + 1);
	}
	while (sql_next_row(db, row)) {
		r.step.from = sqlite3_column_int64(row, 1);
		r.step.to = sqlite3_column_int64(row, 2);
		r.step.count = 0;
		if (r.step.from >= next) {
			read_step(db, &r,
				  sqlite3_column_int64(row, 0) * ROWS_IN_STEP,
				  !f->ends);
			next = f->spacing ? r.step.from + f->spacing : 0;
		}
		if (!db->failed)
			f->take(&r.step, f->context);
	}
	database_recover(db);
	free(r.step.data);
}

bool steps_prune(struct database *db, int64_t before, int64_t limit)
{
	int64_t id = sql_run(db,
			     "SELECT id FROM steps WHERE to_time < ? LIMIT 1",
			     "i", before);

	if (!id)
		return false;
	sql_run(db,
		"DELETE FROM samples WHERE id IN"
		" (SELECT id FROM samples WHERE id BETWEEN ? AND ? LIMIT ?)",
		"iii", id * ROWS_IN_STEP, (id + 1) * ROWS_IN_STEP - 1, limit);
	if (sqlite3_changes(db->sql) < limit)
		sql_run(db, "DELETE FROM steps WHERE id = ?", "i", id);
	return true;
}
