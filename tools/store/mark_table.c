// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void marks_load(struct marks *marks, struct database *db)
{
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT guid, num, peer_guid, peer_num, rowid, id, kind, time, until,"
		" ended, who, message, place, severity, cause, rate, run, seq, did FROM marks"
		" WHERE undone IS NULL ORDER BY 1, 2, 3, 4, time",
		"");

	while (sql_next_row(db, row)) {
		int kind = FIND_WORD(mark_names, column_text(row, 6));
		struct rate rate = { 0 };
		struct mark *m;

		rate_parse(column_text(row, 15), &rate);
		if (kind < 0)
			continue;
		m = PUSH(marks);
		*m = (struct mark){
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
			.severity = severity_named(column_text(row, 13)),
			.cause = cause_named(column_text(row, 14)),
			.did = (enum work)MAX(
				0, FIND_WORD(work_names, column_text(row, 18))),
			.rate = rate,
			.after.seq = (uint64_t)sqlite3_column_int64(row, 17),
		};
		snprintf(m->after.run, sizeof(m->after.run), "%s",
			 column_text(row, 16));
	}
}

int64_t mark_next_id(struct database *db)
{
	return sql_run(db, "SELECT max(id) FROM marks", "") + 1;
}

void mark_store(struct database *db, const struct mark *m)
{
	bool has_cause = m->cause != NO_CAUSE;

	sql_run(db,
		"INSERT INTO marks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		" NULL, NULL, ?, ?, ?)",
		"itintttgigittttit", m->id, mark_names[m->kind], m->time,
		m->until, m->who, m->message, m->place_text,
		PLACE_VALUES(m->place),
		has_cause ? severity_names[m->severity] : NULL,
		has_cause ? cause_names[m->cause] : NULL,
		m->rate.width ? rate_text(m->rate).s : NULL, m->after.run,
		m->after.seq, work_names[m->did]);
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

/* Its name does not start like the database's, so that "mv history.db*" leaves it. */
static char *path_of_copy(const struct database *db, const char *ending)
{
	const char *slash = strrchr(db->path, '/');
	int folder = slash ? (int)(slash - db->path) + 1 : 0;

	return format("%.*smarks-of-%s%s", folder, db->path, db->path + folder,
		      ending);
}

/* Runs a statement with a file attached as `copy`. A failure is the copy's alone. */
static bool with_copy(struct database *db, const char *path, const char *text)
{
	bool was_damaged = db->damaged, ok;

	sql_run(db, "ATTACH ? AS copy", "t", path);
	sql_script(db, text);
	ok = !db->failed;
	sqlite3_exec(db->sql, "DETACH copy", NULL, NULL, NULL);
	db->failed = false;
	db->damaged = was_damaged;
	return ok;
}

void marks_back_up(struct database *db)
{
	char *path = path_of_copy(db, ""), *new = path_of_copy(db, ".XXXXXX");
	struct stat file;
	int fd = stat(db->path, &file) ? -1 : mkostemp(new, O_CLOEXEC);

	if (fd >= 0) {
		/* The daemon must be able to read what root has written. */
		if (fchown(fd, file.st_uid, file.st_gid))
			file.st_mode |= S_IRGRP;
		fchmod(fd, file.st_mode & 0666);
		close(fd);
		if (!with_copy(
			    db, new,
			    "CREATE TABLE copy.marks AS SELECT * FROM main.marks") ||
		    rename(new, path))
			unlink(new);
	}
	free(path);
	free(new);
}

void marks_restore(struct database *db)
{
	char *path = path_of_copy(db, "");

	/* A copy that was made with schema 3 lacks the last column. */
	if (!access(path, F_OK) &&
	    !with_copy(db, path,
		       "INSERT INTO main.marks SELECT * FROM copy.marks") &&
	    !with_copy(db, path,
		       "INSERT INTO main.marks SELECT *, NULL FROM copy.marks"))
		note("the marks in %s cannot be taken over: %s", path,
		     db->fault.text);
	free(path);
}
