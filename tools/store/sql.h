/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the files of this folder share. No other sees SQLite. */
#ifndef IBWATCH_SQL_H
#define IBWATCH_SQL_H

#include <sqlite3.h>

#include "store.h"

/*
 * A statement, which is prepared once for each address of a text. `types` has a
 * letter for each parameter: i for an int64_t, and g for a GUID; n and G for the
 * same where 0 is NULL; t for a text that outlives the statement's use; and b for
 * such bytes and then their size_t.
 */
sqlite3_stmt *sql_query(struct database *db, const char *text,
			const char *types, ...);
bool sql_next_row(struct database *db, sqlite3_stmt *query);
/* Runs a statement to its end. Returns the first value that it gave, or 0. */
int64_t sql_finish(struct database *db, sqlite3_stmt *query);
#define sql_run(db, ...) sql_finish(db, sql_query(db, __VA_ARGS__))
/* Any number of statements, without parameters. */
void sql_script(struct database *db, const char *text);

const char *column_text(sqlite3_stmt *row, int column);
uint64_t column_guid(sqlite3_stmt *row, int column);
/* A cleaned copy of a text that anyone may have written. */
char *column_copy(sqlite3_stmt *row, int column);

/* From four columns, and as four parameters of the types "gigi". */
struct place column_place(sqlite3_stmt *row, int column);
#define PLACE_VALUES(p) \
	(p).guid[0], (int64_t)(p).num[0], (p).guid[1], (int64_t)(p).num[1]

/* Copies the rows of a query to a table of another database, as far as it can. */
void copy_rows(struct database *from, const char *query, int64_t parameter,
	       struct database *to, const char *table);

/* The counters that have a column in `errors`, in this order. */
#define STORED_COUNTERS COUNTER_RANGE(SYMBOL_ERRORS, VL15_DROPPED)

/*
 * Brings an empty or older database to the present schema. It moves no event,
 * and so needs little time and room; event_table.c does that in steps.
 */
void schema_upgrade(struct database *db);
/* Gives the records of schema 1 their columns. *after starts at 0. */
bool events_convert(struct database *db, int64_t *after, int64_t limit);

#define INCIDENT_ROW \
	"SELECT finding, opened, closed, drained, outcome, at_fault, "
/* From a row that starts so, and the JSON of its memory or of its finding. */
struct incident column_incident(sqlite3_stmt *row, const json_t *json);

/* Gives a history of schema 2 its spans, from its link events. */
void spans_derive(struct database *db);
/* Gives the incidents of schema 3 their memory, and a history of schema 2 its incidents. */
void incidents_derive(struct database *db);

void inventory_prune(struct database *db, int64_t before);
/* Each deletes about `limit` rows, and returns whether there may be more to delete. */
bool events_prune(struct database *db, int64_t before, int64_t limit);
bool steps_prune(struct database *db, int64_t before, int64_t limit);
bool routing_prune(struct database *db, int64_t before, int64_t limit);

#endif
