// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "cable_history.h"

#include "plot.h"
#include "tools/history/modules.h"

#define LINK_EVENT_LIMIT 1000 /* the latest are kept */

struct cable_history {
	const struct published *published;
	const struct port *ends[2]; /* the second may be NULL */
	struct plot plot;
	struct intake intake;
	struct texts caveats;
	json_t *links, *outages, *unknown, *marks;
};

static void add_span(const struct cable_history *c, json_t *list, int64_t from,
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
	return guid ==
	       ((struct cable_history *)context)->ends[0]->node->info.guid;
}

static void add_link_event(struct cable_history *c, int64_t time,
			   enum link_change change, struct rate rate)
{
	size_t at = json_array_size(c->links);

	if (time < c->plot.since || time > c->plot.until)
		return;
	while (at && get_ms(json_array_get(c->links, at - 1), "time") > time)
		at--;
	json_array_insert_new(c->links, at,
			      json_pack("{so ss so}", "time", time_json(time),
					"event", link_change_names[change],
					"rate", rate_json(rate)));
	if (json_array_size(c->links) > LINK_EVENT_LIMIT)
		json_array_remove(c->links, 0);
}

static void add_link_changes(struct cable_history *c, const struct facts *facts)
{
	const struct rate none = { 0 };

	for_each_in(s, &facts->spans[IS_DOWN]) {
		add_span(c, c->outages, s->from.time, s->to, NULL);
		add_link_event(c, s->from.time, WENT_DOWN, none);
		add_link_event(c, s->to, CAME_UP, none);
	}
	for_each_in(s, &facts->spans[IS_SLOW]) {
		add_link_event(c, s->from.time, DEGRADED, s->verdict.rate);
		add_link_event(c, s->to, RESTORED, none);
	}
}

static void add_marks(struct cable_history *c)
{
	const struct place place = place_of(c->ends[0]);
	const struct place places[] = { place, place_of_node(place.guid[0]),
					place_of_node(place.guid[1]) };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct marks here =
			marks_at(&c->published->judgement.marks, places[i]);

		for_each_in(m, &here)
			json_array_append_new(c->marks, mark_json(m));
	}
}

/* The database or the collectors will do. */
static bool read_timeline(struct cable_history *c, const struct daemon *d,
			  struct fault *fault)
{
	struct client clients[SOURCE_LIMIT];
	struct database db;

	clients_open(d, c->published, clients);
	*fault = clients->fault;
	intake_init(&c->intake, clients, d->n_sockets);
	if (d->db) {
		if (database_open(&db, d->db, READER)) {
			database_begin(&db, READER);
			intake_load_window(&c->intake, &db,
					   (struct event_filter){
						   c->plot.since, c->plot.until,
						   is_our_node, .context = c },
					   NULL);
			plot_add_samples(&c->plot, &db,
					 &c->published->inventory);
		}
		database_close(&db);
	} else {
		texts_add(
			&c->caveats,
			"load, error rates and marks are kept only with --db");
	}
	intake_read_backlogs(&c->intake);
	clients_close(d, clients);
	return c->intake.feed.begin;
}

static bool is_in_a_gap(const struct feed *feed, const struct time_span *s)
{
	for_each_in(gap, &feed->gaps)
		if (gap->from <= s->from.time + SAME_SWEEP_MS &&
		    s->to <= gap->to)
			return true;
	return false;
}

static void add_unknown_spans(struct cable_history *c,
			      const struct spans *spans, const char *why)
{
	for_each_in(s, spans)
		if (!is_in_a_gap(&c->intake.feed, s))
			add_span(c, c->unknown, s->from.time, s->to, why);
}

static void add_unknown(struct cable_history *c, const struct facts *facts)
{
	const struct feed *feed = &c->intake.feed;
	const struct judgement *j = &c->published->judgement;
	const struct status *status = j->snapshot.status;

	if (feed->begin > c->plot.since)
		add_span(c, c->unknown, 0, feed->begin,
			 "the history starts later");
	for_each_in(gap, &feed->gaps)
		add_span(c, c->unknown, gap->from, gap->to,
			 "nothing was recorded");
	if (feed->damaged)
		add_span(c, c->unknown, 0, ONGOING, "the history is damaged");
	add_unknown_spans(c, &facts->spans[IS_HIDDEN],
			  "the cable is out of sight");
	add_unknown_spans(
		c,
		&facts_at(&c->intake.timeline, WHOLE_FABRIC)->spans[IS_BLIND],
		"no counters were read");
	if (j->sight == SEES_NOTHING)
		add_span(c, c->unknown, j->time, ONGOING, j->why.text);
	else if (j->sight != SEES_ALL)
		add_span(c, c->unknown,
			 status->sweep_age != NO_AGE ?
				 status->time - status->sweep_age :
				 run_start(status),
			 ONGOING, j->why.text);
}

/* Without a database, only the judgement knows what no event has told. */
static void add_present_state(struct cable_history *c)
{
	const struct port *port = c->ends[0];
	const struct known_cable *known =
		inventory_cable(&c->published->inventory, port);

	if (known && port->state != LINK_UP)
		timeline_begin(
			&c->intake.timeline, known->place,
			port->state == LINK_DOWN ? IS_DOWN : IS_HIDDEN,
			(struct time_span){ { port->state_time ?
						      port->state_time :
						      known->seen.last } });
}

/* What keeps "no errors" from being said of an end, or NULL. */
static const char *blindness(const struct port *port)
{
	if (port->state == LINK_UP && !port_is_read(port))
		return "is not being read";
	return port->meter->full & ERROR_COUNTERS ?
		       "has a counter that stands full" :
		       NULL;
}

static json_t *end_details(const struct cable_history *c,
			   const struct port *port)
{
	struct modules stays =
		modules_at(&c->published->inventory, port, PRESENT);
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

json_t *cable_history_json(const struct daemon *daemon,
			   const struct published *published,
			   const struct port *port,
			   const struct event_filter *times, int64_t now,
			   struct fault *fault)
{
	struct cable_history c = {
		published,
		{ port, port_is_cabled(port) ? port->peer : NULL },
		{ port, times->since, times->until < now ? times->until : now },
		.links = json_array(),
		.outages = json_array(),
		.unknown = json_array(),
		.marks = json_array(),
	};
	bool ok = read_timeline(&c, daemon, fault);
	int64_t begin = c.intake.feed.begin;
	json_t *ends = json_array(), *json;
	const struct facts *facts;

	add_present_state(&c);
	facts = facts_at(&c.intake.timeline, place_of(port));
	feed_caveats(&c.intake.feed, c.plot.since, c.plot.until, &c.caveats);
	plot_add_facts(&c.plot, facts);
	add_link_changes(&c, facts);
	add_unknown(&c, facts);
	add_marks(&c);
	intake_free(&c.intake);
	for (int end = 0; end < 2 && c.ends[end]; end++)
		json_array_append_new(ends, end_details(&c, c.ends[end]));
	json = json_pack("{so so so so so so so so so so so}", "port",
			 port_json(port), "peer", port_json(port->peer), "from",
			 time_json(c.plot.since), "to", time_json(c.plot.until),
			 "known_from",
			 time_json(begin > c.plot.since ? begin : c.plot.since),
			 "caveats", texts_json(&c.caveats), "unknown",
			 c.unknown, "outages", c.outages, "links", c.links,
			 "marks", c.marks, "ends", ends);
	plot_members(json, &c.plot);
	texts_free(&c.caveats);
	if (ok)
		return json;
	json_decref(json);
	return NULL;
}
