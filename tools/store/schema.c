// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"

/* clang-format off */
static const char version_1[] =
	"CREATE TABLE events (time INTEGER NOT NULL, type TEXT NOT NULL, record TEXT NOT NULL);"
	"CREATE INDEX events_by_time ON events (time);"
	"CREATE TABLE extent (run TEXT NOT NULL, seq INTEGER NOT NULL,"
	" begin_time INTEGER NOT NULL, end_time INTEGER NOT NULL);"
	"INSERT INTO extent VALUES ('', 0, 0, 0);";

static const char version_2[] =
	"ALTER TABLE events RENAME TO records;"
	"ALTER TABLE records ADD COLUMN ends INTEGER;"
	"CREATE INDEX records_by_ends ON records (ends, time) WHERE ends IS NOT NULL;"
	"ALTER TABLE extent ADD COLUMN steady_time INTEGER;"
	"ALTER TABLE extent ADD COLUMN inventory_time INTEGER;"
	"ALTER TABLE extent ADD COLUMN findings_time INTEGER;"
	"UPDATE extent SET steady_time = end_time;"
	"CREATE TABLE runs (id INTEGER PRIMARY KEY, run TEXT NOT NULL UNIQUE,"
	" seq INTEGER, end_time INTEGER, socket TEXT);"
	"CREATE TABLE ends (id INTEGER PRIMARY KEY, guid TEXT NOT NULL, num INTEGER NOT NULL,"
	" name TEXT NOT NULL, peer_guid TEXT NOT NULL, peer_num INTEGER NOT NULL, peer_name TEXT);"
	"CREATE INDEX ends_by_port ON ends (guid, num, name);"
	"CREATE TABLE nodes (guid TEXT PRIMARY KEY, name TEXT NOT NULL, kind TEXT NOT NULL,"
	" device INTEGER NOT NULL, last_port INTEGER NOT NULL,"
	" first_seen INTEGER NOT NULL, last_seen INTEGER, ended INTEGER) WITHOUT ROWID;"
	"CREATE TABLE cables (guid TEXT, num INTEGER, peer_guid TEXT, peer_num INTEGER, best TEXT,"
	" first_seen INTEGER NOT NULL, last_seen INTEGER, ended INTEGER, slot INTEGER NOT NULL,"
	" PRIMARY KEY (guid, num, peer_guid, peer_num)) WITHOUT ROWID;"
	"CREATE TABLE modules (guid TEXT, num INTEGER, first_seen INTEGER, last_seen INTEGER,"
	" vendor TEXT NOT NULL, part TEXT NOT NULL, serial TEXT NOT NULL, technology TEXT NOT NULL,"
	" length REAL, failed INTEGER, failed_guid TEXT, failed_num INTEGER, failed_peer_guid TEXT,"
	" failed_peer_num INTEGER, PRIMARY KEY (guid, num, first_seen)) WITHOUT ROWID;"
	"CREATE TABLE steps (id INTEGER PRIMARY KEY, series INTEGER NOT NULL,"
	" from_time INTEGER NOT NULL, to_time INTEGER NOT NULL, UNIQUE (series, from_time));"
	"CREATE TABLE samples (id INTEGER PRIMARY KEY, data BLOB NOT NULL);"
	"CREATE TABLE routes (guid TEXT NOT NULL, time INTEGER NOT NULL, adaptive INTEGER NOT NULL,"
	" size INTEGER NOT NULL, is_delta INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (guid, time));"
	"CREATE INDEX newest_routes ON routes (guid) WHERE is_delta = 0;"
	"CREATE TABLE marks (row INTEGER PRIMARY KEY, id INTEGER NOT NULL, kind TEXT NOT NULL, time INTEGER NOT NULL,"
	" until INTEGER, who TEXT NOT NULL, message TEXT NOT NULL, place TEXT NOT NULL,"
	" guid TEXT NOT NULL, num INTEGER NOT NULL, peer_guid TEXT NOT NULL, peer_num INTEGER NOT NULL,"
	" severity TEXT, cause TEXT, rate TEXT, ended INTEGER, undone INTEGER);"
	"CREATE TABLE plans (path TEXT NOT NULL, text BLOB NOT NULL);"
	"CREATE TABLE notes (subject TEXT PRIMARY KEY, json TEXT NOT NULL);";

static const char version_3[] =
	"ALTER TABLE cables ADD COLUMN port_guid TEXT;"
	"ALTER TABLE cables ADD COLUMN peer_port_guid TEXT;"
	"ALTER TABLE marks ADD COLUMN run TEXT;"
	"ALTER TABLE marks ADD COLUMN seq INTEGER;"
	"UPDATE notes SET subject = 'troubles' WHERE subject = 'plan troubles';"
	"CREATE TABLE spans (id INTEGER PRIMARY KEY, guid TEXT NOT NULL, num INTEGER NOT NULL,"
	" peer_guid TEXT NOT NULL, peer_num INTEGER NOT NULL, condition INTEGER NOT NULL,"
	" from_time INTEGER NOT NULL, to_time INTEGER NOT NULL, run TEXT, seq INTEGER,"
	" onset INTEGER NOT NULL, verdict INTEGER NOT NULL, counters INTEGER NOT NULL);"
	"CREATE INDEX spans_by_end ON spans (to_time);"
	"CREATE TABLE sweeps (time INTEGER NOT NULL, duration INTEGER NOT NULL, run INTEGER, seq INTEGER);"
	"CREATE TABLE totals (socket TEXT, guid TEXT, num INTEGER, run TEXT NOT NULL,"
	" has_baseline INTEGER NOT NULL, counts BLOB NOT NULL,"
	" PRIMARY KEY (socket, guid, num)) WITHOUT ROWID;"
	"CREATE TABLE incidents (finding TEXT, opened INTEGER, closed INTEGER,"
	" severity TEXT NOT NULL, cause TEXT NOT NULL, guid TEXT, num INTEGER, name TEXT,"
	" peer_guid TEXT, peer_num INTEGER, peer_name TEXT, summary TEXT NOT NULL,"
	" vendor TEXT, part TEXT, serial TEXT, repairs INTEGER NOT NULL, drained INTEGER NOT NULL,"
	" record TEXT NOT NULL, told TEXT, PRIMARY KEY (finding, opened)) WITHOUT ROWID;";

/*
 * SQLite 3.26 cannot drop a column, so these stay unused: `told` of incidents, and
 * failed_guid, failed_num, failed_peer_guid and failed_peer_num of modules.
 */
static const char version_4[] =
	"ALTER TABLE marks ADD COLUMN did TEXT;"
	"ALTER TABLE incidents ADD COLUMN state TEXT;"
	"ALTER TABLE incidents ADD COLUMN outcome TEXT;"
	"ALTER TABLE incidents ADD COLUMN at_fault TEXT;"
	"ALTER TABLE incidents ADD COLUMN memory TEXT;"
	"DELETE FROM notes WHERE subject = 'findings';"
	"CREATE TABLE repeats (guid TEXT NOT NULL, num INTEGER NOT NULL, peer_guid TEXT NOT NULL,"
	" peer_num INTEGER NOT NULL, time INTEGER NOT NULL);";

/* Most rows are these. Their key puts each port's together, in order of time. */
static const char errors_start[] =
	"CREATE TABLE errors (ends INTEGER NOT NULL, time INTEGER NOT NULL, seq INTEGER NOT NULL,"
	" run INTEGER, interval INTEGER NOT NULL, flags INTEGER NOT NULL, at_least INTEGER NOT NULL";
static const char errors_end[] = ", PRIMARY KEY (ends, time, seq)) WITHOUT ROWID;";

/* Names have no control codes. This needs none of SQLite's JSON functions. */
#define QUOTED(text) "replace(replace(" text ", '\\', '\\\\'), '\"', '\\\"')"
#define END_JSON(guid, name, num) \
	"printf('{\"guid\":\"%s\",\"name\":\"%s\",\"num\":%d}', " guid ", " QUOTED(name) ", " num ")"

static const char view_start[] =
	"CREATE VIEW events (time, type, record) AS"
	" SELECT time, type, record FROM records UNION ALL"
	" SELECT time, 'errors', '{\"type\":\"errors\"'"
	" || CASE WHEN seq THEN ',\"seq\":' || seq ELSE '' END"
	" || printf(',\"time\":%d.%03d,\"interval\":%d.%03d', time / 1000, time % 1000,"
	"  interval / 1000, interval % 1000)"
	" || ',\"port\":' || " END_JSON("guid", "name", "num")
	" || ',\"peer\":' || CASE WHEN peer_name IS NULL THEN 'null' ELSE "
	END_JSON("peer_guid", "peer_name", "peer_num") " END";
static const char view_end[] =
	" || ifnull(',\"run\":\"' || (SELECT " QUOTED("run") " FROM runs WHERE id = errors.run) || '\"', '')"
	" || '}' FROM ends CROSS JOIN errors ON errors.ends = ends.id;";
/* clang-format on */

/* One element of a JSON list, with its comma, if a column has a bit set. */
static void add_element(struct buf *sql, const char *column, int bit,
			const char *word)
{
	buf_printf(sql, " || CASE WHEN %s & %u THEN ',\"%s\"' ELSE '' END",
		   column, BIT(bit), word);
}

static void add_view(struct buf *sql)
{
	buf_str(sql, view_start);
	buf_str(sql, " || ',\"delta\":{' || substr(''");
	for_each_counter(c, STORED_COUNTERS)
		buf_printf(sql, " || ifnull(',\"%s\":' || nullif(%s, 0), '')",
			   counters[c].name, counters[c].name);
	buf_str(sql, ", 2) || '},\"flags\":[' || substr(''");
	for (int flag = 0; flag < N_FLAGS; flag++)
		add_element(sql, "flags", flag, flag_names[flag]);
	buf_str(sql, ", 2) || ']' || CASE WHEN at_least THEN"
		     " ',\"at_least\":[' || substr(''");
	for_each_counter(c, STORED_COUNTERS)
		add_element(sql, "at_least", c, counters[c].name);
	buf_str(sql, ", 2) || ']' ELSE '' END");
	buf_str(sql, view_end);
}

static void create_version_1(struct database *db)
{
	sql_script(db, version_1);
}

/* The events stay records until events_convert() has moved them, in steps. */
static void upgrade_to_2(struct database *db)
{
	struct buf sql = { 0 };

	buf_str(&sql, version_2);
	buf_str(&sql, errors_start);
	for_each_counter(c, STORED_COUNTERS)
		buf_printf(&sql, ", %s INTEGER NOT NULL", counters[c].name);
	buf_str(&sql, errors_end);
	add_view(&sql);
	sql_script(db, buf_text(&sql));
	buf_free(&sql);
}

static void upgrade_to_3(struct database *db)
{
	sql_script(db, version_3);
	spans_derive(db);
}

static void upgrade_to_4(struct database *db)
{
	sql_script(db, version_4);
	incidents_derive(db);
}

void schema_upgrade(struct database *db)
{
	static void (*const chain[SCHEMA_VERSION])(struct database *) = {
		create_version_1, upgrade_to_2, upgrade_to_3, upgrade_to_4
	};

	for (int version = db->version; version < SCHEMA_VERSION && !db->failed;
	     version++)
		chain[version](db);
}
