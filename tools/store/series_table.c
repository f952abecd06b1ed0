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

/* `room` is the rows that the step has memory for. */
static void read_step(struct database *db, struct step *step, size_t *room,
		      int64_t first_row, int64_t last_row)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT id, data FROM samples WHERE id BETWEEN ? AND ?",
		"ii", first_row, last_row);
	size_t rows = 0;

	while (sql_next_row(db, row)) {
		size_t at = (size_t)(sqlite3_column_int64(row, 0) - first_row);
		const void *data = sqlite3_column_blob(row, 1);
		size_t len = (size_t)sqlite3_column_bytes(row, 1);

		if (at < rows || at >= END_LIMIT / 256 || !len ||
		    len > ROW_SIZE)
			continue;
		if (at >= *room) {
			*room = 2 * at + 1;
			step->data =
				must(realloc(step->data, *room * ROW_SIZE));
		}
		memset(step->data + rows * ROW_SIZE, 0, (at - rows) * ROW_SIZE);
		memset(mempcpy(step->data + at * ROW_SIZE, data, len), 0,
		       ROW_SIZE - len);
		rows = at + 1;
	}
	step->count = rows * (ROW_SIZE / sample_size[step->series]);
}

void steps_read(struct database *db, const struct step_filter *f)
{
	size_t ends_in_row = ROW_SIZE / sample_size[f->series], room = 0;
	size_t first = f->cable ? end_index(f->cable, 0) / ends_in_row : 0;
	struct step step = { f->series, .first = first * ends_in_row };
	sqlite3_stmt *row;

	row = sql_query(
		db,
		"SELECT id, from_time, to_time FROM steps WHERE series = ?"
		" AND to_time > ? AND from_time < ? AND id < 1 << 40"
		" ORDER BY from_time",
		"iii", (int64_t)f->series, f->since, f->until);
	while (sql_next_row(db, row)) {
		int64_t id = sqlite3_column_int64(row, 0) * ROWS_IN_STEP +
			     (int64_t)first;

		step.from = sqlite3_column_int64(row, 1);
		step.to = sqlite3_column_int64(row, 2);
		read_step(db, &step, &room, id,
			  f->cable ? id : id + ROWS_IN_STEP - 1);
		if (!db->failed)
			f->take(&step, f->context);
	}
	database_recover(db);
	free(step.data);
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
