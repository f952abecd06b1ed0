// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "memory.h"

#include <stdlib.h>

void memory_load(struct memory *m, struct database *db, int64_t as_of)
{
	if (db->version < 2)
		return;
	m->judged = extent_load(db).judged;
	inventory_load(&m->inventory, db, as_of);
	m->damaged = database_recover(db);
	marks_load(&m->marks, db);
	m->damaged |= database_recover(db);
	plans_load(&m->plans, db);
	database_recover(db);
	json_decref(m->plans.troubles);
	m->plans.troubles = note_load(db, "plan troubles");
	m->findings = note_load(db, "findings");
	database_recover(db);
}

void memory_free(struct memory *m)
{
	inventory_free(&m->inventory);
	marks_free(&m->marks);
	plans_free(&m->plans);
	json_decref(m->findings);
	*m = (struct memory){ 0 };
}

json_t *note_load(struct database *db, const char *subject)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT json FROM notes WHERE subject = ?", "t", subject);
	json_t *json = NULL;

	while (sql_next_row(db, row))
		json = json_loads(column_text(row, 0), 0, NULL);
	return json;
}

void note_save(struct database *db, const char *subject, const json_t *json)
{
	char *text =
		must(json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15)));

	sql_run(db, "REPLACE INTO notes VALUES (?, ?)", "tt", subject, text);
	free(text);
}
