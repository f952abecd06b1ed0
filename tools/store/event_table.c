// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB

#include <stdlib.h>

#include "sql.h"
#include "tools/model/timeline.h"
#include "tools/util/json_tree.h"

enum { ENDS, TIME, SEQ, RUN, INTERVAL, FLAGS, AT_LEAST, FIRST_AMOUNT };

struct pair {
	int64_t id;
	struct end port, peer;
};

struct reading_state {
	struct database *db;
	const struct event_filter *filter;
	struct pair *pairs; /* the wanted ones, by id */
	size_t n_pairs;
	char **runs; /* by id */
	size_t n_runs;
	struct json_reader json;
	bool lost;
};

static void recover(struct reading_state *r)
{
	r->lost |= database_recover(r->db);
}

static struct end column_end(sqlite3_stmt *row, int at)
{
	bool none = sqlite3_column_type(row, at + 2) == SQLITE_NULL;

	return (struct end){ column_guid(row, at),
			     none ? NULL : column_copy(row, at + 2),
			     (uint8_t)sqlite3_column_int(row, at + 1) };
}

static void pair_free(struct pair *pair)
{
	free((char *)pair->port.name);
	free((char *)pair->peer.name);
}

static void load_pairs(struct reading_state *r)
{
	sqlite3_stmt *row =
		sql_query(r->db, "SELECT * FROM ends ORDER BY id", "");
	const struct event_filter *f = r->filter;

	while (sql_next_row(r->db, row))
		if (!f->wants || f->wants(column_guid(row, 1), f->context) ||
		    f->wants(column_guid(row, 4), f->context))
			*APPEND(r->pairs, r->n_pairs) =
				(struct pair){ sqlite3_column_int64(row, 0),
					       column_end(row, 1),
					       column_end(row, 4) };
	recover(r);
	row = sql_query(r->db, "SELECT run FROM runs ORDER BY id", "");
	while (sql_next_row(r->db, row))
		*APPEND(r->runs, r->n_runs) = column_copy(row, 0);
	recover(r);
}

static void state_free(struct reading_state *r)
{
	while (r->n_pairs)
		pair_free(&r->pairs[--r->n_pairs]);
	while (r->n_runs)
		free(r->runs[--r->n_runs]);
	free(r->pairs);
	free(r->runs);
	json_reader_free(&r->json);
}

static void take_errors(struct reading_state *r, const struct pair *pair,
			sqlite3_stmt *row)
{
	size_t run = (size_t)sqlite3_column_int64(row, RUN) - 1;
	struct event event = {
		EVENT_ERRORS,
		.seq = (uint64_t)sqlite3_column_int64(row, SEQ),
		.time = sqlite3_column_int64(row, TIME),
		.run = run < r->n_runs ? r->runs[run] : NULL,
		.port = pair->port,
		.peer = pair->peer,
		.interval_ms = sqlite3_column_int64(row, INTERVAL),
		.flags = (unsigned int)sqlite3_column_int(row, FLAGS) &
			 (BIT(N_FLAGS) - 1),
		.at_least = (counter_set)sqlite3_column_int(row, AT_LEAST) &
			    STORED_COUNTERS,
	};
	uint64_t any = 0;

	for_each_counter(c, STORED_COUNTERS)
		any |= event.amount[c] =
			(uint64_t)sqlite3_column_int64(row, FIRST_AMOUNT + c);
	if (any && pair->port.name)
		r->filter->take(&event, r->filter->context);
	else
		r->lost = true;
}

static void take_record(struct reading_state *r, sqlite3_stmt *row)
{
	const struct event_filter *f = r->filter;
	struct event event;

	if (!event_read(&r->json, column_text(row, 1), &event))
		r->lost = true;
	else if (event.type == EVENT_GAP || (event.time >= f->window.since &&
					     event.time <= f->window.until))
		f->take(&event, f->context);
}

static sqlite3_stmt *query_records(struct reading_state *r)
{
	return sql_query(
		r->db,
		"SELECT time, record FROM records WHERE time >= ? ORDER BY time",
		"i", r->filter->window.since);
}

/* Port by port, so that damage costs only the rest of one port's errors. */
static void read_by_port(struct reading_state *r)
{
	sqlite3_stmt *row;

	for (const struct pair *p = r->pairs; p < r->pairs + r->n_pairs; p++) {
		row = sql_query(r->db,
				"SELECT * FROM errors WHERE ends = ?"
				" AND time BETWEEN ? AND ?",
				"iii", p->id, r->filter->window.since,
				r->filter->window.until);
		while (sql_next_row(r->db, row))
			take_errors(r, p, row);
		recover(r);
	}
	for (row = query_records(r); sql_next_row(r->db, row);)
		take_record(r, row);
}

static void read_by_time(struct reading_state *r)
{
	sqlite3_stmt *errors, *records = query_records(r);
	bool have_record = sql_next_row(r->db, records);

	sql_script(r->db, "DROP TABLE IF EXISTS temp.wanted;"
			  "CREATE TEMP TABLE wanted (id INTEGER PRIMARY KEY)");
	for (size_t i = 0; i < r->n_pairs; i++)
		sql_run(r->db, "INSERT INTO wanted VALUES (?)", "i",
			r->pairs[i].id);
	errors = sql_query(r->db,
			   "SELECT errors.* FROM wanted CROSS JOIN errors"
			   " ON ends = id WHERE time BETWEEN ? AND ?"
			   " ORDER BY time, seq",
			   "ii", r->filter->window.since,
			   r->filter->window.until);
	while (sql_next_row(r->db, errors)) {
		const struct pair key = { sqlite3_column_int64(errors, ENDS) };

		for (;
		     have_record && sqlite3_column_int64(records, 0) <=
					    sqlite3_column_int64(errors, TIME);
		     have_record = sql_next_row(r->db, records))
			take_record(r, records);
		take_errors(r,
			    bsearch(&key, r->pairs, r->n_pairs, sizeof(key),
				    by_number),
			    errors);
	}
	for (; have_record; have_record = sql_next_row(r->db, records))
		take_record(r, records);
}

bool events_read(struct database *db, const struct event_filter *filter)
{
	struct reading_state r = { db, filter };

	load_pairs(&r);
	if (filter->in_order && r.n_pairs)
		read_by_time(&r);
	else
		read_by_port(&r);
	recover(&r);
	state_free(&r);
	return r.lost || db->damaged || database_is_cut_short(db);
}

void ends_read(struct database *db, event_fn *take, void *context)
{
	const struct event_filter all = { .window.until = PRESENT,
					  .take = take,
					  .context = context };
	struct reading_state r = { db, &all };
	sqlite3_stmt *row;

	load_pairs(&r);
	/* Events of schema 1 that are still to be converted have no pair. */
	for (row = sql_query(
		     db, "SELECT time, record FROM records WHERE ends IS NULL",
		     "");
	     sql_next_row(db, row);)
		take_record(&r, row);
	for (const struct pair *p = r.pairs; p < r.pairs + r.n_pairs; p++)
		take(&(struct event){ .port = p->port, .peer = p->peer },
		     context);
	recover(&r);
	state_free(&r);
}

static int64_t id_of_ends(struct database *db, const struct event *e)
{
#define ENDS_OF(e)                                                        \
	"gitgit", (e)->port.guid, (int64_t)(e)->port.num, (e)->port.name, \
		(e)->peer.guid, (int64_t)(e)->peer.num, (e)->peer.name
	int64_t id = sql_run(
		db,
		"SELECT id FROM ends WHERE guid = ? AND num = ? AND name = ?"
		" AND peer_guid = ? AND peer_num = ? AND peer_name IS ?",
		ENDS_OF(e));

	if (id)
		return id;
	sql_run(db, "INSERT INTO ends VALUES (NULL, ?, ?, ?, ?, ?, ?)",
		ENDS_OF(e));
	return sqlite3_last_insert_rowid(db->sql);
}

static int64_t id_of_run(struct database *db, const char *run)
{
	int64_t id = sql_run(db, "SELECT id FROM runs WHERE run = ?", "t", run);

	if (id || !run)
		return id;
	sql_run(db, "INSERT INTO runs (run) VALUES (?)", "t", run);
	return sqlite3_last_insert_rowid(db->sql);
}

/* Returns false if the columns cannot hold the event. */
static bool store_in_columns(struct database *db, const struct event *e,
			     int64_t ends)
{
	counter_set set = counters_nonzero(e->amount, ALL_COUNTERS);
	sqlite3_stmt *insert;

	if (e->type != EVENT_ERRORS || !set ||
	    ((set | e->at_least) & ~STORED_COUNTERS))
		return false;
	insert = sql_query(
		db,
		"INSERT OR IGNORE INTO errors VALUES (?, ?, ?, ?, ?, ?, ?,"
		" ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		"iiiniii", ends, e->time, e->seq, id_of_run(db, e->run),
		e->interval_ms, (int64_t)e->flags, e->at_least);
	for_each_counter(c, insert ? STORED_COUNTERS : 0)
		sqlite3_bind_int64(insert, FIRST_AMOUNT + c + 1,
				   (int64_t)e->amount[c]);
	sql_finish(db, insert);
	return sqlite3_changes(db->sql);
}

void event_store(struct database *db, const struct event *event)
{
	int64_t ends = event->port.name ? id_of_ends(db, event) : 0;
	struct buf record = { 0 };

	if (store_in_columns(db, event, ends))
		return;
	event_write(&record, event);
	sql_run(db, "INSERT INTO records VALUES (?, ?, rtrim(?, x'0a'), ?)",
		"ittn", event->time, event_names[event->type],
		buf_text(&record), ends);
	buf_free(&record);
}

bool events_prune(struct database *db, int64_t before, int64_t limit)
{
	int deleted;

	sql_run(db,
		"DELETE FROM errors WHERE (ends, time, seq) IN (SELECT ends, time, seq"
		" FROM ends CROSS JOIN errors ON ends = id WHERE time < ? LIMIT ?)",
		"ii", before, limit);
	deleted = sqlite3_changes(db->sql);
	sql_run(db,
		"DELETE FROM records WHERE rowid IN"
		" (SELECT rowid FROM records WHERE time < ? LIMIT ?)",
		"ii", before, limit - deleted);
	deleted += sqlite3_changes(db->sql);
	if (deleted && deleted < limit)
		sql_run(db,
			"DELETE FROM ends WHERE id IN (SELECT id FROM ends AS e"
			" WHERE NOT EXISTS (SELECT 1 FROM errors WHERE ends = e.id)"
			" AND NOT EXISTS (SELECT 1 FROM records WHERE ends = e.id) LIMIT ?)",
			"i", limit);
	return deleted == limit;
}

/* Whether the `events` view would give this record back from the columns. */
static bool survives(const char *record, const struct event *event)
{
	json_t *before = json_loads(record, 0, NULL), *after, *value;
	struct buf written = { 0 };
	const char *key;
	bool same;

	event_write(&written, event);
	after = json_loads(buf_text(&written), 0, NULL);
	same = before && json_object_size(before) == json_object_size(after);
	json_object_foreach(before, key, value)
		same &= json_is_number(value) ?
				json_number_value(value) ==
						get_real(after, key) &&
					json_object_get(after, key) :
				json_equal(value, json_object_get(after, key));
	json_decref(before);
	json_decref(after);
	buf_free(&written);
	return same;
}

static void convert(struct database *db, int64_t rowid, const char *record,
		    struct json_reader *json)
{
	struct event event;
	int64_t ends;

	if (!event_read(json, record, &event) || !event.port.name)
		return;
	ends = id_of_ends(db, &event);
	if (survives(record, &event) && store_in_columns(db, &event, ends))
		sql_run(db, "DELETE FROM records WHERE rowid = ?", "i", rowid);
	else
		sql_run(db, "UPDATE records SET ends = ? WHERE rowid = ?", "ii",
			ends, rowid);
}

bool events_convert(struct database *db, int64_t *after, int64_t limit)
{
	sqlite3_stmt *row =
		sql_query(db,
			  "SELECT rowid, record FROM records"
			  " WHERE rowid > ? AND ends IS NULL LIMIT ?",
			  "ii", *after, limit);
	struct json_reader json = { 0 };

	for (; sql_next_row(db, row); limit--) {
		*after = sqlite3_column_int64(row, 0);
		convert(db, *after, column_text(row, 1), &json);
	}
	json_reader_free(&json);
	return !limit;
}
