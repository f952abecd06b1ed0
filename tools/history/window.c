// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "window.h"

#include <stdlib.h>

#include "tools/util/phrases.h"

struct stored_walk {
	struct window *window;
	const char *run; /* of a dump, or "" */
	int64_t dump_time;
	uint64_t seq; /* the last of that run that was stored */
};

static void add_gap(struct window *w, int64_t from, int64_t to)
{
	if (from)
		*APPEND(w->gaps, w->n_gaps) = (struct gap){ from, to };
	else
		w->begin = to;
}

static bool is_wanted(const struct event_filter *f, const struct event *event)
{
	if (event->type == EVENT_LINK && f->link_margin)
		return event->time >= f->since - f->link_margin;
	return event->time >= f->since && event->time <= f->until;
}

static bool wants_node(uint64_t guid, void *context)
{
	const struct event_filter *f =
		&((struct stored_walk *)context)->window->filter;

	return !f->wants || f->wants(guid, f->context);
}

static void take_stored(const struct event *event, void *context)
{
	struct stored_walk *walk = context;
	struct window *w = walk->window;

	/* A dump knows nothing of what came after it. */
	if (*walk->run && event->time > walk->dump_time)
		return;
	if (event->type == EVENT_GAP)
		add_gap(w, event->from, event->time);
	if (*walk->run && event->run && event->seq > walk->seq &&
	    !strcmp(event->run, walk->run))
		walk->seq = event->seq;
	if (is_wanted(&w->filter, event))
		w->filter.take(event, w->filter.context);
}

void window_read_stored(struct window *w, struct database *db,
			const json_t *status)
{
	struct stored_walk walk = { w, get_text(status, "run"),
				    get_ms(status, "time") };
	struct event_filter filter = w->filter;
	struct extent extent = extent_load(db);

	if (db->failed || (status && extent.begin > walk.dump_time))
		return;
	w->begin = extent.begin;
	w->end = extent.end;
	w->last = extent.last;
	filter.wants = wants_node;
	filter.take = take_stored;
	filter.context = &walk;
	w->damaged |= events_read(db, &filter);
	/* The history has gone on to later runs than the dump's. */
	if (status && extent.end > walk.dump_time &&
	    strcmp(w->last.run, walk.run) != 0) {
		snprintf(w->last.run, sizeof(w->last.run), "%s", walk.run);
		w->last.seq = walk.seq;
	}
}

void window_resume(struct window *w, const json_t *status)
{
	const char *run = get_text(status, "run");

	if (!w->end)
		w->begin = run_start(status);
	if (!strcmp(w->last.run, run))
		return;
	w->in_gap = w->end;
	w->last = (struct position){ 0 };
	snprintf(w->last.run, sizeof(w->last.run), "%s", run);
}

void window_take(struct window *w, const struct event *event)
{
	if (event->type == EVENT_GAP)
		w->in_gap = true;
	if (event->seq <= w->last.seq)
		return;
	if (w->in_gap && w->end <= event->time)
		add_gap(w, w->end, event->time);
	if (w->begin > event->time) /* a clock was ahead */
		w->begin = event->time;
	w->in_gap = false;
	w->last.seq = event->seq;
	w->end = event->time;
	if (is_wanted(&w->filter, event))
		w->filter.take(event, w->filter.context);
}

static bool take_replayed(const char *line, void *context)
{
	struct window *w = context;
	struct event event;

	if (!event_read(&w->json, line, &event))
		return false;
	window_take(w, &event);
	return true;
}

bool window_read_backlog(struct window *w, struct client *client,
			 const json_t *status)
{
	window_resume(w, status);
	return client_backlog(client, w->last.seq, take_replayed, w);
}

void window_free(struct window *w)
{
	free(w->gaps);
	json_reader_free(&w->json);
}

void window_caveats(const struct window *w, json_t *caveats)
{
	const struct gap *last = NULL;
	size_t n = 0;

	for (const struct gap *g = w->gaps; g < w->gaps + w->n_gaps; g++) {
		if (g->to >= w->filter.since && g->from <= w->filter.until) {
			last = g;
			n++;
		}
	}
	if (w->begin > w->filter.since)
		add_text(caveats, "nothing is known of the time before %s",
			 time_text(w->begin).s);
	if (last)
		add_text(caveats,
			 "the history has %zu %s from %s to %s, so amounts are "
			 "lower bounds",
			 n, n > 1 ? "gaps, the last" : "gap,",
			 time_text(last->from).s, time_text(last->to).s);
	if (w->damaged)
		add_text(caveats,
			 "the history is damaged and part of it cannot "
			 "be read, so amounts are lower bounds");
}

static bool parse_when(const char *text, int64_t now, int64_t *time,
		       struct fault *fault)
{
	return parse_time(text, now, time) ||
	       fail(fault,
		    "\"%.100s\" is not a time such as 90m, 1h, 7d, 2026-03-01, "
		    "\"2026-03-01 14:00\" or @1772373600",
		    text);
}

bool window_parse(struct event_filter *f, const char *since, const char *until,
		  int64_t now, int64_t usual, struct fault *fault)
{
	f->until = INT64_MAX;
	if (until && !parse_when(until, now, &f->until, fault))
		return false;
	f->since = usual ? (f->until < now ? f->until : now) - usual : 0;
	if (f->until >= now)
		f->until = INT64_MAX;
	if (since && !parse_when(since, now, &f->since, fault))
		return false;
	if (f->since > now)
		return fail(fault, "\"%s\" lies in the future", since);
	return f->since <= f->until ||
	       fail(fault, "the window ends before it starts");
}
