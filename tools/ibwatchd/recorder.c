// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Events and the position after them are stored in one transaction. So after
 * any fault, or a kill, it is enough to start again from the stored position.
 */
#include "recorder.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "housekeeping.h"
#include "tools/history/steady_clock.h"

#define IDLE_MS 100
#define RETRY_MS 500
#define BATCH_LIMIT 10000
/* Deleting needs room too, so the last of the disk is kept for that. */
#define RESERVE (256 << 10)
#define SERIES_RESERVE (64 << 20)
#define ROOM_PER_EVENT (16 << 10)

struct recorder {
	struct daemon *daemon;
	struct database db;
	bool open, prepared;
	struct housekeeping house;
	uint64_t saved_serial, saved_changes, saved_routing;
	json_t *saved_plans;

	struct client clients[SOURCE_LIMIT];
	struct feed feed; /* from the stored position on, if `has_feed` */
	bool has_feed;
	struct steady_clock clock;
	int64_t next_try; /* of the sockets; monotonic */

	struct fault fault, told;
};

static bool db_failed(struct recorder *r)
{
	r->daemon->damaged |= r->db.damaged;
	r->fault = r->db.fault;
	return false;
}

static void disconnect(struct recorder *r)
{
	if (r->has_feed)
		feed_free(&r->feed);
	clients_close(r->daemon, r->clients);
	r->has_feed = false;
}

static void tell_fault(struct recorder *r)
{
	if (atomic_exchange(&r->daemon->recording, false) ||
	    strcmp(r->told.text, r->fault.text) != 0)
		note("not recording, and trying again: %s", r->fault.text);
	r->told = r->fault;
}

static bool open_database(struct recorder *r)
{
	r->open = database_open(&r->db, r->daemon->db, OWNER);
	r->daemon->damaged = false;
	r->daemon->files++;
	r->prepared = false;
	r->house = (struct housekeeping){ 0 };
	r->saved_serial = r->saved_changes = r->saved_routing = 0;
	json_decref(r->saved_plans);
	r->saved_plans = NULL;
	if (r->open)
		return true;
	db_failed(r);
	database_close(&r->db);
	return false;
}

/* Its log stays behind, and must not be taken for that of the next file. */
static void let_go_of_moved_file(struct recorder *r)
{
	char *log = format("%s-wal", r->db.path),
	     *index = format("%s-shm", r->db.path);
	char link[32], moved[PATH_MAX + sizeof("-wal")];
	struct stat file;
	ssize_t len;

	sprintf(link, "/proc/self/fd/%d", r->db.lock);
	len = !fstat(r->db.lock, &file) && file.st_nlink ?
		      readlink(link, moved, PATH_MAX) :
		      0;
	stpcpy(moved + (len > 0 ? len : 0), "-wal");
	note("%s has been moved or removed, so it is opened anew", r->db.path);
	disconnect(r);
	database_close(&r->db);
	r->open = false;
	r->daemon->recording = false;
	/* A reader may have kept the last events from leaving the log. */
	if (len <= 0 || stat(log, &file) || !file.st_size || rename(log, moved))
		unlink(log);
	unlink(index);
	free(log);
	free(index);
}

static bool have_database(struct recorder *r)
{
	if (r->open && !database_is_in_place(&r->db))
		let_go_of_moved_file(r);
	if (!r->open && !open_database(r))
		return false;
	if (!r->prepared && !r->db.damaged)
		r->prepared = database_prepare(&r->db);
	return (r->prepared && !r->db.damaged) || db_failed(r);
}

/* Events come first on a disk that is nearly full. Returns the routing's serial. */
static uint64_t save_traffic(struct recorder *r, const struct edition *edition)
{
	if (database_room(&r->db) < SERIES_RESERVE)
		return r->saved_routing;
	for (int series = 0; series < N_SERIES; series++)
		for (int i = 0; i < 2; i++)
			step_save(&r->db, &edition->steps.of[series][i]);
	if (!edition->routing)
		return r->saved_routing;
	if (edition->routing->serial != r->saved_routing)
		routing_save(&edition->routing->routing, &r->db,
			     edition->memory.judged);
	return edition->routing->serial;
}

static bool save_edition(struct recorder *r)
{
	struct edition *edition = edition_await(r->daemon, 0, 0);
	const struct memory *m = &edition->memory;
	const struct judgement *j = &edition->judgement;
	bool ok = true;

	if (edition->serial != r->saved_serial && m->findings) {
		bool new_plans = m->plans.texts &&
				 !json_equal(m->plans.texts, r->saved_plans);
		struct extent extent;
		uint64_t routing;

		database_begin(&r->db, OWNER);
		extent = extent_load(&r->db);
		extent.looked = m->inventory.looked;
		extent.judged = m->judged;
		extent_save(&r->db, &extent);
		inventory_save(&m->inventory, &r->db, r->saved_changes);
		note_save(&r->db, "findings", m->findings);
		note_save(&r->db, "plan troubles", m->plans.troubles);
		if (new_plans)
			plans_save(m->plans.texts, &r->db);
		routing = save_traffic(r, edition);
		for (size_t i = 0; i < j->n_lapsed; i++)
			mark_end(&r->db, j->lapsed[i].row, j->lapsed[i].id,
				 j->time);
		ok = database_end(&r->db);
		if (ok) {
			r->saved_serial = edition->serial;
			r->saved_changes = m->inventory.changes + 1;
			r->saved_routing = routing;
		}
		if (ok && new_plans) {
			json_decref(r->saved_plans);
			r->saved_plans = json_deep_copy(m->plans.texts);
		}
	}
	edition_release(r->daemon, edition);
	return ok || db_failed(r);
}

static void store(const struct event *event, void *context)
{
	struct recorder *r = context;

	steady_time(&r->clock, event->time);
	if (event->type != EVENT_SWEEP)
		event_store(&r->db, event);
}

static bool have_feed(struct recorder *r)
{
	if (r->has_feed)
		return true;
	r->feed = (struct feed){ r->clients, r->daemon->n_sockets, store, r };
	r->has_feed = true;
	r->next_try = 0;
	database_begin(&r->db, READER);
	r->clock = (struct steady_clock){ extent_load(&r->db).steady };
	feed_load(&r->feed, &r->db);
	return database_end(&r->db) || db_failed(r);
}

/* Returns whether any collector is followed. */
static bool follow_collectors(struct recorder *r)
{
	bool due = now_ns() >= r->next_try, any = false;

	for (size_t i = 0; i < r->feed.count; i++) {
		if (due && !r->clients[i].is_ready &&
		    client_retry(r->daemon, &r->clients[i]))
			feed_attach(&r->feed, i, true);
		any |= r->clients[i].is_ready;
	}
	if (due)
		r->next_try = now_ns() + RETRY_MS * MS;
	r->fault = r->clients->fault;
	return any;
}

/* How many events there is room for in one transaction. */
static int64_t batch_size(struct recorder *r)
{
	int64_t room = database_room(&r->db),
		events = (room - RESERVE) / ROOM_PER_EVENT;

	if (events < 1 && sql_run(&r->db, "PRAGMA freelist_count", "") > 64)
		return 1;
	return events < BATCH_LIMIT ? events : BATCH_LIMIT;
}

/* Stores the events that are waiting. */
static bool store_batch(struct recorder *r)
{
	struct extent extent;
	int64_t size;

	database_begin(&r->db, OWNER);
	size = batch_size(r);
	extent = extent_load(&r->db);
	for (int64_t n = 0; n < size && !r->db.failed && feed_step(&r->feed);
	     n++)
		;
	feed_save(&r->feed, &r->db, &extent);
	extent.steady = r->clock.time;
	if (size > 0)
		extent_save(&r->db, &extent);
	if (!database_end(&r->db))
		return db_failed(r);
	if (size < 1)
		return fail(&r->fault, "%s: the disk is full", r->db.path);
	return true;
}

static bool record(struct recorder *r, int wait_ms)
{
	bool following;

	if (!save_edition(r) || !have_feed(r))
		return false;
	following = follow_collectors(r);
	if (feed_wait(&r->feed, wait_ms)) {
		if (!store_batch(r))
			return false;
		if (following && !atomic_exchange(&r->daemon->recording, true))
			note("recording to %s", r->db.path);
	} else if (!following) {
		tell_fault(r);
	}
	return true;
}

static bool has_anything_readable(struct database *db)
{
	sql_run(db,
		db->version > 1 ? "SELECT steady_time FROM extent" :
				  "SELECT length(record) FROM events LIMIT 1",
		"");
	return !db->failed;
}

struct recorder *recorder_create(struct daemon *daemon)
{
	struct recorder *r = must(calloc(1, sizeof(*r)));

	r->daemon = daemon;
	clients_init(daemon, r->clients);
	if (!open_database(r) ||
	    !(r->db.version ? has_anything_readable(&r->db) : have_database(r)))
		die("%s", r->db.fault.text);
	return r;
}

void *recorder_run(void *context)
{
	struct recorder *r = context;
	struct daemon *d = r->daemon;

	while (!d->stop) {
		bool usable = have_database(r);
		bool busy = usable && keep_house(&r->house, &r->db, &d->keep);

		if (usable && record(r, busy ? 0 : IDLE_MS))
			continue;
		disconnect(r);
		tell_fault(r);
		poll(NULL, 0, busy ? 0 : RETRY_MS);
	}
	return NULL;
}

void recorder_destroy(struct recorder *r)
{
	if (r->prepared && have_database(r))
		save_edition(r);
	disconnect(r);
	database_close(&r->db);
	json_decref(r->saved_plans);
	free(r);
}
