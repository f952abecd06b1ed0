// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "chronicle.h"

#include "plot.h"
#include "tools/history/modules.h"

#define LINK_EVENT_LIMIT 1000 /* the latest are kept */

struct chronicle {
	const struct edition *edition;
	const struct port *ends[2]; /* the second may be NULL */
	struct plot plot;
	struct window window;
	json_t *links, *outages, *unknown, *marks, *caveats;
	int64_t down_since; /* of the outage that is under way, or 0 */
};

static void add_span(const struct chronicle *c, json_t *list, int64_t from,
		     int64_t to, const char *why)
{
	from = from > c->plot.since ? from : c->plot.since;
	to = to < c->plot.until ? to : c->plot.until;
	if (to >= from)
		json_array_append_new(
			list, json_pack("{so so ss*}", "from", time_json(from),
					"to", time_json(to), "why", why));
}

static bool is_our_node(uint64_t guid, void *context)
{
	return guid == ((struct chronicle *)context)->ends[0]->node->info.guid;
}

static void add_link_event(struct chronicle *c, const struct event *event)
{
	if (event->change == WENT_DOWN && !c->down_since) {
		c->down_since = event->time;
	} else if (event->change != WENT_DOWN && c->down_since) {
		add_span(c, c->outages, c->down_since, event->time, NULL);
		c->down_since = 0;
	}
	if (event->time < c->plot.since || event->time > c->plot.until)
		return;
	if (json_array_size(c->links) == LINK_EVENT_LIMIT)
		json_array_remove(c->links, 0);
	json_array_append_new(
		c->links,
		json_pack("{so ss? so}", "time", time_json(event->time),
			  "event", link_change_names[event->change], "rate",
			  rate_json(event->verdict.rate)));
}

static void take_event(const struct event *event, void *context)
{
	struct chronicle *c = context;
	struct place ours = place_of(c->ends[0]),
		     its = place_of_ends(event->port, event->peer);

	if (place_order(&ours, &its) || (event->flags & BIT(FLAG_PEER_CHANGED)))
		return;
	if (event->type == EVENT_LINK)
		add_link_event(c, event);
	if (event->time >= c->plot.since && event->time <= c->plot.until)
		plot_add_event(&c->plot, event);
}

static void read_marks(struct chronicle *c, struct database *db)
{
	const struct place place = place_of(c->ends[0]);
	const struct place places[] = { place,
					{ { place.guid[0] } },
					{ { place.guid[1] } } };
	struct marks all = { 0 };

	if (db->version > 1)
		marks_load(&all, db);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct marks here = marks_at(&all, places[i]);

		for_each_mark(m, &here)
			json_array_append_new(c->marks, mark_json(m));
	}
	marks_free(&all);
}

/* The database or the collectors will do. */
static bool read_past(struct chronicle *c, const struct daemon *d,
		      struct fault *fault)
{
	struct client clients[SOURCE_LIMIT];
	struct database db;
	bool ok;

	clients_open(d, clients);
	*fault = clients->fault;
	window_init(&c->window, clients, d->n_sockets);
	if (d->db) {
		if (database_open(&db, d->db, READER)) {
			database_begin(&db, READER);
			window_read_stored(&c->window, &db, NULL);
			plot_add_samples(&c->plot, &db,
					 &c->edition->memory.inventory);
			read_marks(c, &db);
		}
		database_close(&db);
	} else {
		add_text(c->caveats,
			 "load, error rates and marks are kept only with --db");
	}
	ok = window_read_backlogs(&c->window, fault) && c->window.feed.begin;
	clients_close(d, clients);
	return ok;
}

/* Since when a cable that is not up has been so, or 0 if nobody knows. */
static int64_t last_seen_up(const struct chronicle *c)
{
	const struct known_cable *known =
		inventory_cable(&c->edition->memory.inventory, c->ends[0]);

	return c->ends[0]->state_time || !known ? c->ends[0]->state_time :
						  known->seen.last;
}

/* What goes on until now: an outage, or that nothing can be seen. */
static void add_present(struct chronicle *c)
{
	const struct judgement *j = &c->edition->judgement;
	const json_t *status = j->snapshot.status;
	const struct port *port = c->ends[0];

	if (j->sight == SEES_NOTHING)
		add_span(c, c->unknown, j->time, INT64_MAX, j->why.text);
	else if (port->state == LINK_UNREACHABLE)
		add_span(c, c->unknown, last_seen_up(c), INT64_MAX,
			 "the cable is out of sight");
	else if (j->sight != SEES_ALL)
		add_span(c, c->unknown,
			 json_is_number(json_object_get(status, "sweep_age")) ?
				 j->snapshot.now - get_ms(status, "sweep_age") :
				 run_start(status),
			 INT64_MAX, j->why.text);
	if (port->state == LINK_DOWN && c->ends[1])
		add_span(c, c->outages,
			 c->down_since ? c->down_since : last_seen_up(c),
			 INT64_MAX, NULL);
	else if (c->down_since)
		add_span(c, c->outages, c->down_since, c->down_since, NULL);
}

static void add_unknown(struct chronicle *c)
{
	const struct window *w = &c->window;

	if (w->feed.begin > c->plot.since)
		add_span(c, c->unknown, 0, w->feed.begin,
			 "the history starts later");
	for (size_t i = 0; i < w->n_gaps; i++)
		add_span(c, c->unknown, w->gaps[i].from, w->gaps[i].to,
			 "nothing was recorded");
	if (w->damaged)
		add_span(c, c->unknown, 0, INT64_MAX, "the history is damaged");
}

/* What keeps "no errors" from being said of an end, or NULL. */
static const char *blindness(const struct port *port)
{
	if (port->state == LINK_UP && !is_watched(port))
		return "is not being read";
	return port->meter->full & ERROR_COUNTERS ?
		       "has a counter that stands full" :
		       NULL;
}

static json_t *end_details(const struct chronicle *c, const struct port *port)
{
	struct modules stays =
		modules_at(&c->edition->memory.inventory, port, INT64_MAX);
	json_t *modules = json_array();
	json_t *json = json_pack("{ss? so}", "blind", blindness(port),
				 "modules", modules);

	add_phy_members(json, port);
	for (size_t i = 0; i < stays.count; i++)
		json_array_append_new(
			modules,
			json_pack("{so ss}", "time",
				  time_json(stays.list[i].seen.first), "text",
				  label_text(&stays.list[i].label).s));
	return json;
}

json_t *chronicle_json(const struct daemon *daemon,
		       const struct edition *edition, const struct port *port,
		       const struct event_filter *times, int64_t now,
		       struct fault *fault)
{
	struct chronicle c = {
		edition,
		{ port, port_is_cabled(port) ? port->peer : NULL },
		{ port, times->since, times->until < now ? times->until : now },
		{ { times->since, times->until, DAY_MS, is_our_node,
		    .take = take_event, .context = &c } },
		json_array(),
		json_array(),
		json_array(),
		json_array(),
		json_array(),
	};
	bool ok = read_past(&c, daemon, fault);
	int64_t begin = c.window.feed.begin;
	json_t *ends = json_array(), *json;

	window_caveats(&c.window, c.caveats);
	add_unknown(&c);
	add_present(&c);
	window_free(&c.window);
	for (int end = 0; end < 2 && c.ends[end]; end++)
		json_array_append_new(ends, end_details(&c, c.ends[end]));
	json = json_pack("{so so so so so so so so so so so}", "port",
			 port_json(port), "peer", port_json(port->peer), "from",
			 time_json(c.plot.since), "to", time_json(c.plot.until),
			 "known_from",
			 time_json(begin > c.plot.since ? begin : c.plot.since),
			 "caveats", c.caveats, "unknown", c.unknown, "outages",
			 c.outages, "links", c.links, "marks", c.marks, "ends",
			 ends);
	plot_members(json, &c.plot);
	if (ok)
		return json;
	json_decref(json);
	return NULL;
}
