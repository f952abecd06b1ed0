// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "database.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define APPLICATION_ID 0x49425748 /* "IBWH" */
#define PATIENCE_MS 10000

/*
 * The journal is SQLite's default one. With a write-ahead log, readers would
 * need the right to write beside the file.
 */
static const char schema[] =
	"CREATE TABLE events ("
	" time INTEGER NOT NULL, type TEXT NOT NULL, record TEXT NOT NULL);"
	"CREATE INDEX events_by_time ON events (time);"
	"CREATE TABLE extent (run TEXT NOT NULL, seq INTEGER NOT NULL,"
	" begin_time INTEGER NOT NULL, end_time INTEGER NOT NULL);"
	"INSERT INTO extent VALUES ('', 0, 0, 0);";

static bool damaged(struct database *db, const char *how)
{
	return fail(&db->fault,
		    "%s is damaged or not a database (%s); it is left as it "
		    "is, so move it aside or restore a copy",
		    db->path, how);
}

static bool explain(struct database *db)
{
	int code = sqlite3_errcode(db->sql);
	int error = sqlite3_system_errno(db->sql);

	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return damaged(db, sqlite3_errmsg(db->sql));
	if (code == SQLITE_FULL)
		return fail(&db->fault, "%s: the disk is full", db->path);
	return fail(&db->fault, "%s: %s", db->path,
		    error && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR) ?
			    strerror(error) :
			    sqlite3_errmsg(db->sql));
}

/* The format is that of sqlite3_mprintf(), whose %Q quotes a text. */
static bool execute(struct database *db, const char *format, ...)
{
	va_list args;
	char *text;
	int code;

	va_start(args, format);
	text = must(sqlite3_vmprintf(format, args));
	va_end(args);
	code = sqlite3_exec(db->sql, text, NULL, NULL, NULL);
	sqlite3_free(text);
	return code == SQLITE_OK || explain(db);
}

/* A query at its first row, or NULL. */
static sqlite3_stmt *first_row(struct database *db, const char *text)
{
	sqlite3_stmt *query;

	if (!sqlite3_prepare_v2(db->sql, text, -1, &query, NULL) &&
	    sqlite3_step(query) == SQLITE_ROW)
		return query;
	explain(db);
	sqlite3_finalize(query);
	return NULL;
}

static const char *column_text(sqlite3_stmt *query, int column)
{
	const unsigned char *text = sqlite3_column_text(query, column);

	return text ? (const char *)text : "";
}

static bool create(struct database *db)
{
	return execute(db,
		       "BEGIN; %s PRAGMA application_id = %d;"
		       "PRAGMA user_version = %d; COMMIT",
		       schema, APPLICATION_ID, SCHEMA_VERSION);
}

static bool check_schema(struct database *db, bool writer)
{
	sqlite3_stmt *row = first_row(
		db, "SELECT *, (SELECT count(*) FROM sqlite_master)"
		    " FROM pragma_application_id, pragma_user_version");
	int application, version, tables;

	if (!row)
		return false;
	application = sqlite3_column_int(row, 0);
	version = sqlite3_column_int(row, 1);
	tables = sqlite3_column_int(row, 2);
	sqlite3_finalize(row);
	if (writer && !application && !version && !tables)
		return create(db);
	if (application != APPLICATION_ID)
		return fail(&db->fault, "%s is not a history of ibwatchd",
			    db->path);
	if (version > SCHEMA_VERSION)
		return fail(&db->fault,
			    "%s has schema %d, from a newer ibwatch; it is "
			    "left as it is, so upgrade, or name another file",
			    db->path, version);
	return true;
}

static bool check_pages(struct database *db)
{
	sqlite3_stmt *row = first_row(db, "PRAGMA quick_check(1)");
	bool ok = row && (!strcmp(column_text(row, 0), "ok") ||
			  damaged(db, column_text(row, 0)));

	sqlite3_finalize(row);
	return ok;
}

static bool lock(struct database *db)
{
	db->lock = open(db->path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	if (db->lock >= 0 && !flock(db->lock, LOCK_EX | LOCK_NB))
		return true;
	return fail(&db->fault, "%s: %s", db->path,
		    errno == EWOULDBLOCK ? "another ibwatchd is writing to it" :
					   strerror(errno));
}

bool database_open(struct database *db, const char *path, bool writer)
{
	*db = (struct database){ .path = path, .lock = -1 };
	if (writer && !lock(db))
		return false;
	/* A reader that may write can undo what a killed writer left half done. */
	if (sqlite3_open_v2(path, &db->sql, SQLITE_OPEN_READWRITE, NULL))
		return explain(db);
	sqlite3_busy_timeout(db->sql, PATIENCE_MS);
	return check_schema(db, writer) && (!writer || check_pages(db));
}

void database_close(struct database *db)
{
	sqlite3_close(db->sql);
	if (db->lock >= 0)
		close(db->lock);
}

bool database_begin(struct database *db, struct extent *extent)
{
	sqlite3_stmt *row = NULL;

	if (execute(db, db->lock < 0 ? "BEGIN" : "BEGIN IMMEDIATE"))
		row = first_row(
			db,
			"SELECT run, seq, begin_time, end_time FROM extent");
	if (!row)
		return false;
	snprintf(extent->last.run, sizeof(extent->last.run), "%s",
		 column_text(row, 0));
	extent->last.seq = (uint64_t)sqlite3_column_int64(row, 1);
	extent->begin = sqlite3_column_int64(row, 2);
	extent->end = sqlite3_column_int64(row, 3);
	sqlite3_finalize(row);
	return true;
}

bool database_end(struct database *db, bool keep)
{
	if (keep && execute(db, "COMMIT"))
		return true;
	sqlite3_exec(db->sql, "ROLLBACK", NULL, NULL, NULL);
	return false;
}

bool database_add(struct database *db, const json_t *record)
{
	char *text = must(
		json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(15)));
	bool ok = execute(db, "INSERT INTO events VALUES (%lld, %Q, %Q)",
			  (long long)get_ms(record, "time"),
			  get_text(record, "type"), text);

	free(text);
	return ok;
}

bool database_set_extent(struct database *db, const struct extent *e)
{
	return execute(db,
		       "UPDATE extent SET run = %Q, seq = %lld,"
		       " begin_time = %lld, end_time = %lld;"
		       "DELETE FROM events WHERE time < %lld",
		       e->last.run, (long long)e->last.seq, (long long)e->begin,
		       (long long)e->end, (long long)e->begin);
}

bool database_read(struct database *db, int64_t since, line_fn *take,
		   void *context)
{
	sqlite3_stmt *query;
	int code;

	if (sqlite3_prepare_v2(
		    db->sql,
		    "SELECT record FROM events WHERE time >= ? ORDER BY time",
		    -1, &query, NULL))
		return explain(db);
	sqlite3_bind_int64(query, 1, since);
	while ((code = sqlite3_step(query)) == SQLITE_ROW &&
	       take(column_text(query, 0), context))
		;
	if (code == SQLITE_ROW)
		damaged(db, "a record is not JSON");
	else if (code != SQLITE_DONE)
		explain(db);
	sqlite3_finalize(query);
	return code == SQLITE_DONE;
}
