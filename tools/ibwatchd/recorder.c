// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Events and the position after them are stored in one transaction. So after a
 * kill it is enough to start again from the stored position.
 */
#include "daemon.h"

#include <poll.h>

#include "tools/store/store.h"
#include "clocks.h"
#include "tools/store/database.h"

#define IDLE_MS 100
#define RETRY_MS 500

struct recorder {
	struct daemon *daemon;
	struct recorder_state state;
	struct database db;
	bool open, prepared;
	struct housekeeping house;
	struct steady_clock clock;
	int64_t version;
	uint64_t recorded; /* the serial of the last judgement that is stored */
	uint64_t saved_changes, saved_routing;
	int64_t routes_held; /* when that routing was last seen in force, or 0 */
	bool is_last; /* the daemon is stopping */
	struct plans *saved_plans;
	struct fault fault, told;
};

static bool db_failed(struct recorder *r)
{
	r->state.is_damaged |= r->db.damaged;
	r->fault = r->db.fault;
	return false;
}

/* The other threads know it before it is said, so that /metrics never contradicts the log. */
static bool set_recording(struct recorder *r, bool is_recording)
{
	bool is_news = r->state.is_recording != is_recording;

	r->state.is_recording = is_recording;
	daemon_set_recorder_state(r->daemon, r->state);
	return is_news;
}

static void tell_fault(struct recorder *r)
{
	if (set_recording(r, false) || strcmp(r->told.text, r->fault.text) != 0)
		note("not recording, and trying again: %s", r->fault.text);
	r->told = r->fault;
}

static bool open_database(struct recorder *r)
{
	r->open = database_open(&r->db, r->daemon->db, OWNER);
	r->state.is_damaged = false;
	r->prepared = false;
	r->version = -1;
	r->house = (struct housekeeping){ 0 };
	r->routes_held = 0;
	r->recorded = r->state.first_unsaved = r->saved_changes =
		r->saved_routing = 0;
	plans_release(r->saved_plans);
	r->saved_plans = NULL;
	if (r->open)
		return true;
	db_failed(r);
	database_close(&r->db);
	return false;
}

static bool prepare(struct recorder *r)
{
	if (r->db.damaged || !database_prepare(&r->db))
		return false;
	if (mark_next_id(&r->db) > 1)
		marks_back_up(&r->db);
	else
		marks_restore(&r->db);
	r->clock = (struct steady_clock){ extent_load(&r->db).steady };
	return true;
}

static bool have_database(struct recorder *r)
{
	bool is_new = !r->open || !database_is_in_place(&r->db);

	if (r->open && is_new) {
		note("%s has been moved or removed, so it is opened anew",
		     r->db.path);
		database_hand_over(&r->db);
		r->state.is_recording = false;
	}
	if (is_new && !open_database(r))
		return false;
	r->prepared = r->prepared || prepare(r);
	r->state.is_outdated = r->db.version < SCHEMA_VERSION;
	if (is_new) {
		r->state.files++;
		journal_break(&r->daemon->journal);
	}
	return (r->prepared && !r->db.damaged) || db_failed(r);
}

/* Returns the serial of the routing that is then stored. */
static uint64_t save_routes(struct recorder *r, int64_t now)
{
	static const struct routing unknown;
	struct shared_routing *shared = daemon_routing(r->daemon);
	uint64_t serial = r->saved_routing;

	if (shared && shared->serial == serial) {
		r->routes_held = now;
	} else if (shared && !r->state.lacks_room) {
		/* If some were missed, the stored ones must not seem to have held until these came. */
		if (r->routes_held && shared->serial > serial + 1)
			routing_save(&unknown, &r->db, r->routes_held);
		routing_save(&shared->routing, &r->db, now);
		serial = shared->serial;
	}
	routing_release(shared);
	return serial;
}

/* Returns as save_routes() does. */
static uint64_t save_traffic(struct recorder *r, const struct published *p)
{
	r->state.lacks_room = database_lacks_room(&r->db);
	for (int series = 0; !r->state.lacks_room && series < N_SERIES;
	     series++)
		for (int i = 0; i < 2; i++)
			step_save(&r->db, &p->steps.of[series][i]);
	return save_routes(r, p->judgement.time);
}

static bool save_judgement(struct recorder *r, const struct published *p)
{
	struct extent extent;
	uint64_t routing;

	database_begin(&r->db, OWNER);
	extent = extent_load(&r->db);
	extent.looked = p->inventory.looked;
	extent.judged = p->memory.judged;
	extent_save(&r->db, &extent);
	inventory_save(&p->inventory, &r->db, r->saved_changes);
	for_each_in(one, &p->memory.incidents)
		if (one->change >= r->state.first_unsaved ||
		    (r->is_last && !one->closed))
			incident_store(&r->db, one);
	repeats_save(&p->memory.repeats, &r->db);
	troubles_save(&p->troubles, &r->db);
	if (p->plans != r->saved_plans)
		plans_save(p->plans, &r->db);
	routing = save_traffic(r, p);
	for_each_in(m, &p->lapsed)
		mark_end(&r->db, m->row, m->id, m->ended);
	database_keep_reserve(&r->db);
	if (!database_end(&r->db))
		return db_failed(r);
	if (p->lapsed.count) {
		marks_back_up(&r->db);
		r->state.edits++;
	}
	r->recorded = p->serial;
	r->state.first_unsaved = p->changes + 1;
	r->saved_changes = p->inventory.changes + 1;
	if (routing != r->saved_routing)
		r->routes_held = p->judgement.time;
	r->saved_routing = routing;
	plans_release(r->saved_plans);
	r->saved_plans = plans_share(p->plans);
	return true;
}

static bool save_latest_judgement(struct recorder *r)
{
	struct published *p = published_await(r->daemon, 0, 0);
	bool ok = (p->serial == r->recorded && !r->is_last) ||
		  !p->knows_history || save_judgement(r, p);

	published_release(r->daemon, p);
	return ok;
}

/* The version changes when another connection commits. */
static void look_for_edits(struct recorder *r)
{
	int64_t version = database_edition(&r->db);

	r->state.edits += version != r->version;
	r->version = version;
	daemon_set_recorder_state(r->daemon, r->state);
}

static void save_progress(struct recorder *r, const struct batch *b,
			  struct extent *extent)
{
	for (const struct batch_source *s = b->sources;
	     s < b->sources + SOURCE_LIMIT && s->socket; s++) {
		totals_store(&r->db, s->socket, &s->totals);
		if (*s->progress.last.run)
			run_store(&r->db, s->socket, &s->progress);
	}
	extent->last = b->sources->progress.last;
	/* Pruning moves the beginning on, and only a clock that was ahead moves it back. */
	if (!extent->end || extent->begin > b->end)
		extent->begin = b->begin;
	extent->end = b->end;
}

static void save_batch(struct recorder *r, const struct batch *b,
		       struct extent *extent)
{
	save_progress(r, b, extent);
	for_each_in(event, &b->events) {
		steady_time(&r->clock, event->time);
		(event->type == EVENT_SWEEP ? sweep_store : event_store)(&r->db,
									 event);
	}
	for_each_in(span, &b->spans)
		span_store(&r->db, span);
}

static bool commit(struct recorder *r, const struct batches *batches)
{
	struct extent extent;

	database_begin(&r->db, OWNER);
	extent = extent_load(&r->db);
	for_each_in(b, batches)
		save_batch(r, *b, &extent);
	extent.steady = r->clock.time;
	extent_save(&r->db, &extent);
	database_keep_reserve(&r->db);
	if (!database_end(&r->db))
		return db_failed(r);
	r->fault = batches->list[batches->count - 1]->unfollowed;
	if (*r->fault.text)
		tell_fault(r);
	else if (set_recording(r, true))
		note("recording to %s", r->db.path);
	return true;
}

/* Stores those that wait now, or else the first that come in time. */
static bool save_batches(struct recorder *r, int wait_ms)
{
	struct journal *journal = &r->daemon->journal;
	size_t left = journal_length(journal);
	bool ok;

	do {
		struct batches lent = journal_lend(journal, left ? 0 : wait_ms);

		ok = !lent.count || commit(r, &lent);
		left -= lent.count ? MIN(left, lent.count) : left;
		journal_take_back(journal, lent, ok);
	} while (ok && left);
	return ok;
}

struct recorder *recorder_create(struct daemon *daemon)
{
	struct recorder *r = must(calloc(1, sizeof(*r)));

	r->daemon = daemon;
	if (!open_database(r))
		die("%s", r->db.fault.text);
	/* A large file takes long to check, so that waits unless it must be upgraded. */
	if (r->db.version < SCHEMA_VERSION)
		r->prepared = prepare(r);
	r->state.is_outdated = r->db.version < SCHEMA_VERSION;
	/* A damaged file is judged as far as it can be read, unless that is not at all. */
	if (!database_is_legible(&r->db))
		die("%s", r->db.fault.text);
	daemon_set_recorder_state(daemon, r->state);
	return r;
}

void *recorder_run(void *context)
{
	struct recorder *r = context;
	struct daemon *d = r->daemon;

	while (!daemon_is_stopping(d)) {
		bool ok = have_database(r);
		bool busy = ok && keep_house(&r->house, &r->db, &d->keep);

		ok = ok && save_latest_judgement(r);
		if (ok) {
			look_for_edits(r);
			ok = save_batches(r, busy ? 0 : IDLE_MS);
		}
		if (!ok)
			tell_fault(r);
		daemon_set_recorder_state(d, r->state);
		if (!ok)
			poll(NULL, 0, busy ? 0 : RETRY_MS);
	}
	return NULL;
}

void recorder_flush(struct recorder *r)
{
	if (have_database(r) && save_latest_judgement(r)) {
		look_for_edits(r);
		save_batches(r, 0);
	}
	daemon_set_recorder_state(r->daemon, r->state);
}

void recorder_destroy(struct recorder *r)
{
	r->is_last = true;
	recorder_flush(r);
	database_close(&r->db);
	plans_release(r->saved_plans);
	free(r);
}
