// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "incident_table.h"

#include "notes.h"

struct incidents incidents_load(struct database *db, int64_t since)
{
	sqlite3_stmt *row = sql_query(
		db,
		"SELECT finding, opened, closed, drained, record, told FROM incidents"
		" WHERE closed IS NULL OR closed >= ? ORDER BY opened",
		"i", since);
	struct incidents all = { 0 };

	while (sql_next_row(db, row)) {
		struct incident *one = PUSH(&all);

		snprintf(one->id.s, sizeof(one->id.s), "%s",
			 column_text(row, 0));
		one->opened = sqlite3_column_int64(row, 1);
		one->closed = sqlite3_column_int64(row, 2);
		one->drained_ms = sqlite3_column_int64(row, 3);
		one->record = json_loads(column_text(row, 4), 0, NULL);
		one->told = json_loads(column_text(row, 5), 0, NULL);
	}
	return all;
}

void incident_free(struct incident *incident)
{
	json_decref(incident->record);
	json_decref(incident->told);
}

static const char *text_or_null(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

void incident_store(struct database *db, const struct incident *one)
{
	const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(15);
	const json_t *r = one->record, *cable = json_object_get(r, "cable");
	const json_t *port = json_object_get(r, "port"),
		     *peer = json_object_get(r, "peer");
	char *record = json_dumps(r, flags),
	     *told = json_dumps(one->told, flags);

	sql_run(db,
		"REPLACE INTO incidents VALUES"
		" (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		"tintttnttntttttiitt", one->id.s, one->opened, one->closed,
		get_text(r, "severity"), get_text(r, "cause"),
		text_or_null(port, "guid"), get_count(port, "num"),
		text_or_null(port, "name"), text_or_null(peer, "guid"),
		get_count(peer, "num"), text_or_null(peer, "name"),
		get_text(r, "summary"), text_or_null(cable, "vendor"),
		text_or_null(cable, "part"), text_or_null(cable, "serial"),
		(int64_t)json_array_size(json_object_get(r, "repairs")),
		one->drained_ms, record ? record : "{}", told);
	free(record);
	free(told);
}

void incidents_derive(struct database *db)
{
	json_t *notices = note_load(db, "notices"), *record;
	const char *id;

	json_object_foreach(json_object_get(notices, "open"), id, record) {
		struct incident one = { .opened = get_ms(record, "opened"),
					.record = record,
					.told = record };

		snprintf(one.id.s, sizeof(one.id.s), "%s", id);
		incident_store(db, &one);
	}
	if (!json_object_del(notices, "open"))
		note_save(db, "notices", json_incref(notices));
	json_decref(notices);
}
