/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The history database: the plugin's own records, and how far they reach. */
#ifndef IBWATCH_DATABASE_H
#define IBWATCH_DATABASE_H

#include <sqlite3.h>

#include "tools/client/client.h"

#define SCHEMA_VERSION 1

struct database {
	const char *path;
	sqlite3 *sql;
	int lock; /* the writer's, or -1 */
	struct fault fault;
};

/* Times are Unix time in ms, and 0 while nothing has been recorded. */
struct extent {
	struct position last;
	int64_t begin, end;
};

/*
 * A writer creates the file, checks all of it and locks out other writers.
 * Whatever this returns, the database must be closed.
 */
bool database_open(struct database *db, const char *path, bool writer);
void database_close(struct database *db);

/* Everything below happens in a transaction. Ending it unkept undoes it. */
bool database_begin(struct database *db, struct extent *extent);
bool database_end(struct database *db, bool keep);

bool database_add(struct database *db, const json_t *record);
/* Stores the extent, and forgets what lies before its beginning. */
bool database_set_extent(struct database *db, const struct extent *extent);

/* Passes on the records from a time on, oldest first. */
bool database_read(struct database *db, int64_t since, line_fn *take,
		   void *context);

#endif
