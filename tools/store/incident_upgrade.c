// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Makes incidents of what schemas 2 and 3 have: the records of their findings. */
#include "sql.h"

#include "tools/util/json_tree.h"

/* Schema 3 tells of a new cable only in a message, "serial NEW in place of OLD". */
static void add_swap_of_message(struct repair_step *step)
{
	static const char start[] = "serial ", between[] = " in place of ";
	const char *came, *end;

	if (step->mark || !step->message ||
	    strncmp(step->message, start, strlen(start)) != 0)
		return;
	came = step->message + strlen(start);
	if (!(end = strstr(came, between)))
		return;
	step->did.work = NEW_CABLE;
	step->parts_changed = step->time;
	texts_add(&step->came, "%.*s", (int)(end - came), came);
	texts_add(&step->left, "%s", end + strlen(between));
}

/* An older schema has only the finding's record. */
static void complete_from_record(struct incident *one, const json_t *record)
{
	const json_t *repairs = json_object_get(record, "repairs");
	enum cause cause = one->worst.cause;

	for_each_in(node, &one->worst.nodes)
		*node = place_of_node(node->guid[0]);
	one->worst.time = one->opened;
	one->place = place_of_ends(one->worst.port, one->worst.peer);
	if (one->place.guid[0])
		add_place(&one->links, one->place);
	texts_add_once(&one->serials, one->worst.cable.serial);
	/* An open one takes its repairs from the marks, and is held if the rules still show it. */
	for (size_t i = 0; one->closed && i < json_array_size(repairs); i++) {
		const json_t *r = json_array_get(repairs, i);

		*PUSH(&one->steps) = (struct repair_step){
			.time = get_ms(r, "time"),
			.mark = (int64_t)get_count(r, "id"),
			.who = get_copy(r, "who"),
			.message = get_copy(r, "message"),
			.failed = i + 1 < json_array_size(repairs) ?
					  get_ms(json_array_get(repairs, i + 1),
						 "time") :
					  0,
		};
		add_swap_of_message(last_step(one));
	}
	if (one->closed)
		one->outcome = one->steps.count ? WAS_REPAIRED : HAS_RECOVERED;
	if ((one->closed ? !one->steps.count :
			   one->worst.severity != CRITICAL) ||
	    (cause != CAUSE_PHYSICAL && cause != CAUSE_FLAPPING))
		return;
	one->held_for = cause;
	if (one->closed)
		one->part = part_at_fault(one);
	else
		one->critical_since = one->opened;
	one->last_event = later(one->opened, get_ms(record, "time"));
}

void incidents_derive(struct database *db)
{
	json_t *notices = note_load(db, "notices"), *told = json_object(),
	       *record;
	struct incidents all = { 0 };
	sqlite3_stmt *row;
	const char *id;

	/* Schema 2 has only the findings that were told as open. */
	json_object_foreach(json_object_get(notices, "open"), id, record) {
		char *text = must(json_dumps(
			record, JSON_COMPACT | JSON_REAL_PRECISION(15)));

		sql_run(db,
			"INSERT INTO incidents (finding, opened, severity, cause, summary, repairs, drained, record, told)"
			" VALUES (?, ?, '', '', '', 0, 0, ?3, ?3)",
			"tit", id, get_ms(record, "opened"), text);
		free(text);
	}
	for (row = sql_query(db, INCIDENT_ROW "record, told FROM incidents",
			     "");
	     sql_next_row(db, row);) {
		struct incident *one = PUSH(&all);

		record = json_loads(column_text(row, 6), 0, NULL);
		*one = column_incident(row, record);
		complete_from_record(one, record);
		json_decref(record);
		if (one->closed ||
		    !(record = json_loads(column_text(row, 7), 0, NULL)))
			continue;
		json_object_set_new(record, "opened", time_json(one->opened));
		json_object_set_new(told, one->id.s, record);
	}
	for_each_in(one, &all)
		incident_store(db, one);
	incidents_free(&all);
	json_object_del(notices, "open");
	if (notices && !json_object_set(notices, "told", told))
		note_save(db, "notices", json_incref(notices));
	json_decref(told);
	json_decref(notices);
}
