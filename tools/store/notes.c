// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sql.h"
#include "tools/util/json_tree.h"

json_t *note_load(struct database *db, const char *subject)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT json FROM notes WHERE subject = ?", "t", subject);
	json_t *json = NULL;

	while (sql_next_row(db, row))
		json = json_loads(column_text(row, 0), 0, NULL);
	return json;
}

void note_save(struct database *db, const char *subject, json_t *json)
{
	char *text =
		must(json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15)));

	sql_run(db, "REPLACE INTO notes VALUES (?, ?)", "tt", subject, text);
	free(text);
	json_decref(json);
}

void troubles_load(struct texts *troubles, struct database *db)
{
	json_t *list = note_load(db, "troubles");

	*troubles = get_texts(list);
	json_decref(list);
}

void troubles_save(const struct texts *troubles, struct database *db)
{
	note_save(db, "troubles", texts_json(troubles));
}

struct plans *plans_load(struct database *db)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT path, text FROM plans ORDER BY rowid", "");
	struct texts paths = { 0 }, texts = { 0 };
	struct fault unused;

	while (sql_next_row(db, row)) {
		*PUSH(&paths) = copy_text(column_text(row, 0));
		*PUSH(&texts) = copy_text(column_text(row, 1));
	}
	return plans_create(paths, texts, &unused);
}

void plans_save(const struct plans *plans, struct database *db)
{
	sql_run(db, "DELETE FROM plans", "");
	for (size_t i = 0; i < plans->paths.count; i++)
		sql_run(db, "INSERT INTO plans VALUES (?, ?)", "tb",
			plans->paths.list[i], plans->texts.list[i],
			strlen(plans->texts.list[i]));
}
