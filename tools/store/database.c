// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "database.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "sql.h"
#include "text.h"

#define APPLICATION_ID 0x49425748 /* "IBWH" */
#define PATIENCE_MS 5000
#define RESERVE (256 << 10)

static bool damaged(struct database *db, const char *how)
{
	db->failed = db->damaged = true;
	return fail(&db->fault,
		    "%s is damaged or not a database (%s); it is left as it "
		    "is, so move it aside or restore a copy",
		    db->path, how);
}

static bool explain(struct database *db)
{
	int code = sqlite3_errcode(db->sql);
	int error = sqlite3_system_errno(db->sql);

	db->failed = true;
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return damaged(db, sqlite3_errmsg(db->sql));
	if (code == SQLITE_FULL || (code == SQLITE_IOERR && error == ENOSPC))
		return fail(&db->fault, "%s: the disk is full", db->path);
	return fail(&db->fault, "%s: %s", db->path,
		    error && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR) ?
			    strerror(error) :
			    sqlite3_errmsg(db->sql));
}

static sqlite3_stmt *prepare(struct database *db, const char *text)
{
	sqlite3_stmt *prepared;

	for (size_t i = 0; i < db->n_statements; i++)
		if (db->statements[i].text == text)
			return db->statements[i].prepared;
	if (sqlite3_prepare_v2(db->sql, text, -1, &prepared, NULL))
		explain(db);
	else
		*APPEND(db->statements, db->n_statements) =
			(struct statement){ text, prepared };
	return prepared;
}

sqlite3_stmt *sql_query(struct database *db, const char *text,
			const char *types, ...)
{
	sqlite3_stmt *query = db->failed ? NULL : prepare(db, text);
	va_list args;

	sqlite3_reset(query);
	va_start(args, types);
	for (int at = 1; query && *types; types++, at++) {
		bool is_pointer = *types == 't' || *types == 'b';
		const char *bytes = is_pointer ? va_arg(args, const char *) :
						 NULL;
		int64_t number = is_pointer ? 0 : va_arg(args, int64_t);

		if (*types == 't')
			sqlite3_bind_text(query, at, bytes, -1, SQLITE_STATIC);
		else if (*types == 'b')
			sqlite3_bind_blob64(query, at, bytes,
					    va_arg(args, size_t),
					    SQLITE_STATIC);
		else if ((*types == 'n' || *types == 'G') && !number)
			sqlite3_bind_null(query, at);
		else if (*types == 'g' || *types == 'G')
			sqlite3_bind_text(query, at,
					  format("0x%016" PRIx64, number), -1,
					  free);
		else
			sqlite3_bind_int64(query, at, number);
	}
	va_end(args);
	return query;
}

bool sql_next_row(struct database *db, sqlite3_stmt *query)
{
	int code = db->failed ? SQLITE_DONE : sqlite3_step(query);

	if (code == SQLITE_ROW)
		return true;
	if (code != SQLITE_DONE)
		explain(db);
	sqlite3_reset(query);
	return false;
}

int64_t sql_finish(struct database *db, sqlite3_stmt *query)
{
	int64_t first;

	if (!sql_next_row(db, query))
		return 0;
	first = sqlite3_column_int64(query, 0);
	while (sql_next_row(db, query))
		;
	return first;
}

void sql_script(struct database *db, const char *text)
{
	if (!db->failed && sqlite3_exec(db->sql, text, NULL, NULL, NULL))
		explain(db);
}

const char *column_text(sqlite3_stmt *row, int column)
{
	const unsigned char *text = sqlite3_column_text(row, column);

	return text ? (const char *)text : "";
}

uint64_t column_guid(sqlite3_stmt *row, int column)
{
	uint64_t guid;

	return guid_parse(column_text(row, column), &guid) ? guid : 0;
}

char *column_copy(sqlite3_stmt *row, int column)
{
	return text_clean(must(strndup(column_text(row, column), NAME_LIMIT)));
}

void database_begin(struct database *db, enum access access)
{
	db->failed = false;
	sql_script(db, access == READER ? "BEGIN" : "BEGIN IMMEDIATE");
}

/*
 * Moves the write-ahead log into the file, so that a copy of the file alone is
 * whole. A reader can put this off, and is not waited for.
 */
static void empty_log(struct database *db)
{
	sqlite3_busy_timeout(db->sql, 0);
	db->log_waits = sqlite3_wal_checkpoint_v2(db->sql, NULL,
						  SQLITE_CHECKPOINT_TRUNCATE,
						  NULL, NULL) == SQLITE_BUSY;
	sqlite3_busy_timeout(db->sql, PATIENCE_MS);
}

bool database_end(struct database *db)
{
	for (size_t i = 0; i < db->n_statements; i++)
		sqlite3_reset(db->statements[i].prepared);
	if (!sqlite3_get_autocommit(db->sql))
		sql_script(db, "COMMIT");
	if (db->failed)
		sqlite3_exec(db->sql, "ROLLBACK", NULL, NULL, NULL);
	if (db->lock >= 0)
		empty_log(db);
	return !db->failed;
}

bool database_recover(struct database *db)
{
	bool was_damage = db->failed && db->damaged;

	db->failed &= !was_damage;
	return was_damage;
}

static bool identify(struct database *db, enum access access)
{
	int64_t application = sql_run(db, "PRAGMA application_id", "");
	int64_t tables = sql_run(db, "SELECT count(*) FROM sqlite_master", "");

	db->version = (int)sql_run(db, "PRAGMA user_version", "");
	if (db->failed)
		return false;
	if (access == OWNER && !application && !db->version && !tables)
		return true;
	if (application != APPLICATION_ID || db->version < 1)
		return fail(&db->fault, "%s is not a history of ibwatchd",
			    db->path);
	if (db->version > SCHEMA_VERSION)
		return fail(&db->fault,
			    "%s has schema %d, from a newer ibwatch; it is "
			    "left as it is, so upgrade, or name another file",
			    db->path, db->version);
	return access != WRITER || db->version == SCHEMA_VERSION ||
	       fail(&db->fault,
		    "%s has schema %d; ibwatchd upgrades it as it starts",
		    db->path, db->version);
}

/* The name of the network file system that a file or its folder is on, or NULL. */
static const char *shared_disk_of(const char *path)
{
	static const struct {
		uint32_t magic;
		const char *name;
	} shared[] = {
		{ NFS_SUPER_MAGIC, "NFS" }, { 0xff534d42, "SMB" },
		{ 0xfe534d42, "SMB" },	    { 0x0bd00bd0, "Lustre" },
		{ 0x47504653, "GPFS" },	    { 0x19830326, "BeeGFS" },
		{ 0x00c36400, "CephFS" },
	};
	char *folder = copy_text(path);
	int fd = open(access(path, F_OK) ? dirname(folder) : path,
		      O_PATH | O_CLOEXEC);
	struct statfs disk = { 0 };

	fstatfs(fd, &disk);
	close(fd);
	free(folder);
	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		if ((uint32_t)disk.f_type == shared[i].magic)
			return shared[i].name;
	return NULL;
}

/*
 * Locks and the log's shared memory hold only among the programs of one host.
 * A file at rest has no log, and is safe to read anywhere.
 */
static bool is_on_safe_disk(struct database *db, enum access how)
{
	const char *disk = shared_disk_of(db->path);
	char *log = format("%s-wal", db->path);
	bool is_at_rest = how == READER && access(log, F_OK);

	free(log);
	return !disk || is_at_rest ||
	       fail(&db->fault,
		    "%s is on %s, where SQLite's locks do not hold and the file "
		    "can be damaged; keep it on a local disk",
		    db->path, disk);
}

static bool lock(struct database *db)
{
	int fd = open(db->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);

	if (fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB)) {
		db->lock = fd;
		return true;
	}
	fail(&db->fault, "%s: %s", db->path,
	     errno == EWOULDBLOCK ? "another ibwatchd is writing to it" :
				    strerror(errno));
	if (fd >= 0)
		close(fd);
	return false;
}

static bool open_file(struct database *db, const char *path, enum access access)
{
	int keep_log = 1;

	*db = (struct database){ .path = path, .lock = -1 };
	if (!is_on_safe_disk(db, access) || (access == OWNER && !lock(db)))
		return false;
	/* A reader that may write can undo what a killed writer left half done. */
	if (sqlite3_open_v2(path, &db->sql,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
		return explain(db);
	sqlite3_busy_timeout(db->sql, PATIENCE_MS);
	/* Readers who may not create the log's two files need them to stay. */
	sqlite3_file_control(db->sql, "main", SQLITE_FCNTL_PERSIST_WAL,
			     &keep_log);
	if (identify(db, access))
		return true;
	if (!db->damaged || access == WRITER)
		return false;
	/* This skips the definitions that are damaged, and writes nothing. */
	db->failed = false;
	sql_script(db, "PRAGMA writable_schema = ON; PRAGMA query_only = ON");
	return identify(db, access);
}

static void finalize_statements(struct database *db)
{
	while (db->n_statements)
		sqlite3_finalize(db->statements[--db->n_statements].prepared);
	free(db->statements);
	db->statements = NULL;
}

static void upgrade(struct database *db)
{
	char *stamp =
		format("PRAGMA application_id = %d; PRAGMA user_version = %d",
		       APPLICATION_ID, SCHEMA_VERSION);

	database_begin(db, OWNER);
	schema_upgrade(db);
	sql_script(db, stamp);
	if (database_end(db))
		db->version = SCHEMA_VERSION;
	free(stamp);
}

/* SQLite keeps a database without a name in a temporary file, and deletes that. */
static bool read_upgraded_copy(struct database *db)
{
	bool is_cut_short = database_is_cut_short(db);
	sqlite3_backup *backup;
	sqlite3 *copy;

	sqlite3_open_v2("", &copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			NULL);
	if ((backup = sqlite3_backup_init(copy, "main", db->sql, "main"))) {
		sqlite3_backup_step(backup, -1);
		sqlite3_backup_finish(backup);
	}
	finalize_statements(db);
	sqlite3_close(db->sql);
	db->sql = copy;
	db->damaged |= is_cut_short;
	if (sqlite3_errcode(copy))
		return explain(db);
	upgrade(db);
	return !db->failed;
}

bool database_open(struct database *db, const char *path, enum access access)
{
	return open_file(db, path, access) &&
	       (access != READER || db->version == SCHEMA_VERSION ||
		read_upgraded_copy(db));
}

void copy_rows(struct database *from, const char *query, int64_t parameter,
	       struct database *to, const char *table)
{
	sqlite3_stmt *row = sql_query(from, query,
				      strchr(query, '?') ? "i" : "", parameter),
		     *insert = NULL;
	int columns = sqlite3_column_count(row);
	struct buf text = { 0 };

	buf_printf(&text, "REPLACE INTO %s VALUES (?", table);
	for (int i = 1; i < columns; i++)
		buf_str(&text, ", ?");
	buf_str(&text, ")");
	sqlite3_prepare_v2(to->sql, buf_text(&text), -1, &insert, NULL);
	while (insert && sql_next_row(from, row)) {
		for (int i = 0; i < columns; i++)
			sqlite3_bind_value(insert, i + 1,
					   sqlite3_column_value(row, i));
		sql_finish(to, insert);
	}
	from->failed = false;
	sqlite3_finalize(insert);
	buf_free(&text);
}

static void check_pages(struct database *db)
{
	sqlite3_stmt *row = sql_query(db, "PRAGMA quick_check(1)", "");

	if (sql_next_row(db, row) && strcmp(column_text(row, 0), "ok") != 0)
		damaged(db, column_text(row, 0));
	sqlite3_reset(row);
}

/* With a write-ahead log, no reader can hold up the recording. */
bool database_prepare(struct database *db)
{
	db->failed = false;
	check_pages(db);
	/* Waiting for an old reader would keep all new ones out. */
	sqlite3_busy_timeout(db->sql, 20);
	if (!db->version)
		sql_script(db, "PRAGMA auto_vacuum = INCREMENTAL");
	if (!db->failed && db->version < SCHEMA_VERSION)
		upgrade(db);
	sql_script(db, "PRAGMA journal_mode = WAL");
	sqlite3_busy_timeout(db->sql, PATIENCE_MS);
	return !db->failed;
}

bool database_is_in_place(const struct database *db)
{
	struct stat ours, named;

	return !fstat(db->lock, &ours) && !stat(db->path, &named) &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

bool database_is_cut_short(struct database *db)
{
	int64_t page = sql_run(db, "PRAGMA page_size", "");
	struct stat file;

	return page && !stat(db->path, &file) && file.st_size % page;
}

int64_t database_room(const struct database *db)
{
	struct statvfs disk;

	if (statvfs(db->path, &disk) || !disk.f_blocks)
		return INT64_MAX;
	return (int64_t)(disk.f_bavail * disk.f_frsize);
}

void database_keep_reserve(struct database *db)
{
	sqlite3_db_cacheflush(db->sql);
	if (db->failed || database_room(db) > RESERVE ||
	    sql_run(db, "PRAGMA freelist_count", "") > RESERVE / 4096)
		return;
	db->failed = true;
	fail(&db->fault, "%s: the disk is full", db->path);
}

void database_close(struct database *db)
{
	bool ours = db->lock >= 0 && db->version == SCHEMA_VERSION &&
		    !db->damaged;
	int keep_log = 0;

	finalize_statements(db);
	if (ours)
		empty_log(db);
	/* A file at rest stands alone, and can be read on a read-only disk. */
	if (ours && database_is_in_place(db)) {
		sqlite3_file_control(db->sql, "main", SQLITE_FCNTL_PERSIST_WAL,
				     &keep_log);
		sqlite3_exec(db->sql, "PRAGMA journal_mode = DELETE", NULL,
			     NULL, NULL);
	}
	sqlite3_close(db->sql);
	db->sql = NULL;
	if (db->lock >= 0)
		close(db->lock);
	db->lock = -1;
}

int64_t database_edition(struct database *db)
{
	return sql_run(db, "PRAGMA data_version", "");
}

bool database_is_legible(struct database *db)
{
	db->failed = false;
	sql_run(db,
		db->version == 1 ? "SELECT length(record) FROM events LIMIT 1" :
				   "SELECT steady_time FROM extent",
		"");
	return !db->failed;
}

struct place column_place(sqlite3_stmt *row, int at)
{
	return (struct place){ { column_guid(row, at),
				 column_guid(row, at + 2) },
			       { (uint8_t)sqlite3_column_int(row, at + 1),
				 (uint8_t)sqlite3_column_int(row, at + 3) } };
}
