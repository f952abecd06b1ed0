// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "incident_table.h"

#include "sql.h"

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

void incident_store(struct database *db, const struct incident *one)
{
	const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(15);
	const struct finding_record r = read_finding(one->record);
	char *record = json_dumps(one->record, flags);
	char *told = json_dumps(one->told, flags);

	sql_run(db,
		"REPLACE INTO incidents VALUES"
		" (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		"tinttGntGntttttiitt", one->id.s, one->opened, one->closed,
		severity_names[r.severity], r.cause_name, r.port.guid,
		(int64_t)r.port.num, r.port.name, r.peer.guid,
		(int64_t)r.peer.num, r.peer.name, r.summary, r.cable.vendor,
		r.cable.part, r.cable.serial, (int64_t)r.n_repairs,
		one->drained_ms, record ? record : "{}", told);
	free(record);
	free(told);
}

void incidents_derive(struct database *db)
{
	json_t *notices = note_load(db, "notices"), *record;
	const char *id;

	json_object_foreach(json_object_get(notices, "open"), id, record) {
		struct incident one = { .opened = read_finding(record).opened,
					.record = record,
					.told = record };

		snprintf(one.id.s, sizeof(one.id.s), "%s", id);
		incident_store(db, &one);
	}
	if (!json_object_del(notices, "open"))
		note_save(db, "notices", json_incref(notices));
	json_decref(notices);
}
