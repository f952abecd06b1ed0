// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "feed.h"

#include <poll.h>

#include "tools/util/phrases.h"

#define CATCH_UP_PATIENCE_MS 1000

void feed_init(struct feed *f, struct client *clients, size_t n, event_fn *take,
	       void *context)
{
	*f = (struct feed){ clients, n, .take = take, .context = context };
	for (size_t i = 0; i < n; i++) {
		f->sources[i].socket = clients[i].path;
		f->sources[i].follower =
			(struct client){ clients[i].path, -1,
					 .patience_s = clients[i].patience_s };
		totals_init(&f->sources[i].totals);
	}
	overlap_init(&f->overlap, n > 1);
}

void feed_free(struct feed *f)
{
	for (struct source *s = f->sources; s < f->sources + f->count; s++) {
		client_close(&s->follower);
		buf_free(&s->backlog);
		totals_free(&s->totals);
	}
	for_each_in(run, &f->runs)
		free(run->socket);
	free(f->runs.list);
	free(f->gaps.list);
	overlap_free(&f->overlap);
	json_reader_free(&f->json);
}

static void pass_on(struct feed *f, const struct event *event)
{
	if (event->type == EVENT_GAP)
		*PUSH(&f->gaps) = (struct time_gap){ event->from, event->time };
	f->take(event, f->context);
}

static const struct stored_run *find_run(const struct feed *f, const char *run)
{
	for (size_t n = run ? f->runs.count : 0; n; n--)
		if (!strcmp(f->runs.list[n - 1].progress.last.run, run))
			return &f->runs.list[n - 1];
	return NULL;
}

void feed_load(struct feed *f, struct database *db, const struct status *dump)
{
	struct extent extent = extent_load(db);

	/* A dump knows nothing of what came after it. */
	if (dump && extent.begin > dump->time)
		return;
	f->begin = extent.begin;
	f->end = extent.end;
	f->sources[0].progress = (struct progress){ extent.last, extent.end };
	f->runs = runs_load(db);
	database_recover(db);
	for (size_t i = 0; i < f->count; i++) {
		/* One socket can be named by several paths. */
		const struct stored_run *same =
			find_run(f, dump ? dump->run : f->clients[i].hello.run);
		struct source *s = &f->sources[i];

		s->socket = same ? same->socket : s->socket;
		for_each_in(run, &f->runs)
			if (!strcmp(run->socket, s->socket))
				s->progress = run->progress;
		if (!dump)
			totals_resume(&s->totals, db, s->socket);
		s->totals.uncounted_until = f->end;
	}
}

static bool has_stored_run(const struct feed *f, const char *socket)
{
	for_each_in(run, &f->runs)
		if (!strcmp(run->socket, socket))
			return true;
	return false;
}

struct stored_walk {
	struct feed *feed;
	const struct event_filter *filter;
	const struct status *dump;
	/* What others told after this, a source may yet tell again. */
	int64_t caught_up[SOURCE_LIMIT];
	uint64_t dump_seq; /* the last that is stored of the dump's run */
};

static bool wants_node(uint64_t guid, void *context)
{
	const struct event_filter *f = ((struct stored_walk *)context)->filter;

	return !f->wants || f->wants(guid, f->context);
}

static void take_stored(const struct event *event, void *context)
{
	struct stored_walk *walk = context;
	struct feed *f = walk->feed;
	const struct stored_run *run;
	unsigned int behind = 0;

	if (walk->dump && event->time > walk->dump->time)
		return;
	if (walk->dump && event->run && event->seq > walk->dump_seq &&
	    !strcmp(event->run, walk->dump->run))
		walk->dump_seq = event->seq;
	for (unsigned int i = 0; i < f->count; i++)
		if (event->time > walk->caught_up[i] &&
		    (run = find_run(f, event->run)) &&
		    strcmp(run->socket, f->sources[i].socket) != 0)
			behind |= BIT(i);
	if (behind)
		overlap_expect(&f->overlap, behind, event);
	pass_on(f, event);
}

void feed_read_stored(struct feed *f, struct database *db,
		      struct event_filter filter, const struct status *dump)
{
	const struct event_filter asked = filter;
	struct stored_walk walk = { f, &asked, dump };
	struct position *last = &f->sources[0].progress.last;

	if (db->failed || (dump && !f->end))
		return;
	for (size_t i = 0; i < f->count; i++)
		if (has_stored_run(f, f->sources[i].socket))
			walk.caught_up[i] = f->sources[i].progress.end;
	filter.wants = wants_node;
	filter.take = take_stored;
	filter.context = &walk;
	f->damaged |= events_read(db, &filter);
	/* The history has gone on to later runs than the dump's. */
	if (dump && f->end > dump->time && strcmp(last->run, dump->run) != 0) {
		memcpy(last->run, dump->run, sizeof(last->run));
		last->seq = walk.dump_seq;
	}
}

static void resume(struct feed *f, struct source *s,
		   const struct status *status)
{
	const struct stored_run *stored = find_run(f, status->run);

	if (!f->end && (!f->begin || run_start(status) < f->begin))
		f->begin = run_start(status);
	if (!strcmp(s->progress.last.run, status->run))
		return;
	if (stored) {
		s->progress = stored->progress;
		return;
	}
	s->in_gap = s->progress.end;
	s->lost = UNKNOWN_LOSS;
	s->progress.last = (struct position){ 0 };
	memcpy(s->progress.last.run, status->run, sizeof(status->run));
}

struct fetch {
	struct feed *feed;
	struct source *source;
	struct position last;
};

static bool keep_line(const char *line, void *context)
{
	struct fetch *fetch = context;
	struct event event;

	if (!event_read(&fetch->feed->json, line, &event))
		return false;
	buf_add(&fetch->source->backlog, line, strlen(line) + 1);
	if (event.seq > fetch->last.seq)
		fetch->last.seq = event.seq;
	return true;
}

static bool attach(struct feed *f, size_t i, const struct status *status)
{
	struct client *client = &f->clients[i];
	struct source *s = &f->sources[i];
	struct fetch fetch = { f, s };

	buf_clear(&s->backlog);
	s->taken = 0;
	resume(f, s, status);
	fetch.last = s->progress.last;
	if (!client_backlog(client, fetch.last.seq, keep_line, &fetch))
		return false;
	if (f->follows && !(client_keep_trying(&s->follower) &&
			    client_follow(&s->follower, &fetch.last))) {
		client->fault = s->follower.fault;
		return false;
	}
	return s->is_attached = true;
}

void feed_detach(struct feed *f, size_t i)
{
	client_close(&f->clients[i]);
	client_close(&f->sources[i].follower);
	f->sources[i].is_attached = false;
}

/* A gap before the first event only moves the beginning. */
static void close_gap(struct feed *f, struct source *s, int64_t time)
{
	if (s->progress.end && s->progress.end <= time)
		pass_on(f, &(struct event){ EVENT_GAP, .time = time,
					    .lost = s->lost,
					    .from = s->progress.end });
	else if (!f->end)
		f->begin = time;
	s->in_gap = false;
}

static void take_line(struct feed *f, size_t i, const char *line)
{
	struct source *s = &f->sources[i];
	struct event event;

	if (!event_read(&f->json, line, &event) || event.type == EVENT_OTHER)
		return;
	if (event.type == EVENT_GAP) {
		s->lost = s->in_gap ? UNKNOWN_LOSS : event.lost;
		s->in_gap = true;
	}
	if (event.seq <= s->progress.last.seq)
		return;
	if (s->in_gap)
		close_gap(f, s, event.time);
	f->begin = earlier(f->begin, event.time); /* if a clock was ahead */
	s->progress.last.seq = event.seq;
	s->progress.end = event.time;
	f->end = 0;
	for (size_t k = 0; k < f->count; k++)
		f->end = later(f->end, f->sources[k].progress.end);
	event.run = s->progress.last.run;
	totals_add(&s->totals, &event);
	if (overlap_filter(&f->overlap, (unsigned int)i, &event))
		pass_on(f, &event);
}

static const char *waiting_line(const struct source *s)
{
	return s->taken < s->backlog.len ? s->backlog.data + s->taken : NULL;
}

/* Passes on the oldest event of the backlogs. Returns false if there is none. */
static bool replay(struct feed *f)
{
	struct source *oldest = NULL;
	int64_t time = 0;
	const char *line;

	for (struct source *s = f->sources; s < f->sources + f->count; s++) {
		struct event event = { 0 };

		if (!waiting_line(s))
			continue;
		if (f->count > 1)
			event_read(&f->json, waiting_line(s), &event);
		if (!oldest || event.type == EVENT_GAP || event.time < time) {
			oldest = s;
			time = event.type == EVENT_GAP ? 0 : event.time;
		}
	}
	if (!oldest)
		return false;
	line = waiting_line(oldest);
	oldest->taken += strlen(line) + 1;
	take_line(f, (size_t)(oldest - f->sources), line);
	if (!waiting_line(oldest))
		buf_free(&oldest->backlog);
	return true;
}

bool feed_wait(struct feed *f, int timeout_ms)
{
	struct pollfd fds[SOURCE_LIMIT];

	for (size_t i = 0; i < f->count; i++) {
		const struct client *c = &f->sources[i].follower;

		if (c->is_ready && client_has_record(c))
			return true;
		fds[i] = (struct pollfd){ c->is_ready ? c->fd : -1, POLLIN };
	}
	return poll(fds, f->count, timeout_ms) > 0;
}

bool feed_step(struct feed *f)
{
	bool any = false;

	for (size_t i = 0; i < f->count; i++) {
		struct client *c = &f->sources[i].follower;
		const char *line = c->is_ready ? client_next(c, 0) : NULL;

		if (line) {
			take_line(f, i, line);
		} else if (c->is_ready && c->fault.text[0]) {
			f->clients[i].fault = c->fault;
			feed_detach(f, i);
		}
		any |= !!line;
	}
	return any;
}

/* A snapshot takes time, and its last ports may show events after its status. */
static bool follow_to_present(struct feed *f, size_t i)
{
	struct status *now = client_status(&f->clients[i]);
	const struct source *s = &f->sources[i];
	uint64_t seq = now ? now->seq : 0;

	if (!now)
		return false;
	status_free(now);
	while (s->is_attached && s->progress.last.seq < seq) {
		if (!feed_wait(f, CATCH_UP_PATIENCE_MS))
			return fail(&f->clients[i].fault,
				    "%s: the collector's events do not come",
				    f->clients[i].path);
		feed_step(f);
	}
	return s->is_attached;
}

/* A snapshot is as late as the events that came while it was being taken. */
static void extend_to_last_event(const struct feed *f, size_t i,
				 struct snapshot *part)
{
	const struct progress *taken = &f->sources[i].progress;

	if (!f->clients[i].dump && taken->last.seq > part->status->seq)
		part->now = later(part->now, taken->end);
}

void feed_catch_up(struct feed *f, struct snapshot *parts)
{
	bool was_attached[SOURCE_LIMIT] = { 0 }, ok[SOURCE_LIMIT] = { 0 };

	for (size_t i = 0; i < f->count; i++) {
		was_attached[i] = f->sources[i].is_attached;
		ok[i] = parts[i].status &&
			(was_attached[i] || attach(f, i, parts[i].status));
	}
	while (replay(f))
		;
	for (size_t i = 0; i < f->count; i++) {
		if (ok[i] && (!f->follows || !was_attached[i] ||
			      follow_to_present(f, i))) {
			extend_to_last_event(f, i, &parts[i]);
			continue;
		}
		/* One that hangs stays connected, so as not to be waited for again. */
		if (parts[i].status || was_attached[i])
			feed_detach(f, i);
		snapshot_free(&parts[i]);
	}
}

struct shortfall {
	struct feed *feed;
	unsigned int source;
};

static void take_shortfall(const struct event *event, void *context)
{
	const struct shortfall *s = context;
	struct event news = *event;

	if (overlap_filter(&s->feed->overlap, s->source, &news))
		pass_on(s->feed, &news);
}

void feed_make_good(struct feed *f, const struct snapshot *parts,
		    const struct timeline *timeline,
		    const struct inventory *inventory)
{
	for (unsigned int i = 0; i < f->count; i++) {
		struct shortfall shortfall = { f, i };
		const struct shortfall_search search = { timeline, inventory,
							 take_shortfall,
							 &shortfall };

		if (parts[i].status)
			totals_compare(&f->sources[i].totals, &parts[i],
				       &search);
	}
}

void feed_caveats(const struct feed *f, int64_t since, int64_t until,
		  struct texts *caveats)
{
	const struct time_gap *last = NULL;
	size_t n = 0;

	for_each_in(gap, &f->gaps) {
		if (gap->to >= since && gap->from <= until) {
			last = gap;
			n++;
		}
	}
	if (last)
		texts_add(
			caveats,
			"the history has %zu %s from %s to %s, so amounts are lower bounds",
			n, n > 1 ? "gaps, the last" : "gap,",
			time_text(last->from).s, time_text(last->to).s);
	if (f->damaged)
		texts_add(
			caveats,
			"the history is damaged and part of it cannot be read, so amounts are lower bounds");
}
