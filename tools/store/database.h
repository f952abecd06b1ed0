/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An open history database: its file, transactions and statements. */
#ifndef IBWATCH_DATABASE_H
#define IBWATCH_DATABASE_H

#include "tools/util/fail.h"

#define SCHEMA_VERSION 4
#define PACKAGED_DB "/var/lib/ibwatch/history.db"

enum access {
	READER, /* of a private, upgraded copy if the schema is older */
	WRITER, /* of marks or notices, beside the owner */
	OWNER, /* creates and upgrades the file, and locks out other owners */
};

struct database {
	const char *path;
	struct sqlite3 *sql;
	int lock; /* the owner's, or -1 */
	int version; /* of the schema */
	struct statement {
		const char *text;
		struct sqlite3_stmt *prepared;
	} * statements;
	size_t n_statements;
	/* After a failure statements do nothing, until the transaction ends. */
	bool failed;
	bool damaged; /* some failure was the file's fault */
	bool log_waits; /* a reader has kept the owner from emptying it */
	struct fault fault;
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
/* Events come first, so traffic and routes are then not stored. */
static inline bool database_lacks_room(const struct database *db)
{
	return database_room(db) < 64 << 20;
}

/* Deleting needs room too, so this fails a transaction that takes the last of the disk. */
void database_keep_reserve(struct database *db);

void database_begin(struct database *db, enum access access);
/* Commits, unless something has failed. Returns whether it did. */
bool database_end(struct database *db);

/* Lets statements go on after a failure, if it was damage. Says whether it was. */
bool database_recover(struct database *db);

/* It changes whenever another connection has committed. */
int64_t database_edition(struct database *db);
/* Whether anything at all can be read from it, whatever its schema. */
bool database_is_legible(struct database *db);

/*
 * Closes a database that has been moved or removed. Unless another file has taken
 * its path, it first makes one there with all that a judgement needs: the marks,
 * the open incidents and the last day.
 */
void database_hand_over(struct database *db);

/* housekeeping.c: forgets old events, converts those of schema 1, and gives the room back. */

/* How long things are kept. The second is never the longer. */
struct keep {
	int64_t events_ms, series_ms;
};

/* Start it zeroed, and again for each new file. */
struct housekeeping {
	int64_t rows; /* in a step; fewer on a full disk */
	int64_t converted; /* the last row, or -1 after all */
	int64_t due; /* monotonic */
};

/*
 * Does one small step, if one is due. Returns whether there is more to do at
 * once. A step that fails is tried again later.
 */
bool keep_house(struct housekeeping *h, struct database *db,
		const struct keep *keep);

#endif
