// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The documented columns of `incidents` are for other programs. All that we read back
 * is in `memory`, as one JSON object.
 */
#include "sql.h"

#include <math.h>

#include "text.h"
#include "tools/util/json_tree.h"

/* The members that are times or counts. */
struct number {
	const char *key;
	size_t offset;
};

#define NUMBER(type, member)                           \
	{                                              \
#member, offsetof(struct type, member) \
	}

static const struct number incident_numbers[] = {
	NUMBER(incident, dismissal),
	NUMBER(incident, worst.time),
	NUMBER(incident, first_event),
	NUMBER(incident, last_event),
	NUMBER(incident, longest_gap),
	NUMBER(incident, critical_since),
	NUMBER(incident, clean_ms),
	NUMBER(incident, counted_until),
	NUMBER(incident, drains_since),
	NUMBER(incident, held_since),
	{ 0 },
};

static const struct number step_numbers[] = {
	NUMBER(repair_step, time),
	NUMBER(repair_step, mark),
	NUMBER(repair_step, parts_changed),
	NUMBER(repair_step, unplugged),
	NUMBER(repair_step, proven),
	NUMBER(repair_step, failed),
	NUMBER(repair_step, was_critical_since),
	{ 0 },
};

static json_t *with_numbers(json_t *object, const void *from,
			    const struct number *n)
{
	for (; n->key; n++)
		json_object_set_new(
			object, n->key,
			json_integer(*(const int64_t *)((const char *)from +
							n->offset)));
	return object;
}

static void get_numbers(const json_t *object, void *to, const struct number *n)
{
	for (; n->key; n++)
		*(int64_t *)((char *)to + n->offset) =
			(int64_t)get_count(object, n->key);
}

/* The index of a word among names whose first is NULL, or 0. */
#define GET_WORD(names, text) MAX(0, FIND_WORD(names, text))

static json_t *place_json(struct place p)
{
	return json_pack("{so si so si}", "guid", guid_json(p.guid[0]), "num",
			 p.num[0], "peer_guid", guid_json(p.guid[1]),
			 "peer_num", p.num[1]);
}

static struct place get_place(const json_t *json)
{
	return (struct place){ { get_guid(json, "guid"),
				 get_guid(json, "peer_guid") },
			       { (uint8_t)get_count(json, "num"),
				 (uint8_t)get_count(json, "peer_num") } };
}

static json_t *places_json(const struct places *places)
{
	json_t *list = json_array();

	for_each_in(place, places)
		json_array_append_new(list, place_json(*place));
	return list;
}

static struct places get_places(const json_t *list)
{
	struct places places = { 0 };

	for (size_t i = 0; i < json_array_size(list); i++)
		*PUSH(&places) = get_place(json_array_get(list, i));
	return places;
}

static json_t *moves_json(const struct moves *moves)
{
	json_t *list = json_array();

	for_each_in(move, moves)
		json_array_append_new(list,
				      json_pack("{sI so so}", "time",
						(json_int_t)move->time, "from",
						place_json(move->from), "to",
						place_json(move->to)));
	return list;
}

static struct moves get_moves(const json_t *list)
{
	struct moves moves = { 0 };

	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *json = json_array_get(list, i);

		*PUSH(&moves) =
			(struct move){ (int64_t)get_count(json, "time"),
				       get_place(json_object_get(json, "from")),
				       get_place(json_object_get(json, "to")) };
	}
	return moves;
}

static json_t *task_json(struct task task)
{
	return json_pack("{ss? so}", "work", work_names[task.work], "node",
			 guid_json(task.node));
}

static struct task get_task(const json_t *json)
{
	return (struct task){ GET_WORD(work_names, get_text(json, "work")),
			      get_guid(json, "node") };
}

static json_t *steps_json(const struct repair_steps *steps)
{
	json_t *list = json_array();

	for_each_in(s, steps)
		json_array_append_new(
			list,
			with_numbers(json_pack("{so si ss? ss? so so}", "did",
					       task_json(s->did), "included",
					       s->included, "who", s->who,
					       "message", s->message, "left",
					       texts_json(&s->left), "came",
					       texts_json(&s->came)),
				     s, step_numbers));
	return list;
}

static struct repair_steps get_steps(const json_t *list)
{
	struct repair_steps steps = { 0 };

	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *json = json_array_get(list, i);
		struct repair_step *step = PUSH(&steps);

		*step = (struct repair_step){
			.did = get_task(json_object_get(json, "did")),
			.included = (unsigned int)get_count(json, "included"),
			.who = get_copy(json, "who"),
			.message = get_copy(json, "message"),
			.left = get_texts(json_object_get(json, "left")),
			.came = get_texts(json_object_get(json, "came")),
		};
		get_numbers(json, step, step_numbers);
	}
	return steps;
}

static struct end get_end_copy(const json_t *json)
{
	struct end end = get_end(json);

	end.name = get_copy(json, "name");
	return end;
}

static struct module_label get_label(const json_t *json)
{
	struct module_label label = {
		.medium = (uint8_t)GET_WORD(medium_names,
					    get_text(json, "technology")),
		.length = (float)get_real(json, "length")
	};
	char *texts[] = { label.vendor, label.part, label.serial };
	const char *const keys[] = { "vendor", "part", "serial" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		snprintf(texts[i], MODULE_TEXT_SIZE, "%s",
			 get_text(json, keys[i]));
		text_clean(texts[i]);
	}
	label.length = label.length > 0 ? label.length : NAN;
	return label;
}

/* Its keys are those of a finding, so that it also reads the records of schema 3. */
static struct description get_description(const json_t *json)
{
	return (struct description){
		.severity = severity_named(get_text(json, "severity")),
		.cause = MIN(cause_named(get_text(json, "cause")),
			     CAUSE_COLLECTOR),
		.weight = get_real(json, "weight"),
		.port = get_end_copy(json_object_get(json, "port")),
		.peer = get_end_copy(json_object_get(json, "peer")),
		.summary = text_clean(copy_text(get_text(json, "summary"))),
		.readings = get_copy(json, "readings"),
		.cable = get_label(json_object_get(json, "cable")),
		.hosts = get_texts(json_object_get(json, "hosts")),
		.nodes = get_places(json_object_get(json, "affected")),
	};
}

static char *memory_text(const struct incident *one)
{
	const struct description *d = &one->worst;
	json_t *json = must(json_pack(
		"{ss ss sf so so ss ss? so so so so so so so ss? ss? sb sb so so}",
		"severity", severity_names[d->severity], "cause",
		cause_names[d->cause], "weight",
		isfinite(d->weight) ? d->weight : 0, "port", end_json(d->port),
		"peer", end_json(d->peer), "summary", d->summary, "readings",
		d->readings, "cable", label_json(&d->cable), "hosts",
		texts_json(&d->hosts), "affected", places_json(&d->nodes),
		"place", place_json(one->place), "links",
		places_json(&one->links), "moves", moves_json(&one->moves),
		"serials", texts_json(&one->serials), "held_for",
		is_held(one) ? cause_names[one->held_for] : NULL, "shared",
		part_names[one->shared], "is_second_fault",
		one->is_second_fault, "needs_traffic", one->needs_traffic,
		"advised", task_json(one->advised), "steps",
		steps_json(&one->steps)));
	char *text = must(json_dumps(with_numbers(json, one, incident_numbers),
				     JSON_COMPACT));

	json_decref(json);
	return text;
}

struct incident column_incident(sqlite3_stmt *row, const json_t *json)
{
	struct incident one = {
		.opened = sqlite3_column_int64(row, 1),
		.closed = sqlite3_column_int64(row, 2),
		.drained_ms = sqlite3_column_int64(row, 3),
		.outcome = GET_WORD(outcome_names, column_text(row, 4)),
		.part = GET_WORD(part_names, column_text(row, 5)),
		.worst = get_description(json),
		.place = get_place(json_object_get(json, "place")),
		.links = get_places(json_object_get(json, "links")),
		.moves = get_moves(json_object_get(json, "moves")),
		.serials = get_texts(json_object_get(json, "serials")),
		.held_for = cause_named(get_text(json, "held_for")),
		.shared = GET_WORD(part_names, get_text(json, "shared")),
		.is_second_fault = get_bool(json, "is_second_fault"),
		.needs_traffic = get_bool(json, "needs_traffic"),
		.advised = get_task(json_object_get(json, "advised")),
		.steps = get_steps(json_object_get(json, "steps")),
	};

	snprintf(one.id.s, sizeof(one.id.s), "%s", column_text(row, 0));
	get_numbers(json, &one, incident_numbers);
	return one;
}

struct incidents incidents_load(struct database *db, struct window window,
				bool with_earlier)
{
	sqlite3_stmt *row = sql_query(
		db,
		INCIDENT_ROW
		"memory FROM incidents WHERE opened <= ?1 AND (closed IS NULL OR closed >= ?2"
		" OR (?3 AND (at_fault IS NOT NULL OR (closed >= ?4 AND cause IN ('physical', 'flapping'))))) ORDER BY opened",
		"iiii", with_earlier ? PRESENT : window.until, window.since,
		(int64_t)with_earlier, window.since - MONTH_MS);
	struct incidents all = { 0 };

	while (sql_next_row(db, row)) {
		json_t *json = json_loads(column_text(row, 6), 0, NULL);

		*PUSH(&all) = column_incident(row, json);
		json_decref(json);
	}
	return all;
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

/* The documented column `failed` of `modules`. */
static void note_bad_serials(struct database *db, const struct incident *one)
{
	for_each_in(step, &one->steps)
		for_each_in(serial, &step->left)
			sql_run(db,
				"UPDATE modules SET failed = ? WHERE serial = ? AND first_seen < ? AND last_seen >= ?",
				"ntii",
				one->closed && step == bad_part_of(one) ?
					later(one->last_event, one->opened) :
					0,
				*serial, step->time, one->opened);
}

void incident_store(struct database *db, const struct incident *one)
{
	const struct description *d = &one->worst;
	char *memory;

	if (one->is_absorbed)
		sql_run(db,
			"DELETE FROM incidents WHERE finding = ? AND opened = ?",
			"ti", one->id.s, one->opened);
	if (one->is_absorbed || !d->summary)
		return;
	memory = memory_text(one);
	sql_run(db,
		"REPLACE INTO incidents VALUES (?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
		" coalesce(?, (SELECT record FROM incidents WHERE finding = ?1 AND opened = ?2), ?19), NULL, ?20, ?21, ?22, ?19)",
		"tinttGntGntttttiittttt", one->id.s, one->opened, one->closed,
		severity_names[d->severity], cause_names[d->cause],
		d->port.guid, (int64_t)d->port.num, d->port.name, d->peer.guid,
		(int64_t)d->peer.num, d->peer.name, d->summary,
		or_null(d->cable.vendor), or_null(d->cable.part),
		or_null(d->cable.serial), (int64_t)one->steps.count,
		one->drained_ms, d->record, memory,
		incident_state_names[state_of(one)],
		outcome_names[one->outcome], part_names[one->part]);
	free(memory);
	note_bad_serials(db, one);
}

struct repeats repeats_load(struct database *db)
{
	sqlite3_stmt *row =
		sql_query(db, "SELECT * FROM repeats ORDER BY rowid", "");
	struct repeats all = { 0 };

	while (sql_next_row(db, row))
		*PUSH(&all) = (struct repeat){ column_place(row, 0),
					       sqlite3_column_int64(row, 4) };
	return all;
}

void repeats_save(const struct repeats *all, struct database *db)
{
	struct repeats stored = repeats_load(db);
	bool is_same = stored.count == all->count;

	for (size_t i = 0; is_same && i < all->count; i++)
		is_same = !by_place_and_time(&stored.list[i], &all->list[i]);
	free(stored.list);
	if (is_same)
		return;
	sql_run(db, "DELETE FROM repeats", "");
	for_each_in(one, all)
		sql_run(db, "INSERT INTO repeats VALUES (?, ?, ?, ?, ?)",
			"gigii", PLACE_VALUES(one->place), one->time);
}
