// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "intake.h"

#include <inttypes.h>

#include "tools/store/store.h"
#include "tools/client/health.h"
#include "tools/client/merge.h"
#include "whole_fabric.h"
#include "tools/util/phrases.h"

static void take_event(const struct event *event, void *context)
{
	struct intake *in = context;

	if (!in->is_diverted)
		timeline_add(&in->timeline, event);
	if (in->tap)
		in->tap(event, in->tap_context);
}

static void take_stored_event(const struct event *event, void *context)
{
	struct intake *in = context;

	if (in->is_diverted)
		in->tap(event, in->tap_context);
	else
		timeline_add_stored(&in->timeline, event);
}

void intake_init(struct intake *in, struct client *clients, size_t n)
{
	*in = (struct intake){ 0 };
	timeline_init(&in->timeline);
	feed_init(&in->feed, clients, n, take_event, in);
}

void intake_divert(struct intake *in, event_fn *take, void *context)
{
	in->is_diverted = true;
	in->tap = take;
	in->tap_context = context;
}

void intake_free(struct intake *in)
{
	timeline_free(&in->timeline);
	inventory_free(&in->inventory);
	digest_free(&in->digest);
	marks_free(&in->marks);
	plans_release(in->plans);
	memory_free(&in->memory);
	texts_free(&in->troubles);
	feed_free(&in->feed);
	routing_release(in->routing);
	buf_free(&in->routing_key);
}

bool intake_open(struct intake *in, const char *path)
{
	if (!database_open(&in->db, path, READER)) {
		in->db.failed = true;
		return false;
	}
	database_begin(&in->db, READER);
	return true;
}

void intake_close(struct intake *in)
{
	if (in->feed.damaged && !*in->db.fault.text)
		fail(&in->db.fault,
		     "%s is damaged; move it aside or restore a copy",
		     in->db.path);
	if (!*in->history_fault.text)
		in->history_fault = in->db.fault;
	database_close(&in->db);
}

/* Each part is read even if the one before is damaged. */
void intake_load(struct intake *in, const struct status *dump)
{
	struct database *db = &in->db;
	uint64_t changes = in->inventory.changes;

	inventory_free(&in->inventory);
	in->inventory.changes = changes;
	inventory_load(&in->inventory, db, dump ? dump->time : PRESENT);
	database_recover(db);
	marks_free(&in->marks);
	marks_load(&in->marks, db);
	database_recover(db);
	in->plans = in->plans ? in->plans : plans_load(db);
	database_recover(db);
	texts_free(&in->troubles);
	troubles_load(&in->troubles, db);
	database_recover(db);
	in->has_inventory = !db->failed && !db->damaged;
}

void intake_load_memory(struct intake *in, struct window window,
			const struct status *dump)
{
	struct memory stored = {
		.incidents = incidents_load(&in->db, window, true),
		.repeats = repeats_load(&in->db),
		.judged = extent_load(&in->db).judged,
	};

	memory_free(&in->memory);
	in->memory = memory_as_of(&stored, dump ? dump->time : PRESENT);
	in->has_inventory &= !in->db.failed;
	in->has_database = true;
	database_recover(&in->db);
	memory_free(&stored);
}

void intake_load_window(struct intake *in, struct event_filter filter,
			const struct status *dump)
{
	struct database *db = &in->db;
	struct feed *feed = &in->feed;
	bool follows = feed->follows;

	timeline_free(&in->timeline);
	feed_free(feed);
	feed_init(feed, feed->clients, feed->count, take_stored_event, in);
	feed_load(feed, db, dump);
	for_each_in(run, &feed->runs)
		timeline_run(&in->timeline, run->progress.last.run,
			     run->socket);
	spans_load(&in->timeline, db, filter.window.since,
		   dump ? dump->time : PRESENT);
	feed->damaged |= database_recover(db);
	feed_read_stored(feed, db, filter, dump);
	feed->take = take_event;
	feed->follows = follows;
	in->is_from_the_past = dump && feed->end;
}

struct digester {
	struct intake *in;
	double stall_limit;
};

static void digest_step(const struct step *step, void *context)
{
	const struct digester *d = context;

	if (step->series == PHY_SERIES)
		digest_add_phy(&d->in->digest, step, &d->in->inventory);
	else
		digest_add_traffic(&d->in->digest, step, &d->in->inventory,
				   d->stall_limit);
}

void intake_load_digest(struct intake *in, struct window window,
			double stall_limit)
{
	struct database *db = &in->db;
	struct digester digester = { in, stall_limit };
	struct step_filter filter = { .series = TRAFFIC_SERIES,
				      .since = window.since,
				      .until = window.until,
				      .take = digest_step,
				      .context = &digester };

	digest_free(&in->digest);
	in->digest.days_end = window.until;
	steps_read(db, &filter);
	filter.series = PHY_SERIES;
	filter.since = window.until - TREND_DAYS * DAY_MS;
	steps_read(db, &filter);
}

void intake_forget(struct intake *in, int64_t before)
{
	size_t kept = 0;

	timeline_forget(&in->timeline, before);
	for_each_in(gap, &in->feed.gaps)
		if (gap->to >= before)
			in->feed.gaps.list[kept++] = *gap;
	in->feed.gaps.count = kept;
}

static void catch_up(struct intake *in, struct snapshot *parts)
{
	struct timeline *t = &in->timeline;

	t->longest_pause = 0;
	for (size_t i = 0; i < in->feed.count; i++) {
		if (!parts[i].status)
			continue;
		timeline_run(t, parts[i].status->run,
			     in->feed.sources[i].socket);
		t->longest_pause =
			later(t->longest_pause, longest_pause(parts[i].status));
	}
	feed_catch_up(&in->feed, parts);
}

bool intake_read_backlogs(struct intake *in)
{
	bool has_any = false;
	struct snapshot parts[SOURCE_LIMIT] = { 0 };

	for (size_t i = 0; i < in->feed.count; i++)
		if (in->feed.clients[i].is_ready)
			parts[i].status = client_status(&in->feed.clients[i]);
	catch_up(in, parts);
	timeline_sort(&in->timeline);
	for (size_t i = 0; i < in->feed.count; i++) {
		has_any |= !!parts[i].status;
		snapshot_free(&parts[i]);
	}
	return has_any;
}

static void learn(struct intake *in, struct snapshot *s)
{
	int64_t last_look = in->inventory.looked;

	inventory_learn(&in->inventory, &s->fabric, &in->timeline,
			in->feed.begin, s->now);
	add_inventory(s, &in->inventory);
	learn_from_whole(s, &in->inventory);
	observe_fabric(&in->timeline, s, &in->inventory, last_look);
}

bool intake_look(struct intake *in, struct snapshot *s,
		 const struct query *query, struct fault *why)
{
	struct feed *feed = &in->feed;
	struct snapshot parts[SOURCE_LIMIT];
	bool is_live;

	snapshots_load(parts, feed->clients, feed->count, query);
	catch_up(in, parts);
	if (!in->is_from_the_past)
		feed_make_good(feed, parts, &in->timeline, &in->inventory);
	timeline_sort(&in->timeline);
	is_live = snapshots_merge(s, parts, feed->clients, feed->count, why) &&
		  topology_is_current(s->status, why);
	if (is_live) {
		learn(in, s);
		return true;
	}
	fabric_free(&s->fabric);
	s->fabric = (struct fabric){ .without_counters = true };
	s->now = s->status ? s->now : unix_ms();
	add_inventory(s, &in->inventory);
	return false;
}

static bool parse_when(const char *text, int64_t now, int64_t *time,
		       struct fault *fault)
{
	*time = now;
	return !strcasecmp(text, "now") || parse_time(text, now, time) ||
	       fail(fault,
		    "\"%.100s\" is not a time such as 90m, 1h, 7d, 2026-03-01, "
		    "\"2026-03-01 14:00\" or @1772373600",
		    text);
}

bool window_parse(struct window *w, const char *since, const char *until,
		  int64_t now, int64_t usual, struct fault *fault)
{
	w->until = PRESENT;
	if (until && !parse_when(until, now, &w->until, fault))
		return false;
	w->since = usual ? (w->until < now ? w->until : now) - usual : 0;
	if (w->until >= now)
		w->until = PRESENT;
	if (since && !parse_when(since, now, &w->since, fault))
		return false;
	if (w->since < 0)
		w->since = 0;
	if (w->since > now)
		return fail(fault, "\"%s\" lies in the future", since);
	return w->since <= w->until ||
	       fail(fault, "the window ends before it starts");
}
