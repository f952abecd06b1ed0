/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An open history database: its file, transactions and statements. */
#ifndef IBWATCH_DATABASE_H
#define IBWATCH_DATABASE_H

#include <sqlite3.h>

#include "tools/client/client.h"

#define SCHEMA_VERSION 3
#define PACKAGED_DB "/var/lib/ibwatch/history.db"

enum access {
	READER, /* of a private, upgraded copy if the schema is older */
	WRITER, /* of marks or notices, beside the owner */
	OWNER, /* creates and upgrades the file, and locks out other owners */
};

struct database {
	const char *path;
	sqlite3 *sql;
	int lock; /* the owner's, or -1 */
	int version; /* of the schema */
	struct statement {
		const char *text;
		sqlite3_stmt *prepared;
	} * statements;
	size_t n_statements;
	/* After a failure statements do nothing, until the transaction ends. */
	bool failed;
	bool damaged; /* some failure was the file's fault */
	bool log_waits; /* a reader has kept the owner from emptying it */
	struct fault fault;
};

/* Times are Unix time in ms, and 0 while there is none. */
struct extent {
	struct position last;
	int64_t begin, end; /* of the events */
	int64_t steady; /* see steady_clock.h */
	int64_t looked,
		judged; /* the times of the inventory and the findings */
};

/* Whatever this returns, the database must be closed. It may be closed twice. */
bool database_open(struct database *db, const char *path, enum access access);
void database_close(struct database *db);

/* For the owner: checks all of the file, and brings its schema up to date. */
bool database_prepare(struct database *db);
/* Whether the path still leads to the owner's file. */
bool database_is_in_place(const struct database *db);
/* SQLite reads zeros for the missing end of a page, and may never notice. */
bool database_is_cut_short(struct database *db);
/* The bytes that are free on its disk. */
int64_t database_room(const struct database *db);

/* Deleting needs room too, so this fails a transaction that takes the last of the disk. */
void database_keep_reserve(struct database *db);

void database_begin(struct database *db, enum access access);
/* Commits, unless something has failed. Returns whether it did. */
bool database_end(struct database *db);

/* Copies the rows of a query to a table of another database, as far as it can. */
void copy_rows(struct database *from, const char *query, int64_t parameter,
	       struct database *to, const char *table);

/* Lets statements go on after a failure, if it was damage. Says whether it was. */
bool database_recover(struct database *db);

struct extent extent_load(struct database *db);
void extent_save(struct database *db, const struct extent *extent);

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

#endif
