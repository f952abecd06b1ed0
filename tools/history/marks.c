// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "marks.h"

#include <stdlib.h>

const char *const mark_names[N_MARK_KINDS] = { "repaired", "known",
					       "maintenance", "retired" };

void marks_load(struct marks *marks, struct database *db)
{
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT guid, num, peer_guid, peer_num, rowid, id, kind, time, until,"
		" ended, who, message, place, severity, cause, rate FROM marks"
		" WHERE undone IS NULL ORDER BY 1, 2, 3, 4, time",
		"");

	while (sql_next_row(db, row)) {
		int kind = FIND_WORD(mark_names, column_text(row, 6));
		struct rate rate = { 0 };

		rate_parse(column_text(row, 15), &rate);
		if (kind < 0)
			continue;
		*APPEND(marks->list, marks->count) = (struct mark){
			.place = column_place(row, 0),
			.row = sqlite3_column_int64(row, 4),
			.id = sqlite3_column_int64(row, 5),
			.kind = (enum mark_kind)kind,
			.time = sqlite3_column_int64(row, 7),
			.until = sqlite3_column_int64(row, 8),
			.ended = sqlite3_column_int64(row, 9),
			.who = column_copy(row, 10),
			.message = column_copy(row, 11),
			.place_text = column_copy(row, 12),
			.severity = column_copy(row, 13),
			.cause = column_copy(row, 14),
			.rate = rate,
		};
	}
}

void marks_free(struct marks *marks)
{
	for_each_mark(m, marks) {
		free(m->who);
		free(m->message);
		free(m->place_text);
		free(m->severity);
		free(m->cause);
	}
	free(marks->list);
	*marks = (struct marks){ 0 };
}

bool marks_equal(const struct marks *a, const struct marks *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (a->list[i].row != b->list[i].row ||
		    a->list[i].time != b->list[i].time ||
		    a->list[i].ended != b->list[i].ended)
			return false;
	return a->count == b->count;
}

struct marks marks_at(const struct marks *marks, struct place place)
{
	size_t low = 0, high = marks->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (place_order(&marks->list[middle].place, &place) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < marks->count &&
	       !place_order(&marks->list[high].place, &place))
		high++;
	return (struct marks){ high > low ? marks->list + low : NULL,
			       high - low };
}

json_t *mark_json(const struct mark *m)
{
	return json_pack("{sI ss so so ss ss}", "id", (json_int_t)m->id, "kind",
			 mark_names[m->kind], "time", time_json(m->time),
			 "until", time_json(m->until), "who", m->who, "message",
			 m->message);
}

int64_t mark_next_id(struct database *db)
{
	return sql_run(db, "SELECT max(id) FROM marks", "") + 1;
}

void mark_store(struct database *db, const struct mark *m)
{
	sql_run(db,
		"INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		" NULL, NULL)",
		"itintttgigittt", m->id, mark_names[m->kind], m->time, m->until,
		m->who, m->message, m->place_text, PLACE_VALUES(m->place),
		m->severity, m->cause,
		m->rate.width ? rate_text(m->rate).s : NULL);
}

bool mark_undo(struct database *db, int64_t id, int64_t now)
{
	sql_run(db,
		"UPDATE marks SET undone = ? WHERE id = ? AND undone IS NULL",
		"ii", now, id);
	return !db->failed && sqlite3_changes(db->sql);
}

void mark_end(struct database *db, int64_t row, int64_t id, int64_t now)
{
	sql_run(db,
		"UPDATE marks SET ended = ? WHERE rowid = ? AND id = ? AND ended IS NULL",
		"iii", now, row, id);
}
