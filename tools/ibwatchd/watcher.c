// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "watcher.h"

#include <stdlib.h>

#include "tools/client/health.h"
#include "tools/diagnose/inquiry.h"
#include "tools/history/steady_clock.h"

#define LOOK_PERIOD \
	(SECOND / 4) /* at the sockets, the statuses and the marks */
#define JUDGE_PERIOD (60 * SECOND) /* even if nothing happens */
#define CLOCK_SLACK_MS 60000
#define CLOCK_PATIENCE (120 * SECOND)

struct watcher {
	struct daemon *daemon;
	struct memory memory;
	struct past past;
	struct window window;
	struct sampler sampler;
	struct shared_routing *routing;
	struct buf routing_key; /* changes when any collector's tables do */
	double digest_limit; /* with which the digest was made */
	struct steady_clock clock;
	int64_t forgotten; /* the past before this is not in memory */
	unsigned int
		files; /* the daemon's count, when the database was last seen */

	/* Two for each socket, so that no event gets between a reply's records. */
	struct client events[SOURCE_LIMIT], questions[SOURCE_LIMIT];
	/* As they were for the last judgement. */
	json_t *statuses;
	struct fault faults[SOURCE_LIMIT];
	size_t best;
	int64_t judged_at;

	uint64_t sweeps;
	bool has_news;
	/* Monotonic times. */
	int64_t in_step, next_look, next_judgement, rested;
};

static void take_event(const struct event *event, void *context)
{
	struct watcher *w = context;

	past_add(event, &w->past);
	w->sweeps += event->type == EVENT_SWEEP;
	w->has_news |= event->type == EVENT_SWEEP ||
		       event->type == EVENT_LINK || event->down_code;
}

/* Starts the past anew, and with it the memory if `all`. */
static void read_database(struct watcher *w, int64_t now, bool all)
{
	struct window *window = &w->window;
	struct database db;

	past_free(&w->past);
	window_free(window);
	window->filter = (struct event_filter){ .until = INT64_MAX,
						.link_margin = DAY_MS,
						.take = take_event,
						.context = w };
	window_init(window, w->events, w->daemon->n_sockets);
	w->clock = (struct steady_clock){ 0 };
	if (!w->daemon->db)
		return;
	if (database_open(&db, w->daemon->db, READER)) {
		int64_t end;

		database_begin(&db, READER);
		end = extent_load(&db).end;
		window->filter.since =
			(end < now ? end : now) - USUAL_WINDOW_MS;
		window->damaged = database_recover(&db);
		if (all)
			memory_load(&w->memory, &db, INT64_MAX);
		window_read_stored(window, &db, NULL);
	}
	window->damaged |= db.failed;
	if (window->damaged)
		note("part of %s cannot be read, and is left out%s%s", db.path,
		     db.fault.text[0] ? ": " : "", db.fault.text);
	database_close(&db);
	w->forgotten = window->filter.since;
	window->filter.since = 0;
}

/* The two clients of a socket are open together, or not at all. */
static void keep_connected(struct watcher *w, size_t i, bool try)
{
	struct client *events = &w->events[i], *questions = &w->questions[i];

	if (events->is_ready && questions->is_ready)
		return;
	if (events->is_ready || questions->is_ready) {
		client_close(events);
		client_close(questions);
		daemon_promise(w->daemon);
		w->has_news = true;
	}
	if (!try || !client_retry(w->daemon, questions))
		return;
	w->has_news = true;
	if (client_retry(w->daemon, events) &&
	    feed_attach(&w->window.feed, i, true))
		return;
	client_close(events);
	client_close(questions);
	questions->fault = events->fault;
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
	past_forget(&w->past, window->filter.since);
	if (window->filter.since > w->forgotten)
		w->forgotten = window->filter.since;
	for (size_t i = 0; i < window->n_gaps; i++)
		if (window->gaps[i].to >= window->filter.since)
			window->gaps[kept++] = window->gaps[i];
	window->n_gaps = kept;

	if (w->daemon->files > w->files)
		window->damaged = w->memory.damaged = false;
	w->files = w->daemon->files;
	window->damaged |= w->daemon->damaged;
}

/* A clock that was ahead has made us forget what is in the window now. */
static void read_again(struct watcher *w, int64_t now)
{
	read_database(w, now, false);
	for (size_t i = 0; i < w->daemon->n_sockets; i++) {
		client_close(&w->events[i]);
		keep_connected(w, i, true);
	}
	while (feed_replay(&w->window.feed))
		;
}

/* It is only ever added to, so it is made anew when its oldest part is out of date. */
static void refresh_digest(struct watcher *w, const struct snapshot *s)
{
	struct digest *d = &w->past.digest;
	int64_t since = s->now - USUAL_WINDOW_MS, age = s->now - d->days_end;
	double limit = s->limit[STALL_PERCENT];
	struct database db;

	if (!w->daemon->db ||
	    (limit == w->digest_limit && age >= 0 && age < HOUR_MS &&
	     (!d->oldest || d->oldest > since)))
		return;
	if (database_open(&db, w->daemon->db, READER)) {
		database_begin(&db, READER);
		digest_load(d, &db, &w->memory.inventory, limit, since, s->now);
		w->digest_limit = limit;
	}
	database_close(&db);
	/* The recorder may not have saved these yet. */
	for (int i = 0; i < 2; i++)
		digest_add_traffic(d, &w->sampler.steps.of[TRAFFIC_SERIES][i],
				   &w->memory.inventory, limit);
}

/* A routing_fn. Until a poller has read its first tables, the old ones stand. */
static const struct routing *refresh_routing(void *context,
					     const struct snapshot *s)
{
	static const struct routing none;
	struct watcher *w = context;
	struct shared_routing *new;
	struct buf key = { 0 };
	bool has_any = false;
	const char *path;
	json_t *status;

	json_object_foreach(s->statuses, path, status) {
		buf_printf(&key, "%s %.0f %d ", get_text(status, "run"),
			   get_real(status, "routings"), is_stale(status));
		has_any |= get_count(status, "routings") > 0;
	}
	if (has_any && strcmp(buf_text(&key), buf_text(&w->routing_key)) != 0) {
		new = routing_share(must(calloc(1, sizeof(*new))));
		new->serial = w->routing ? w->routing->serial + 1 : 1;
		if (!routing_fetch_all(&new->routing, w->questions,
				       w->daemon->n_sockets, s))
			buf_free(&key); /* so that we ask again */
		routing_add_lids(&new->routing, &s->fabric,
				 &w->memory.inventory, s->now);
		routing_release(w->routing);
		w->routing = new;
	}
	buf_free(&w->routing_key);
	w->routing_key = key;
	return w->routing ? &w->routing->routing : &none;
}

static void sample(struct watcher *w, struct edition *edition)
{
	const struct snapshot *s = &edition->judgement.snapshot;

	if (!w->daemon->db)
		return;
	if (edition->judgement.sight == SEES_ALL &&
	    sampler_take(&w->sampler, s, &w->memory.inventory))
		digest_add_traffic(&w->past.digest,
				   &w->sampler.steps.of[TRAFFIC_SERIES][1],
				   &w->memory.inventory,
				   s->limit[STALL_PERCENT]);
	edition->steps = steps_copy(&w->sampler.steps);
	if (edition->judgement.sight <= SEES_CABLING)
		refresh_routing(w, s);
	edition->routing = routing_share(w->routing);
}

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
	edition->memory.plans.texts = json_incref(w->memory.plans.texts);
	edition->memory.plans.troubles = json_incref(w->memory.plans.troubles);
	edition->sweeps = w->sweeps;
	edition->made = now_ns();
	edition->seconds = (double)(edition->made - start) / SECOND;
	/* A storm of link events leaves half of the time to others. */
	w->rested = 2 * edition->made - start;
	w->next_judgement = edition->made + JUDGE_PERIOD;
	w->has_news = false;
	daemon_publish(w->daemon, edition);
}

static void judge_now(struct watcher *w)
{
	struct edition *edition = must(calloc(1, sizeof(*edition)));
	size_t n = w->daemon->n_sockets;
	struct snapshot snapshot;
	struct fault blind;
	int64_t start;

	while (feed_replay(&w->window.feed))
		;
	start = now_ns();
	if (snapshot_combine(&snapshot, w->questions, n, "all", &blind) &&
	    w->daemon->db &&
	    snapshot.now - USUAL_WINDOW_MS + CLOCK_SLACK_MS < w->forgotten)
		read_again(w, snapshot.now);
	json_decref(w->statuses);
	w->statuses = json_incref(snapshot.statuses);
	w->judged_at = snapshot.now;
	for (size_t i = 0; i < n; i++) {
		w->faults[i] = w->questions[i].fault;
		if (json_object_get(w->statuses, w->daemon->sockets[i]) ==
		    snapshot.status)
			w->best = i;
	}
	if (snapshot.status) {
		slide_window(w, snapshot.now);
		refresh_digest(w, &snapshot);
		judge(&edition->judgement, &snapshot, &w->memory, &w->past,
		      &w->window, refresh_routing, w);
		/* Whatever comes next counts, whichever way its clock has gone. */
		w->window.filter.since = 0;
	} else {
		judge_from_memory(&edition->judgement, &w->memory, &blind);
	}
	snapshot_free(&snapshot);
	sample(w, edition);
	publish(w, edition, start);
}

/* Whether the status has changed in a way that no event tells. */
static bool status_is_news(const json_t *then, const json_t *now)
{
	static const char *const keys[] = {
		"sm_state", "sm_guid",	  "perfmgr",  "trouble", "nodes",
		"ports_up", "ports_down", "settings", "routings"
	};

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
		w->has_news |= m->until >= w->judged_at && m->until < now;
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

/* Returns the status, or NULL. */
static json_t *look_at_socket(struct watcher *w, size_t i)
{
	struct client *c = &w->questions[i];
	json_t *status;

	keep_connected(w, i, true);
	if (!c->is_ready) {
		w->has_news |= strcmp(c->fault.text, w->faults[i].text) != 0;
		return NULL;
	}
	status = client_status(c);
	if (!status) {
		/* If it hangs, that is said before the next try waits for it. */
		client_close(c);
		keep_connected(w, i, false);
	}
	w->has_news |=
		status_is_news(json_object_get(w->statuses, c->path), status);
	return status;
}

static void look_around(struct watcher *w)
{
	json_t *best = NULL;

	for (size_t i = 0; i < w->daemon->n_sockets; i++) {
		json_t *status = look_at_socket(w, i);

		if (i == w->best)
			best = status;
		else
			json_decref(status);
	}
	look_at_marks(w, get_ms(best, "time"));
	w->has_news |=
		plan_files_look(&w->daemon->plan_files, &w->memory.plans);
	w->has_news |= now_ns() >= w->next_judgement;
	daemon_beat(w->daemon, best);
	json_decref(best);
	w->next_look = now_ns() + LOOK_PERIOD;
}

/* Until it is time to look or to judge. Events that wait come first, for a time. */
static void take_events(struct watcher *w)
{
	struct feed *feed = &w->window.feed;

	while (now_ns() < w->next_look + LOOK_PERIOD) {
		bool had_news = w->has_news;
		int64_t wait;

		if (feed_step(feed)) {
			if (w->has_news && !had_news)
				daemon_promise(w->daemon);
			continue;
		}
		for (size_t i = 0; i < feed->count; i++)
			if (!w->events[i].is_ready && w->questions[i].is_ready)
				keep_connected(w, i, true);
		wait = (w->has_news ? w->rested : w->next_look) - now_ns();
		if (wait <= 0 || !feed_wait(feed, (int)(wait / MS) + 1))
			return;
	}
}

struct watcher *watcher_create(struct daemon *daemon)
{
	struct watcher *w = must(calloc(1, sizeof(*w)));

	w->daemon = daemon;
	w->files = daemon->files;
	clients_init(daemon, w->events);
	clients_init(daemon, w->questions);
	read_database(w, unix_ms(), true);
	plan_files_start(&daemon->plan_files, &w->memory.plans);
	look_around(w);
	judge_now(w);
	return w;
}

void *watcher_run(void *context)
{
	struct watcher *w = context;

	while (!w->daemon->stop) {
		take_events(w);
		if (now_ns() >= w->next_look)
			look_around(w);
		if (w->has_news)
			judge_now(w);
	}
	clients_close(w->daemon, w->events);
	clients_close(w->daemon, w->questions);
	json_decref(w->statuses);
	sampler_free(&w->sampler);
	routing_release(w->routing);
	buf_free(&w->routing_key);
	memory_free(&w->memory);
	past_free(&w->past);
	window_free(&w->window);
	free(w);
	return NULL;
}
