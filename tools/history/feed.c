// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "feed.h"

#include <poll.h>
#include <stdlib.h>

static const struct stored_run *find_run(const struct feed *f, const char *run)
{
	for (size_t i = 0; run && i < f->n_runs; i++)
		if (!strcmp(f->runs[i].last.run, run))
			return &f->runs[i];
	return NULL;
}

static void recall(const struct event *event, void *context)
{
	struct feed *f = context;
	const struct stored_run *run = find_run(f, event->run);
	unsigned int source = FROM_DATABASE;

	for (unsigned int i = 0; run && i < f->count; i++)
		if (!strcmp(run->socket, f->clients[i].path) ||
		    !strcmp(run->last.run, f->clients[i].hello.run))
			source = i;
	if (run && *run->socket)
		overlap_recall(&f->overlap, source, event);
}

static void load_runs(struct feed *f, struct database *db)
{
	sqlite3_stmt *row =
		sql_query(db,
			  "SELECT run, seq, end_time, socket FROM runs"
			  " WHERE socket IS NOT NULL ORDER BY id",
			  "");
	const struct event_filter recent = { f->end - OVERLAP_MS, INT64_MAX,
					     .take = recall, .context = f };

	while (sql_next_row(db, row)) {
		struct stored_run *r = APPEND(f->runs, f->n_runs);

		snprintf(r->last.run, sizeof(r->last.run), "%s",
			 column_text(row, 0));
		r->last.seq = (uint64_t)sqlite3_column_int64(row, 1);
		r->end = sqlite3_column_int64(row, 2);
		r->socket = must(strdup(column_text(row, 3)));
		f->may_overlap |= r->end >= recent.since &&
				  strcmp(r->socket, f->clients->path) != 0;
		for (size_t i = 0; i < f->count; i++)
			if (!strcmp(r->socket, f->clients[i].path))
				f->sources[i] =
					(struct source){ r->last, r->end };
	}
	database_recover(db);
	if (f->may_overlap || f->count > 1)
		events_read(db, &recent);
}

void feed_load(struct feed *f, struct database *db)
{
	struct extent extent = extent_load(db);

	f->begin = extent.begin;
	f->end = extent.end;
	f->sources[0] = (struct source){ extent.last, extent.end };
	if (db->version > 1)
		load_runs(f, db);
}

void feed_save(const struct feed *f, struct database *db, struct extent *extent)
{
	for (size_t i = 0; i < f->count; i++) {
		const struct source *s = &f->sources[i];

		if (!s->last.seq)
			continue;
		sql_run(db, "INSERT OR IGNORE INTO runs (run) VALUES (?)", "t",
			s->last.run);
		sql_run(db,
			"UPDATE runs SET seq = ?, end_time = ?, socket = ? WHERE run = ?",
			"iitt", s->last.seq, s->end, f->clients[i].path,
			s->last.run);
		if (!i)
			extent->last = s->last;
	}
	/* Pruning moves the beginning on, and only a clock that was ahead moves it back. */
	if (!extent->end || extent->begin > f->end)
		extent->begin = f->begin;
	extent->end = f->end;
}

static void resume(struct feed *f, struct source *s, const json_t *status)
{
	const char *run = get_text(status, "run");
	const struct stored_run *stored = find_run(f, run);

	if (!f->end && (!f->begin || run_start(status) < f->begin))
		f->begin = run_start(status);
	if (!strcmp(s->last.run, run))
		return;
	if (stored) {
		*s = (struct source){ stored->last, stored->end,
				      .backlog = s->backlog };
		return;
	}
	s->in_gap = s->end;
	s->lost = UNKNOWN_LOSS;
	s->last = (struct position){ 0 };
	snprintf(s->last.run, sizeof(s->last.run), "%s", run);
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

bool feed_attach(struct feed *f, size_t i, bool follow)
{
	struct client *client = &f->clients[i];
	struct fetch fetch = { f, &f->sources[i] };
	json_t *status = client_status(client);
	bool ok = status;

	if (ok) {
		buf_clear(&fetch.source->backlog);
		fetch.source->taken = 0;
		resume(f, fetch.source, status);
		fetch.last = fetch.source->last;
		ok = client_backlog(client, fetch.last.seq, keep_line,
				    &fetch) &&
		     (!follow || client_follow(client, &fetch.last));
	}
	json_decref(status);
	if (!ok)
		client_close(client);
	return ok;
}

/* A gap before the first event only moves the beginning. */
static void close_gap(struct feed *f, struct source *s, int64_t time)
{
	if (s->end && s->end <= time)
		f->take(&(struct event){ EVENT_GAP, .time = time,
					 .lost = s->lost, .from = s->end },
			f->context);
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
	if (event.seq <= s->last.seq)
		return;
	if (s->in_gap)
		close_gap(f, s, event.time);
	if (f->begin > event.time) /* a clock was ahead */
		f->begin = event.time;
	s->last.seq = event.seq;
	s->end = event.time;
	f->end = 0;
	for (size_t k = 0; k < f->count; k++)
		f->end = f->sources[k].end > f->end ? f->sources[k].end :
						      f->end;
	event.run = s->last.run;
	if ((f->count == 1 && !f->may_overlap) ||
	    overlap_filter(&f->overlap, (unsigned int)i, &event))
		f->take(&event, f->context);
}

static const char *waiting_line(const struct source *s)
{
	return s->taken < s->backlog.len ? s->backlog.data + s->taken : NULL;
}

bool feed_replay(struct feed *f)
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
		const struct client *c = &f->clients[i];

		if (waiting_line(&f->sources[i]) ||
		    (c->is_ready && client_has_record(c)))
			return true;
		fds[i] = (struct pollfd){ c->is_ready ? c->fd : -1, POLLIN };
	}
	return poll(fds, f->count, timeout_ms) > 0;
}

bool feed_step(struct feed *f)
{
	bool any = feed_replay(f);

	if (any)
		return true;
	for (size_t i = 0; i < f->count; i++) {
		struct client *c = &f->clients[i];
		const char *line = c->is_ready ? client_next(c, 0) : NULL;

		if (line)
			take_line(f, i, line);
		else if (c->is_ready && c->fault.text[0])
			client_close(c);
		any |= !!line;
	}
	return any;
}

void feed_free(struct feed *f)
{
	for (size_t i = 0; i < f->count; i++)
		buf_free(&f->sources[i].backlog);
	while (f->n_runs)
		free(f->runs[--f->n_runs].socket);
	free(f->runs);
	overlap_free(&f->overlap);
	json_reader_free(&f->json);
}
