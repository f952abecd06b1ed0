// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plans.h"

#include "layout.h"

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

struct plans *plans_create(struct texts paths, struct texts texts,
			   struct fault *fault)
{
	struct plans *plans = must(calloc(1, sizeof(*plans)));
	bool ok = true;

	plans->paths = paths;
	plans->texts = texts;
	plans->users = 1;
	for (size_t i = 0; ok && i < paths.count; i++)
		ok = plan_parse(&plans->plan, paths.list[i], texts.list[i],
				fault);
	if (ok && is_consistent(&plans->plan, fault))
		return plans;
	plans_release(plans);
	return NULL;
}

struct plans *plans_share(struct plans *plans)
{
	if (plans)
		plans->users++;
	return plans;
}

void plans_release(struct plans *plans)
{
	if (!plans || --plans->users)
		return;
	plan_free(&plans->plan);
	texts_free(&plans->paths);
	texts_free(&plans->texts);
	free(plans);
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
