// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "watcher.h"

#include <poll.h>
#include <stdlib.h>

#include "tools/client/health.h"
#include "tools/diagnose/inquiry.h"
#include "tools/history/steady_clock.h"

#define RETRY_MS 200
#define CLOCK_SLACK_MS 60000
#define CLOCK_PATIENCE (120 * SECOND)
#define LOOK_PERIOD (SECOND / 2) /* at the status and the marks */
#define JUDGE_PERIOD (60 * SECOND) /* even if nothing happens */

struct watcher {
	struct daemon *daemon;
	struct memory memory;
	struct past past;
	struct window window;
	struct steady_clock clock;
	int64_t forgotten; /* the past before this is not in memory */

	struct client events, questions;
	bool connected;
	struct fault blind; /* the last reason that was published */
	json_t *status; /* at the last judgement */
	unsigned int
		files; /* the daemon's count, when the database was last seen */
	uint64_t sweeps;
	bool has_news;
	/* Monotonic times. */
	int64_t in_step, next_look, next_judgement, rested;
};

static void publish(struct watcher *w, struct edition *edition, int64_t start)
{
	const struct judgement *j = &edition->judgement;

	if (j->sight <= SEES_CABLING) {
		json_decref(w->memory.findings);
		w->memory.findings = json_incref(j->findings);
		w->memory.judged = j->time;
	}
	inventory_copy(&edition->memory.inventory, &w->memory.inventory);
	edition->memory.findings = json_incref(w->memory.findings);
	edition->memory.judged = w->memory.judged;
	edition->sweeps = w->sweeps;
	edition->made = now_ns();
	edition->seconds = (double)(edition->made - start) / SECOND;
	/* A storm of link events leaves half of the time to others. */
	w->rested = 2 * edition->made - start;
	w->next_judgement = edition->made + JUDGE_PERIOD;
	w->has_news = false;
	daemon_publish(w->daemon, edition);
}

static void publish_blindness(struct watcher *w, const struct fault *why)
{
	struct edition *edition;

	daemon_beat(w->daemon, NULL);
	if (!w->has_news && !strcmp(w->blind.text, why->text))
		return;
	w->blind = *why;
	edition = must(calloc(1, sizeof(*edition)));
	judge_from_memory(&edition->judgement, &w->memory, why);
	publish(w, edition, now_ns());
}

static void slide_window(struct watcher *w, int64_t now)
{
	struct window *window = &w->window;
	size_t kept = 0;

	/* A clock that stays where it has jumped to was put right. */
	if (steady_time(&w->clock, now) > now - CLOCK_SLACK_MS)
		w->in_step = now_ns();
	if (now_ns() - w->in_step > CLOCK_PATIENCE)
		w->clock.time = now;
	window->filter.since = steady_time(&w->clock, now) - USUAL_WINDOW_MS;
	if (w->daemon->files > w->files)
		window->damaged = w->memory.damaged = false;
	w->files = w->daemon->files;
	window->damaged |= w->daemon->damaged;
	past_forget(&w->past, window->filter.since);
	if (window->filter.since > w->forgotten)
		w->forgotten = window->filter.since;
	for (size_t i = 0; i < window->n_gaps; i++)
		if (window->gaps[i].to >= window->filter.since)
			window->gaps[kept++] = window->gaps[i];
	window->n_gaps = kept;
}

/* Starts the past anew, and with it the memory if `all`. */
static void read_database(struct watcher *w, int64_t now, bool all)
{
	struct database db;

	past_free(&w->past);
	window_free(&w->window);
	w->window = (struct window){ { .until = INT64_MAX,
				       .link_margin = DAY_MS,
				       .take = past_add,
				       .context = &w->past } };
	w->clock = (struct steady_clock){ 0 };
	w->forgotten = 0;
	if (!w->daemon->db)
		return;
	if (database_open(&db, w->daemon->db, READER)) {
		int64_t end;

		database_begin(&db, READER);
		end = extent_load(&db).end;
		w->forgotten = w->window.filter.since =
			(end < now ? end : now) - USUAL_WINDOW_MS;
		w->window.damaged = database_recover(&db);
		if (all)
			memory_load(&w->memory, &db, INT64_MAX);
		window_read_stored(&w->window, &db, NULL);
	}
	w->window.damaged |= db.failed;
	if (w->window.damaged)
		note("part of %s cannot be read, and is left out%s%s", db.path,
		     db.fault.text[0] ? ": " : "", db.fault.text);
	database_close(&db);
	w->window.filter.since = 0;
}

/* Whether a clock that was ahead has made us forget what is in the window now. */
static bool has_forgotten_too_much(const struct watcher *w, int64_t now)
{
	return w->daemon->db &&
	       now - USUAL_WINDOW_MS + CLOCK_SLACK_MS < w->forgotten;
}

static bool judge_now(struct watcher *w)
{
	int64_t start = now_ns();
	struct snapshot snapshot;
	struct edition *edition;

	if (!snapshot_load(&snapshot, &w->questions,
			   &(struct query){ .counters = "all" }) ||
	    has_forgotten_too_much(w, snapshot.now)) {
		snapshot_free(&snapshot);
		return false;
	}
	json_decref(w->status);
	w->status = json_incref(snapshot.status);
	slide_window(w, snapshot.now);
	edition = must(calloc(1, sizeof(*edition)));
	judge(&edition->judgement, &snapshot, &w->memory, &w->past, &w->window);
	/* Whatever comes next counts, whichever way its clock has gone. */
	w->window.filter.since = 0;
	w->blind.text[0] = '\0';
	publish(w, edition, start);
	return true;
}

/* Whether the status has changed in a way that no event tells. */
static bool status_is_news(const json_t *then, const json_t *now)
{
	static const char *const keys[] = { "sm_state", "sm_guid",
					    "perfmgr",	"nodes",
					    "ports_up", "ports_down",
					    "settings" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_object_get(now, keys[i]) &&
		    !json_equal(json_object_get(then, keys[i]),
				json_object_get(now, keys[i])))
			return true;
	return is_stale(then) != is_stale(now) ||
	       json_is_null(json_object_get(then, "topology_age")) !=
		       json_is_null(json_object_get(now, "topology_age"));
}

static void look_at_marks(struct watcher *w, int64_t now)
{
	struct marks marks = { 0 };
	struct database db;

	for_each_mark(m, &w->memory.marks)
		w->has_news |= w->connected &&
			       m->until >= get_ms(w->status, "time") &&
			       m->until < now;
	if (!w->daemon->db)
		return;
	if (database_open(&db, w->daemon->db, READER) && db.version > 1)
		marks_load(&marks, &db);
	if (db.version > 1 && !db.failed) {
		w->has_news |= !marks_equal(&marks, &w->memory.marks);
		marks_free(&w->memory.marks);
		w->memory.marks = marks;
	} else {
		marks_free(&marks);
	}
	database_close(&db);
}

static bool look_around(struct watcher *w)
{
	json_t *status = client_status(&w->questions);

	if (!status)
		return false;
	w->has_news |= status_is_news(w->status, status) ||
		       now_ns() >= w->next_judgement;
	look_at_marks(w, get_ms(status, "time"));
	daemon_beat(w->daemon, status);
	json_decref(status);
	w->next_look = now_ns() + LOOK_PERIOD;
	return true;
}

static bool take_events(struct watcher *w)
{
	const char *line;

	for (;;) {
		int64_t until = w->has_news ? w->rested : w->next_look;
		int64_t wait = until - now_ns();
		struct event event;

		/* Those that are waiting come first, but cannot keep us for ever. */
		line = client_next(&w->events,
				   wait > 0 ? (int)(wait / MS) + 1 : 0);
		if (!line)
			return !w->events.fault.text[0];
		if (!event_read(&w->window.json, line, &event))
			continue;
		window_take(&w->window, &event);
		w->sweeps += event.type == EVENT_SWEEP;
		if (event.type == EVENT_SWEEP || event.type == EVENT_LINK) {
			w->has_news = true;
			daemon_promise(w->daemon);
		}
		if (now_ns() > w->next_look + LOOK_PERIOD)
			return true;
	}
}

static void disconnect(struct watcher *w)
{
	client_close(&w->events);
	client_close(&w->questions);
	w->connected = false;
}

static void try_to_connect(struct watcher *w)
{
	const char *path = w->daemon->socket;
	json_t *status = NULL;

	w->questions = (struct client){ .fd = -1 };
	if (client_connect(&w->events, path))
		status = client_status(&w->events);
	if (status && has_forgotten_too_much(w, get_ms(status, "time")))
		read_database(w, get_ms(status, "time"), false);
	look_at_marks(w, 0);
	w->connected = status &&
		       window_read_backlog(&w->window, &w->events, status) &&
		       client_follow(&w->events, &w->window.last) &&
		       client_connect(&w->questions, path) && judge_now(w);
	json_decref(status);
	if (w->connected)
		return;
	publish_blindness(w, w->questions.fault.text[0] ? &w->questions.fault :
							  &w->events.fault);
	disconnect(w);
}

struct watcher *watcher_create(struct daemon *daemon)
{
	struct watcher *w = must(calloc(1, sizeof(*w)));

	w->daemon = daemon;
	w->files = daemon->files;
	read_database(w, unix_ms(), true);
	try_to_connect(w);
	return w;
}

void *watcher_run(void *context)
{
	struct watcher *w = context;

	while (!w->daemon->stop) {
		if (!w->connected) {
			poll(NULL, 0, RETRY_MS);
			try_to_connect(w);
		} else if (!take_events(w) ||
			   (now_ns() >= w->next_look && !look_around(w)) ||
			   (w->has_news && !judge_now(w))) {
			/* A collector that hangs would keep the next try waiting too. */
			if (w->questions.fault.text[0])
				publish_blindness(w, &w->questions.fault);
			daemon_promise(w->daemon);
			w->has_news = true;
			disconnect(w);
			try_to_connect(w);
		}
	}
	disconnect(w);
	json_decref(w->status);
	memory_free(&w->memory);
	past_free(&w->past);
	window_free(&w->window);
	free(w);
	return NULL;
}
