// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "daemon.h"

#include "tools/client/health.h"
#include "clocks.h"

/* How often it looks at the sockets, the statuses and the marks. */
#define LOOK_PERIOD (SECOND / 4)
#define JUDGE_PERIOD (60 * SECOND) /* even if nothing happens */
#define FORGET_PERIOD_MS 600000
/* After a failure to read the history, it rests so many times as long as that took. */
#define READING_PAUSES 10
#define CLOCK_SLACK_MS 60000
#define CLOCK_PATIENCE (120 * SECOND)
/* ibwatchd may well start before the collector. */
#define START_PATIENCE (60 * SECOND)

struct watcher {
	struct daemon *daemon;
	struct client clients[SOURCE_LIMIT];
	struct intake intake;
	struct sampler sampler;
	double digest_limit; /* with which the digest was made */
	struct checked_routes routes;
	struct steady_clock clock;
	struct marks lapsed; /* as in struct published */
	int64_t forgotten; /* the time before this is not in memory */

	/* As they were for the last judgement. */
	struct published *published;
	int64_t stuck_since;
	unsigned int edits;

	int64_t now; /* by the collector's clock, at the last look */
	uint64_t sweeps;
	bool has_news;
	bool has_seen,
		has_judged; /* a collector, and all of the fabric, since the start */
	uint64_t changes;
	/* Monotonic times. */
	int64_t started, in_step, next_look, next_judgement, next_reading,
		rested;
};

static void close_batch(struct watcher *w)
{
	if (w->daemon->db)
		journal_close_batch(&w->daemon->journal, &w->intake);
	w->intake.timeline.changed.count = 0;
}

static void take_event(const struct event *event, void *context)
{
	struct watcher *w = context;

	/* The position in a batch counts the event, but not yet a gap before it. */
	if (w->daemon->db && journal_add(&w->daemon->journal, event) &&
	    event->seq)
		close_batch(w);
	w->sweeps += event->type == EVENT_SWEEP;
	w->has_news |= event->type == EVENT_SWEEP ||
		       event->type == EVENT_LINK || event->down_code;
}

/* Reads the timeline anew from the database. The inventory and the incidents are read until that has once succeeded. */
static void read_database(struct watcher *w)
{
	struct intake *in = &w->intake;
	bool was_unread = *in->history_fault.text;
	int64_t start = now_ns();
	struct database *db = &in->db;

	if (intake_open(in, w->daemon->db)) {
		journal_restart(&w->daemon->journal);
		w->clock = (struct steady_clock){ 0 };
		w->digest_limit = 0;
		w->has_news = true;
		*in->history_fault.text = '\0';
		w->forgotten =
			earlier(extent_load(db).end, w->now) - USUAL_WINDOW_MS;
		database_recover(db);
		if (!in->has_inventory) {
			intake_load(in, NULL);
			intake_load_memory(
				in, (struct window){ w->forgotten, PRESENT },
				NULL);
			number_changes(&in->memory, 0);
		}
		intake_load_window(
			in,
			(struct event_filter){
				{ w->forgotten - EXPLANATION_MARGIN_MS,
				  PRESENT } },
			NULL);
		intake_close(in);
	} else if (in->has_inventory) {
		database_close(db); /* what is in memory still holds */
	} else {
		intake_close(in);
	}
	/* New events can be stored only after the position that the database has. */
	if (*db->fault.text)
		journal_break(&w->daemon->journal);
	if (*in->history_fault.text && !was_unread)
		note("the history cannot be read, so all is unknown until it can: %s",
		     in->history_fault.text);
	w->next_reading = *db->fault.text || *in->history_fault.text ?
				  now_ns() + SECOND +
					  READING_PAUSES * (now_ns() - start) :
				  0;
}

/* Returns the start of the window that is to be judged. */
static int64_t slide_window(struct watcher *w)
{
	struct intake *in = &w->intake;
	int64_t since;

	/* A clock that was ahead has made us forget what is in the window now. */
	if (w->daemon->db &&
	    w->now - USUAL_WINDOW_MS + CLOCK_SLACK_MS < w->forgotten)
		read_database(w);
	/* A clock that stays where it has jumped to was put right. */
	if (steady_time(&w->clock, w->now) > w->now - CLOCK_SLACK_MS)
		w->in_step = now_ns();
	if (now_ns() - w->in_step > CLOCK_PATIENCE)
		w->clock.time = w->now;
	since = steady_time(&w->clock, w->now) - USUAL_WINDOW_MS;
	/* What happened while the daemon was stopped is judged once, however long ago. */
	if (in->memory.judged && !w->has_judged)
		since = earlier(since, later(in->memory.judged, w->forgotten));
	if (since > w->forgotten + FORGET_PERIOD_MS) {
		intake_forget(in,
			      (w->forgotten = since) - EXPLANATION_MARGIN_MS);
		inventory_forget(&in->inventory,
				 since + USUAL_WINDOW_MS -
					 w->daemon->keep.events_ms);
	}
	return since;
}

/* It is only ever added to, so it is made anew when its oldest part is out of date. */
static void refresh_digest(struct watcher *w, double limit)
{
	struct digest *d = &w->intake.digest;
	const struct inventory *inv = &w->intake.inventory;
	int64_t since = w->now - USUAL_WINDOW_MS, age = w->now - d->days_end;

	if (!w->daemon->db ||
	    (limit == w->digest_limit && age >= 0 && age < HOUR_MS &&
	     (!d->oldest || d->oldest > since)))
		return;
	if (intake_open(&w->intake, w->daemon->db)) {
		intake_load_digest(&w->intake, (struct window){ since, w->now },
				   limit);
		w->digest_limit = limit;
	}
	database_close(&w->intake.db);
	/* The recorder may not have saved these yet. */
	for (int i = 0; i < 2; i++)
		digest_add_traffic(d, &w->sampler.steps.of[TRAFFIC_SERIES][i],
				   inv, limit);
}

static void sample(struct watcher *w, struct published *p)
{
	const struct snapshot *s = &p->judgement.snapshot;
	struct intake *in = &w->intake;

	if (!w->daemon->db)
		return;
	if (p->judgement.sight == SEES_ALL && s->status &&
	    sampler_take(&w->sampler, s, p->judgement.ends,
			 2 * in->inventory.n_slots))
		digest_add_traffic(&in->digest,
				   &w->sampler.steps.of[TRAFFIC_SERIES][1],
				   &in->inventory,
				   s->status->limit[STALL_PERCENT]);
	p->steps = steps_copy(&w->sampler.steps);
	if (p->judgement.sight <= SEES_CABLING)
		intake_routing(in, s);
}

static void list_troubles(struct watcher *w)
{
	struct texts *troubles = &w->intake.troubles;
	const char *of_plans = w->daemon->plan_files.trouble.text;

	texts_free(troubles);
	if (*of_plans)
		texts_add(troubles, "%s", of_plans);
	if (daemon_recorder_state(w->daemon).is_damaged)
		texts_add(
			troubles,
			"the history is damaged, so nothing is recorded; move it aside or restore a copy");
	if (daemon_recorder_state(w->daemon).lacks_room)
		texts_add(
			troubles,
			"the history's disk is nearly full, so load, stalls and routes are not recorded");
	if ((w->stuck_since = daemon_notifier_state(w->daemon).stuck_since))
		texts_add(
			troubles,
			"notifications are stuck: the program of --notify has refused some since %s",
			time_text(w->stuck_since).s);
}

/*
 * For the history of a cable. The database gets spans only later, there may be
 * none, and some spans have no event from which they could be made again.
 */
static struct placed_spans spans_copy(const struct timeline *timeline)
{
	struct placed_spans all = { 0 };

	for_each_in_table(struct facts, facts, &timeline->facts)
		for (enum condition c = 0; c < N_CONDITIONS; c++)
			for_each_in(span, &facts->spans[c])
				*PUSH(&all) =
					(struct placed_span){ facts->place, c,
							      *span };
	return all;
}

static void publish(struct watcher *w, struct published *p, int64_t start)
{
	p->memory = memory_as_of(&w->intake.memory, PRESENT);
	p->gaps = (struct time_gaps){ COPY_LIST(&w->intake.feed.gaps),
				      w->intake.feed.gaps.count };
	inventory_copy(&p->inventory, &w->intake.inventory);
	p->lapsed = marks_copy(&w->lapsed);
	p->spans = spans_copy(&w->intake.timeline);
	p->plans = plans_share(w->intake.plans);
	daemon_set_routing(w->daemon, w->intake.routing);
	texts_add_all(&p->troubles, &w->intake.troubles);
	p->knows_history = !*w->intake.history_fault.text;
	p->file = w->daemon->file.path;
	p->made = now_ns();
	p->seconds = (double)(p->made - start) / SECOND;
	/* A storm of link events leaves half of the time to others. */
	w->rested = 2 * p->made - start;
	w->next_judgement = p->file ? INT64_MAX : p->made + JUDGE_PERIOD;
	w->published = p;
	daemon_publish(w->daemon, p);
}

/* Whether the status has changed in a way that no event tells. */
static bool status_is_news(const struct status *then, const struct status *now)
{
	return !then || strcmp(then->sm_state, now->sm_state) != 0 ||
	       strcmp(then->trouble, now->trouble) != 0 ||
	       strcmp(then->settings, now->settings) != 0 ||
	       then->own_port != now->own_port ||
	       then->sweeping_on != now->sweeping_on ||
	       then->nodes != now->nodes || then->ports_up != now->ports_up ||
	       then->ports_down != now->ports_down ||
	       then->routings != now->routings ||
	       then->routes_stale != now->routes_stale ||
	       is_stale(then) != is_stale(now) ||
	       (then->topology_age == NO_AGE) != (now->topology_age == NO_AGE);
}

/*
 * The tables of a large fabric take as much memory as its ports, so the old ones go before
 * new ones come. Meanwhile a job reads them from the database.
 */
static void drop_old_routes(struct watcher *w, const struct status *now)
{
	const struct status *then =
		w->published ? w->published->judgement.snapshot.status : NULL;

	if (w->daemon->db && then && now && then->routings != now->routings)
		daemon_set_routing(w->daemon, NULL);
}

static void judge_now(struct watcher *w)
{
	struct question question = { slide_window(w), PRESENT, "all",
				     .wants_raw = w->daemon->db,
				     .routes = &w->routes };
	struct status *status = daemon_status(w->daemon);
	uint64_t sweeps = w->sweeps;
	int64_t start = now_ns();
	struct published *p = must(calloc(1, sizeof(*p)));

	if (status)
		refresh_digest(w, status->limit[STALL_PERCENT]);
	drop_old_routes(w, status);
	status_free(status);
	list_troubles(w);
	w->has_news = false;
	/* A batch holds one position for each socket, and the look may find a new run. */
	close_batch(w);
	look_and_judge(&p->judgement, &w->intake, &question);
	p->sweeps = sweeps;
	w->has_seen |= !!p->judgement.snapshot.status;
	w->has_judged |= p->judgement.sight == SEES_ALL;
	adopt_memory(&w->intake.memory, &p->judgement,
		     w->daemon->keep.events_ms,
		     w->daemon->db ?
			     daemon_recorder_state(w->daemon).first_unsaved :
			     UINT64_MAX);
	end_lapsed_marks(&w->intake.marks, &w->lapsed, &p->judgement);
	w->has_news |= p->judgement.lapsed.count > 0;
	if (w->has_seen || now_ns() - w->started >= START_PATIENCE)
		follow_collectors(&w->intake.memory, &p->judgement,
				  w->daemon->n_sockets);
	number_changes(&w->intake.memory, p->changes = ++w->changes);
	end_retired_cables(&w->intake.inventory, &p->judgement,
			   question.since + USUAL_WINDOW_MS -
				   w->daemon->keep.events_ms);
	for (size_t i = 0; i < w->daemon->n_sockets; i++)
		p->faults[i] = w->clients[i].fault;
	sample(w, p);
	publish(w, p, start);
	close_batch(w);
}

static void look_at_marks(struct watcher *w)
{
	struct marks *marks = &w->intake.marks, fresh = { 0 };
	const struct recorder_state recorder = daemon_recorder_state(w->daemon);
	struct database db;

	for_each_in(m, marks)
		w->has_news |= w->published &&
			       m->until >= w->published->judgement.time &&
			       m->until < w->now;
	/* Only a recorder that is at work tells of edits. */
	if (!w->daemon->db || recorder.is_damaged || recorder.is_outdated ||
	    (recorder.is_recording && recorder.edits == w->edits))
		return;
	if (database_open(&db, w->daemon->db, READER))
		marks_load(&fresh, &db);
	if (!db.failed)
		w->edits = recorder.edits;
	if (db.version && !db.failed)
		end_marks_again(&fresh, &w->lapsed);
	if (db.version && !db.failed && !marks_equal(&fresh, marks)) {
		marks_free(marks);
		*marks = marks_copy(&fresh);
		w->has_news = true;
	}
	marks_free(&fresh);
	database_close(&db);
}

/* Returns the status, or NULL. */
static struct status *look_at_socket(struct watcher *w, size_t i)
{
	const struct status *then =
		w->published ? w->published->judgement.snapshot.sources[i] :
			       NULL;
	struct client *c = &w->clients[i];
	int64_t start = now_ns();
	struct status *status = c->is_ready ? client_status(c) : NULL;

	if (!status && (c->is_ready || w->intake.feed.sources[i].is_attached))
		feed_detach(&w->intake.feed, i);
	/* If one has begun to hang, that is said before the next try waits for it. */
	if (!status && now_ns() - start < SECOND && client_keep_trying(c) &&
	    !(status = client_status(c)))
		client_close(c);
	if (status ? status_is_news(then, status) ||
			     !w->intake.feed.sources[i].is_attached :
		     then || !w->published ||
			     strcmp(c->fault.text,
				    w->published->faults[i].text) != 0) {
		daemon_promise(w->daemon);
		w->has_news = true;
	}
	return status;
}

static void look_around(struct watcher *w)
{
	const struct snapshot *last =
		w->published ? &w->published->judgement.snapshot : NULL;
	struct status *best = NULL;
	int64_t start = now_ns();

	for (size_t i = 0; i < w->daemon->n_sockets; i++) {
		struct status *status = look_at_socket(w, i);

		if (status &&
		    (!best || (last && last->sources[i] == last->status))) {
			status_free(best);
			best = status;
		} else {
			status_free(status);
		}
	}
	w->now = best ? best->time : w->now;
	if (w->daemon->db && now_ns() >= w->next_reading &&
	    (*w->intake.history_fault.text ||
	     journal_needs_restart(&w->daemon->journal)))
		read_database(w);
	look_at_marks(w);
	if (plan_files_look(&w->daemon->plan_files, &w->intake.plans))
		w->has_news = true;
	w->has_news |= now_ns() >= w->next_judgement ||
		       w->stuck_since !=
			       daemon_notifier_state(w->daemon).stuck_since;
	daemon_beat(w->daemon, best, start);
	status_free(best);
	w->next_look = now_ns() + LOOK_PERIOD;
}

/* Until it is time to look or to judge. Events that wait come first, for a time. */
static void take_events(struct watcher *w)
{
	struct feed *feed = &w->intake.feed;

	while (now_ns() < w->next_look + LOOK_PERIOD) {
		bool had_news = w->has_news;
		int64_t wait;

		if (feed_step(feed)) {
			if (w->has_news && !had_news)
				daemon_promise(w->daemon);
			continue;
		}
		for (size_t i = 0; i < feed->count; i++)
			if (!w->clients[i].is_ready &&
			    w->published->judgement.snapshot.sources[i])
				w->next_look = 0;
		wait = (w->has_news ? w->rested : w->next_look) - now_ns();
		if (wait <= 0 || !feed_wait(feed, (int)(wait / MS) + 1))
			break;
	}
	if (w->daemon->journal.open->events.count)
		close_batch(w);
}

void watcher_step(struct watcher *w)
{
	look_around(w);
	judge_now(w);
}

void watcher_destroy(struct watcher *w)
{
	clients_close(w->daemon, w->clients);
	sampler_free(&w->sampler);
	marks_free(&w->lapsed);
	intake_free(&w->intake);
	checked_routes_free(&w->routes);
	free(w);
}

struct watcher *watcher_create(struct daemon *daemon)
{
	struct watcher *w = must(calloc(1, sizeof(*w)));

	w->daemon = daemon;
	w->now = unix_ms();
	w->started = now_ns();
	clients_init(daemon, w->clients);
	intake_init(&w->intake, w->clients, daemon->n_sockets);
	w->intake.feed.follows = !daemon->file.dump;
	if (daemon->n_sockets == 1) {
		w->clients->on_wait = daemon_awaits_collector;
		w->clients->context = daemon;
	}
	w->intake.tap = take_event;
	w->intake.tap_context = w;
	if (daemon->db)
		read_database(w);
	plan_files_start(&daemon->plan_files, &w->intake.plans);
	watcher_step(w);
	return w;
}

void *watcher_run(void *context)
{
	struct watcher *w = context;

	while (!daemon_is_stopping(w->daemon)) {
		take_events(w);
		if (w->has_news || now_ns() >= w->next_look)
			look_around(w);
		if (w->has_news)
			judge_now(w);
	}
	watcher_destroy(w);
	return NULL;
}
