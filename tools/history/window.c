// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "window.h"

#include <inttypes.h>

#include "database.h"
#include "tools/util/phrases.h"

struct walk {
	struct window *window;
	struct json_reader reader;
	int64_t until; /* a dump knows nothing of what came after it */
	uint64_t stored_seq; /* the last of this run that the database had */
	bool in_gap; /* which the next event ends */
};

static void note_gap(struct window *r, int64_t from, int64_t to)
{
	if (!from) {
		r->begin = to;
	} else if (to >= r->since) {
		r->gaps++;
		r->gap_from = from;
		r->gap_to = to;
	}
}

static void take(struct window *r, const struct event *event)
{
	if (event->type == EVENT_GAP)
		note_gap(r, event->from, event->time);
	else if (event->time >= r->since &&
		 (event->type == EVENT_ERRORS || event->type == EVENT_LINK))
		r->take(event, r->context);
}

static bool take_stored(const char *line, void *context)
{
	struct walk *w = context;
	struct event event;

	if (!event_read(&w->reader, line, &event))
		return false;
	if (event.time > w->until)
		return true;
	if (event.run && event.seq > w->stored_seq &&
	    !strcmp(event.run, get_text(w->window->status, "run")))
		w->stored_seq = event.seq;
	take(w->window, &event);
	return true;
}

static bool take_replayed(const char *line, void *context)
{
	struct walk *w = context;
	struct event event;

	if (!event_read(&w->reader, line, &event))
		return false;
	if (event.type == EVENT_GAP) {
		w->in_gap = true;
	} else if (event.seq > w->stored_seq) {
		if (w->in_gap && w->window->stored_until <= event.time)
			note_gap(w->window, w->window->stored_until,
				 event.time);
		w->in_gap = false;
		take(w->window, &event);
	}
	return true;
}

static bool read_database(struct walk *w, struct extent *extent)
{
	struct window *r = w->window;
	struct database db;
	bool ok = database_open(&db, r->db, false) &&
		  database_begin(&db, extent) &&
		  database_read(&db, r->since, take_stored, w);

	r->fault = db.fault;
	database_close(&db);
	r->begin = extent->begin;
	r->stored_until = extent->end;
	return ok;
}

static bool read_backlog(struct walk *w, const struct extent *stored)
{
	struct window *r = w->window;
	bool ok;

	if (!stored->end)
		r->begin = run_start(r->status);
	else if (!strcmp(stored->last.run, get_text(r->status, "run")))
		w->stored_seq = stored->last.seq;
	else
		w->in_gap = true;
	ok = client_backlog(r->client, w->stored_seq, take_replayed, w);
	r->fault = r->client->fault;
	return ok;
}

bool window_read(struct window *r)
{
	bool from_dump = r->client && r->client->fd < 0;
	struct walk w = { r, .until = from_dump ? get_ms(r->status, "time") :
						  INT64_MAX };
	struct extent stored = { 0 };
	bool ok = (!r->db || read_database(&w, &stored)) &&
		  (!r->client || read_backlog(&w, &stored));

	json_reader_free(&w.reader);
	if (!ok)
		return false;
	if (r->begin < r->since)
		r->begin = r->since;
	return true;
}

static void add(json_t *caveats, json_t *sentence)
{
	json_array_append_new(caveats, sentence);
}

void window_caveats(const struct window *r, json_t *caveats)
{
	if (r->begin > r->since)
		add(caveats,
		    json_sprintf("nothing is known of the time before %s",
				 time_text(r->begin).s));
	if (r->gaps)
		add(caveats,
		    json_sprintf(
			    "the history has %zu %s from %s to %s, so "
			    "amounts are lower bounds",
			    r->gaps, r->gaps > 1 ? "gaps, the last" : "gap,",
			    time_text(r->gap_from).s, time_text(r->gap_to).s));
	if (!r->client && !r->stored_until)
		add(caveats, json_string("the history is empty"));
	else if (!r->client)
		add(caveats,
		    json_sprintf("without the socket, nothing is known "
				 "of the time after %s",
				 time_text(r->stored_until).s));
}

bool window_parse(const char *text, int64_t now, int64_t *since,
		  struct fault *fault)
{
	if (!parse_since(text, now, since))
		return fail(fault,
			    "\"%.100s\" is not a time such as 90m, 1h, 7d, "
			    "2026-03-01 or \"2026-03-01 14:00\"",
			    text);
	return *since <= now || fail(fault, "\"%s\" lies in the future", text);
}
