// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plans.h"

#include "tools/plan/layout.h"

/* Whether a line contradicts another, whatever the fabric. */
static bool is_consistent(const struct plan *plan, struct fault *fault)
{
	struct layout layout;
	bool ok;

	lay_out(&layout, plan, &(struct fabric){ 0 }, true);
	ok = !layout.n_faults ||
	     fail(fault, "%s",
		  json_string_value(json_array_get(layout.faults, 0)));
	layout_free(&layout);
	return ok;
}

bool plans_set(struct plans *plans, json_t *texts, struct fault *fault)
{
	struct plan plan = { 0 };
	const char *path;
	bool ok = true;
	json_t *text;

	json_object_foreach(texts, path, text)
		ok = ok &&
		     plan_parse(&plan, path, json_string_value(text), fault);
	if (!ok || !is_consistent(&plan, fault)) {
		plan_free(&plan);
		json_decref(texts);
		return false;
	}
	plans_free(plans);
	*plans = (struct plans){ texts, json_array(), plan };
	return true;
}

void plans_free(struct plans *plans)
{
	json_decref(plans->texts);
	json_decref(plans->troubles);
	plan_free(&plans->plan);
	*plans = (struct plans){ 0 };
}

void plans_load(struct plans *plans, struct database *db)
{
	sqlite3_stmt *row = sql_query(
		db, "SELECT path, text FROM plans ORDER BY rowid", "");
	json_t *texts = json_object();
	struct fault unused;

	while (sql_next_row(db, row))
		json_object_set_new_nocheck(
			texts, column_text(row, 0),
			json_string_nocheck(column_text(row, 1)));
	plans_set(plans, texts, &unused);
}

void plans_save(const json_t *texts, struct database *db)
{
	const char *path;
	json_t *text;

	sql_run(db, "DELETE FROM plans", "");
	json_object_foreach((json_t *)texts, path, text)
		sql_run(db, "INSERT INTO plans VALUES (?, ?)", "tb", path,
			json_string_value(text), json_string_length(text));
}
