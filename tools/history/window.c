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

static void take(const struct event *event, void *context)
{
	struct window *w = context;

	if (event->type == EVENT_GAP)
		*APPEND(w->gaps, w->n_gaps) =
			(struct gap){ event->from, event->time };
	if (is_wanted(&w->filter, event))
		w->filter.take(event, w->filter.context);
}

void window_init(struct window *w, struct client *clients, size_t n)
{
	*w = (struct window){ w->filter, { clients, n, take, w } };
}

static void take_stored(const struct event *event, void *context)
{
	struct stored_walk *walk = context;

	/* A dump knows nothing of what came after it. */
	if (*walk->run && event->time > walk->dump_time)
		return;
	if (*walk->run && event->run && event->seq > walk->seq &&
	    !strcmp(event->run, walk->run))
		walk->seq = event->seq;
	take(event, walk->window);
}

void window_read_stored(struct window *w, struct database *db,
			const json_t *status)
{
	struct stored_walk walk = { w, get_text(status, "run"),
				    get_ms(status, "time") };
	struct source *dump = w->feed.sources;
	struct event_filter filter = w->filter;

	if ((status && extent_load(db).begin > walk.dump_time) || db->failed)
		return;
	feed_load(&w->feed, db);
	filter.wants = wants_node;
	filter.take = take_stored;
	filter.context = &walk;
	w->damaged |= events_read(db, &filter);
	/* The history has gone on to later runs than the dump's. */
	if (status && w->feed.end > walk.dump_time &&
	    strcmp(dump->last.run, walk.run) != 0) {
		snprintf(dump->last.run, sizeof(dump->last.run), "%s",
			 walk.run);
		dump->last.seq = walk.seq;
	}
}

bool window_read_backlogs(struct window *w, struct fault *fault)
{
	struct feed *feed = &w->feed;

	for (size_t i = 0; i < feed->count; i++)
		if (feed->clients[i].is_ready && !feed_attach(feed, i, false))
			return fail(fault, "%s", feed->clients[i].fault.text);
	while (feed_replay(feed))
		;
	return true;
}

void window_free(struct window *w)
{
	free(w->gaps);
	feed_free(&w->feed);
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
	if (w->feed.begin > w->filter.since)
		add_text(caveats, "nothing is known of the time before %s",
			 time_text(w->feed.begin).s);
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
	if (f->since < 0)
		f->since = 0;
	if (f->since > now)
		return fail(fault, "\"%s\" lies in the future", since);
	return f->since <= f->until ||
	       fail(fault, "the window ends before it starts");
}
