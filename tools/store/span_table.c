// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

#include "tools/model/inventory.h"
#include "search.h"

/* A span's rate check, in one number. */
static int64_t pack_rate_check(struct rate_check v)
{
	return (int64_t)v.reason << 32 | (int64_t)v.rate.width << 24 |
	       v.rate.speed << 16 | v.could_be.width << 8 | v.could_be.speed;
}

static struct rate unpack_rate(int64_t n)
{
	return (struct rate){ (uint8_t)(n >> 8) % N_WIDTHS,
			      (uint8_t)n % N_SPEEDS };
}

static struct rate_check unpack_rate_check(int64_t n)
{
	return (struct rate_check){ (uint8_t)(n >> 32) % N_REASONS,
				    unpack_rate(n >> 16), unpack_rate(n) };
}

/* From the columns for time, run and seq. */
static struct stamp column_stamp(const struct timeline *t, sqlite3_stmt *row,
				 int at)
{
	return stamp_after(t, sqlite3_column_int64(row, at),
			   column_text(row, at + 1),
			   (uint64_t)sqlite3_column_int64(row, at + 2));
}

static void load_sweeps(struct timeline *t, struct database *db, int64_t since,
			int64_t as_of)
{
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT time, runs.run, sweeps.seq, duration FROM sweeps"
		" LEFT JOIN runs ON runs.id = sweeps.run"
		" WHERE time BETWEEN ? AND ? ORDER BY sweeps.rowid",
		"ii", since, as_of);

	while (sql_next_row(db, row)) {
		struct stamp end = column_stamp(t, row, 0);

		*PUSH(&t->sweeps) = (struct sweep){
			end, end.time - sqlite3_column_int64(row, 3)
		};
	}
}

void spans_load(struct timeline *t, struct database *db, int64_t since,
		int64_t as_of)
{
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT guid, num, peer_guid, peer_num, condition, from_time, run, seq,"
		" to_time, id, onset, verdict, counters FROM spans INDEXED BY spans_by_end"
		" WHERE to_time >= ? AND from_time <= ? ORDER BY id",
		"ii", since, as_of);

	while (sql_next_row(db, row)) {
		int64_t to = sqlite3_column_int64(row, 8);
		const struct placed_span stored = {
			column_place(row, 0),
			(enum condition)sqlite3_column_int(row, 4),
			{ column_stamp(t, row, 5), to > as_of ? ONGOING : to,
			  sqlite3_column_int64(row, 9),
			  (uint8_t)sqlite3_column_int(row, 10),
			  unpack_rate_check(sqlite3_column_int64(row, 11)),
			  sqlite3_column_int(row, 12) & CABLE_COUNTERS },
		};

		if (stored.condition < N_CONDITIONS)
			timeline_restore(t, &stored);
	}
	t->last_span_id = sql_run(db, "SELECT max(id) FROM spans", "");
	load_sweeps(t, db, since, as_of);
}

struct stored_span span_to_store(const struct timeline *t,
				 const struct placed_span *span)
{
	struct stored_span stored = { *span };

	if (span->span.from.run)
		memcpy(stored.run, t->runs.list[span->span.from.run - 1].run,
		       sizeof(stored.run));
	return stored;
}

void span_store(struct database *db, const struct stored_span *stored)
{
	const struct time_span *s = &stored->placed.span;

	sql_run(db,
		"REPLACE INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		"igigiiiitiiii", s->id, PLACE_VALUES(stored->placed.place),
		(int64_t)stored->placed.condition, s->from.time, s->to,
		stored->run, (int64_t)s->from.seq, (int64_t)s->onset,
		pack_rate_check(s->rate_check), (int64_t)s->counters);
}

void sweep_store(struct database *db, const struct event *sweep)
{
	sql_run(db,
		"INSERT INTO sweeps VALUES (?, ?, (SELECT id FROM runs WHERE run = ?), ?)",
		"iiti", sweep->time, sweep->time - sweep_start(sweep),
		sweep->run, sweep->seq);
}

/* When each gap in the events ended, oldest first. */
struct gap_ends {
	int64_t *list;
	size_t count;
};

static int is_past_gap(const void *time, const void *end)
{
	return *(const int64_t *)time >= *(const int64_t *)end;
}

/* The end of the first gap since a link's latest event, or ONGOING. */
static int64_t next_gap(const struct gap_ends *gaps, const struct facts *facts)
{
	size_t i = LOWER_BOUND(&facts->link_news.time, gaps->list, gaps->count,
			       is_past_gap);

	return i < gaps->count ? gaps->list[i] : ONGOING;
}

static void end_in_gap(struct timeline *t, const struct gap_ends *gaps,
		       struct place place, enum condition condition)
{
	int64_t gap = next_gap(gaps, facts_at(t, place));

	if (gap != ONGOING)
		timeline_end(t, place, condition, gap);
}

static void replay_events(struct timeline *t, struct gap_ends *gaps,
			  struct database *db)
{
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT record FROM records WHERE type IN ('link', 'gap') ORDER BY time",
		"");
	struct json_reader json = { 0 };
	struct event event;

	while (sql_next_row(db, row)) {
		if (!event_read(&json, column_text(row, 0), &event))
			continue;
		if (event.type == EVENT_GAP)
			*PUSH(gaps) = event.time;
		else if (event.change == WENT_DOWN)
			end_in_gap(t, gaps,
				   place_of_ends(event.port, event.peer),
				   IS_DOWN);
		timeline_add(t, &event);
	}
	database_recover(db);
	json_reader_free(&json);
}

/*
 * A link whose return no event tells of has come back in the next gap, unless the
 * inventory knows better. The next look begins anew whatever still holds.
 */
static void end_untold(struct timeline *t, const struct gap_ends *gaps,
		       const struct inventory *inv, const struct facts *f)
{
	const struct known_cable *c = SEARCH(&f->place, inv->cables.list,
					     inv->cables.count, by_place);
	int64_t gap = next_gap(gaps, f);

	end_in_gap(t, gaps, f->place, IS_SLOW);
	if (!c || c->seen.last > gap || (!c->seen.last && gap != ONGOING))
		end_in_gap(t, gaps, f->place, IS_DOWN);
	else if (!c->seen.last && inv->looked > f->link_news.time)
		timeline_end(t, f->place, IS_DOWN, f->link_news.time);
}

void spans_derive(struct database *db)
{
	struct inventory inventory = { 0 };
	struct gap_ends gaps = { 0 };
	struct timeline t;

	timeline_init(&t);
	replay_events(&t, &gaps, db);
	inventory_load(&inventory, db, PRESENT);
	database_recover(db);
	for_each_in_table(struct facts, f, &t.facts)
		end_untold(&t, &gaps, &inventory, f);
	for_each_in(span, &t.changed)
		span_store(db, &(struct stored_span){ *span });
	timeline_free(&t);
	inventory_free(&inventory);
	free(gaps.list);
}
