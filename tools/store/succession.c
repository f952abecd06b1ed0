// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "database.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/model/timeline.h"
#include "sql.h"

/* The inventory and the plans are saved anew from the daemon's memory. */
static void copy_last_day(struct database *from, struct database *to)
{
	static const char *const tables[][2] = {
		{ "marks", "SELECT * FROM marks" },
		{ "incidents", "SELECT * FROM incidents WHERE closed IS NULL" },
		{ "runs", "SELECT * FROM runs" },
		{ "notes", "SELECT * FROM notes" },
		{ "totals", "SELECT * FROM totals" },
		{ "ends", "SELECT * FROM ends" },
		{ "errors", "SELECT errors.* FROM ends CROSS JOIN errors"
			    " ON ends = id WHERE time >= ?" },
		{ "records", "SELECT * FROM records WHERE time >= ?" },
		{ "spans", "SELECT * FROM spans WHERE to_time >= ?" },
		{ "sweeps", "SELECT * FROM sweeps WHERE time >= ?" },
	};
	struct extent extent;

	database_begin(from, READER);
	extent = extent_load(from);
	extent.begin = later(extent.begin, extent.end - DAY_MS);
	database_begin(to, OWNER);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		copy_rows(from, tables[i][1], extent.begin, to, tables[i][0]);
	extent_save(to, &extent);
	database_end(from);
}

/* Its log stays behind, and must not be taken for that of the next file. */
static void close_moved_file(struct database *db)
{
	char *log = format("%s-wal", db->path),
	     *index = format("%s-shm", db->path);
	char link[32], moved[PATH_MAX + sizeof("-wal")];
	struct stat file;
	ssize_t len;

	sprintf(link, "/proc/self/fd/%d", db->lock);
	len = !fstat(db->lock, &file) && file.st_nlink ?
		      readlink(link, moved, PATH_MAX) :
		      0;
	stpcpy(moved + (len > 0 ? len : 0), "-wal");
	database_close(db);
	/* A reader may have kept the last events from leaving the log. */
	if (len <= 0 || stat(log, &file) || !file.st_size || rename(log, moved))
		unlink(log);
	unlink(index);
	free(log);
	free(index);
}

void database_hand_over(struct database *db)
{
	char *path = format("%s.new", db->path);
	bool is_made = false;
	struct database next;

	if (db->version == SCHEMA_VERSION && access(db->path, F_OK)) {
		unlink(path);
		if (database_open(&next, path, OWNER) &&
		    database_prepare(&next)) {
			copy_last_day(db, &next);
			is_made = database_end(&next);
		}
		database_close(&next);
	}
	close_moved_file(db);
	/* Unlike rename(), this spares a file that someone has put there meanwhile. */
	if (is_made && link(path, db->path))
		note("%s starts without the last day", db->path);
	unlink(path);
	free(path);
}
