// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "requests.h"

#include "plot.h"
#include "tools/client/no_phy.h"
#include "tools/judge/explain.h"
#include "tools/model/inventory.h"
#include "tools/names/hosts.h"
#include "tools/report/report.h"

#define LINK_EVENT_LIMIT 500 /* of each kind; the latest are kept */
#define BOTH_ENDS (-1)

struct cable_history {
	const struct published *published;
	const struct port *ends[2]; /* the second may be NULL */
	struct plot plot;
	struct intake intake;
	struct texts caveats;
	json_t *links, *outages, *unknown, *marks;
};

/* Each takes the place of what was loaded for its time and after. */
static void restore_spans(struct timeline *t, const struct placed_spans *newer)
{
	for_each_in(new, newer) {
		struct facts *facts = hash_find(&t->facts, &new->place);
		struct spans *old = facts ? &facts->spans[new->condition] :
					    NULL;

		while (old && old->count &&
		       (old->list[old->count - 1].to > new->span.from.time ||
			old->list[old->count - 1].from.time ==
				new->span.from.time))
			old->count--;
		timeline_restore(t, new);
	}
}

/* The other links of the devices at both ends tell whether one of them restarted. */
static bool is_at_an_end(uint64_t guid, void *context)
{
	const struct cable_history *c = context;

	for (int end = 0; end < 2 && c->ends[end]; end++)
		for_each_adapter(node, c->ends[end]->node,
				 c->published->judgement.snapshot.hosts)
			if (node->info.guid == guid)
				return true;
	return false;
}

static json_t *add_link_event(struct cable_history *c, int64_t time,
			      const char *event, struct rate rate)
{
	json_t *json;

	if (time < c->plot.since || time > c->plot.until)
		return NULL;
	json = json_pack("{so ss so}", "time", time_json(time), "event", event,
			 "rate", rate_json(rate));
	json_array_append_new(c->links, json);
	return json;
}

static json_t *explanation_json(const struct cable_history *c,
				const struct outage *o)
{
	static const char *const deeds[MAINTENANCE_WORK + 1] = {
		[SWITCH_RESTART] = "restarted",
		[HOST_REBOOT] = "rebooted",
		[ADAPTER_RESET] = "was reset",
	};
	const struct node *device = fabric_find(
		&c->published->judgement.snapshot.fabric, o->device);

	if (device && deeds[o->explanation])
		return json_sprintf("%s %s", node_text(device).s,
				    deeds[o->explanation]);
	return o->explanation == COMMAND ?
		       json_string("one end took it down on purpose") :
		       json_null();
}

static void add_outage_events(struct cable_history *c, const struct outage *o)
{
	const struct rate none = { 0 };
	json_t *event = add_link_event(
		c, o->noticed.time,
		o->was_seen ? link_change_names[WENT_DOWN] : "dropped", none);

	if (event) {
		json_object_set_new(event, "count", json_integer(o->count));
		json_object_set_new(event, "why", explanation_json(c, o));
	}
	if (o->was_seen)
		add_link_event(c, o->to, link_change_names[CAME_UP], none);
}

/* Outages that are too close to be drawn apart become one band. */
static void add_outage_band(struct cable_history *c, const struct outage *o)
{
	json_t *last =
		json_array_get(c->outages, json_array_size(c->outages) - 1);
	int64_t from = later(o->earliest, c->plot.since);
	json_t *to = time_json(earlier(o->to, c->plot.until));

	if (last && from - get_ms(last, "to") <
			    (c->plot.until - c->plot.from) / PLOT_STEPS / 4)
		json_object_set_new(last, "to", to);
	else
		json_array_append_new(c->outages,
				      json_pack("{so so}", "from",
						time_json(from), "to", to));
}

static void add_outages(struct cable_history *c)
{
	const struct snapshot *snapshot = &c->published->judgement.snapshot;
	struct status *no_status = status_read("{\"type\":\"status\"}");
	const struct scope scope = { &c->intake.timeline,
				     &c->published->inventory,

				     snapshot->status ? snapshot->status :
							no_status,
				     c->plot.since,
				     c->plot.until,
				     c->plot.since };
	struct hash_table all = explain_outages(&scope);
	const struct outages *own = hash_find(&all, &c->plot.facts->place);

	for (size_t i = 0; own && i < own->count; i++) {
		if (own->list[i].to < c->plot.since)
			continue;
		plot_add_outage(&c->plot, &own->list[i]);
		add_outage_band(c, &own->list[i]);
		if (own->count - i <= LINK_EVENT_LIMIT)
			add_outage_events(c, &own->list[i]);
	}
	outage_table_free(&all);
	status_free(no_status);
}

static void add_slow_spans(struct cable_history *c)
{
	const struct spans *slow = &c->plot.facts->spans[IS_SLOW];

	for_each_in(s, slow) {
		if (slow->list + slow->count - s > LINK_EVENT_LIMIT)
			continue;
		add_link_event(c, s->from.time, link_change_names[DEGRADED],
			       s->rate_check.rate);
		/* It may have ended only because the link took another bad rate. */
		if (!span_at(slow, s->to))
			add_link_event(c, s->to, link_change_names[RESTORED],
				       (struct rate){ 0 });
	}
}

static void add_marks_at(struct cable_history *c, struct place place,
			 bool with_repairs)
{
	const struct marks here =
		marks_at(&c->published->judgement.marks, place);

	for_each_in(m, &here)
		if (m->kind != REPAIRED || with_repairs)
			json_array_append_new(c->marks, mark_json(m));
}

static void add_marks(struct cable_history *c)
{
	add_marks_at(c, place_of(c->ends[0]), true);
	/* The repair of a switch is no repair of its cables. */
	for (int end = 0; end < 2 && c->ends[end]; end++)
		add_marks_at(c, place_of_node(c->ends[end]->node->info.guid),
			     c->ends[end]->node->info.kind != SWITCH);
}

/* The database or the collectors will do. */
static bool read_history(struct cable_history *c, struct daemon *d,
			 struct fault *fault)
{
	struct client clients[SOURCE_LIMIT];
	bool has_db;

	clients_open(d, c->published, clients);
	*fault = clients->fault;
	intake_init(&c->intake, clients, d->n_sockets);
	if ((has_db = d->db && intake_open(&c->intake, d->db))) {
		intake_load_window(
			&c->intake,
			(struct event_filter){
				{ c->plot.since - EXPLANATION_MARGIN_MS,
				  c->plot.until },
				is_at_an_end,
				.context = c },
			NULL);
	}
	intake_read_backlogs(&c->intake);
	clients_close(d, clients);
	restore_spans(&c->intake.timeline, &c->published->spans);
	plot_add_facts(&c->plot,
		       facts_at(&c->intake.timeline, place_of(c->ends[0])),
		       c->intake.feed.begin);
	if (has_db)
		plot_add_samples(&c->plot, &c->intake.db,
				 &c->published->inventory);
	if (d->db)
		intake_close(&c->intake);
	else
		texts_add(
			&c->caveats,
			"load, error rates and marks are kept only with --db");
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

static void add_unknown(const struct cable_history *c, int64_t from, int64_t to,
			int end, const char *why)
{
	from = later(from, c->plot.since);
	to = earlier(to, c->plot.until);
	if (to >= from)
		json_array_append_new(
			c->unknown,
			json_pack("{so so ss so*}", "from", time_json(from),
				  "to", time_json(to), "why", why, "end",
				  end == BOTH_ENDS ? NULL : json_integer(end)));
}

static void add_unknown_spans(struct cable_history *c,
			      const struct spans *spans, int end,
			      const char *why)
{
	for_each_in(s, spans)
		if (!is_in_a_gap(&c->intake.feed, s))
			add_unknown(c, s->from.time, s->to, end, why);
}

static void add_unknown_at_end(struct cable_history *c, int end)
{
	const struct facts *facts = c->plot.facts;
	const struct port *port = c->ends[end];
	const char *full = "had a counter that stood full";
	int stored = end_of_place(&facts->place, port_end(port));

	add_unknown_spans(c, &facts->spans[IS_UNREAD + stored], end,
			  "was not being read");
	add_unknown_spans(c, &facts->spans[IS_FULL + stored], end, full);
	/* The timeline follows only the counters that can blame a cable. */
	if (port->meter->full & ERROR_COUNTERS & ~CABLE_COUNTERS)
		add_unknown(c, 0, ONGOING, end, full);
}

static void add_all_unknown(struct cable_history *c, const char *doubt)
{
	const struct feed *feed = &c->intake.feed;
	const struct judgement *j = &c->published->judgement;
	const struct status *status = j->snapshot.status;
	const struct known_cable *known =
		inventory_cable(&c->published->inventory, c->ends[0]);

	if (feed->begin > c->plot.since)
		add_unknown(c, 0, feed->begin, BOTH_ENDS,
			    "the history starts later");
	if (known && known->seen.first >
			     later(feed->begin, c->plot.since) + SAME_SWEEP_MS)
		add_unknown(c, feed->begin, known->seen.first, BOTH_ENDS,
			    "this link had not yet been seen");
	for_each_in(gap, &feed->gaps)
		add_unknown(c, gap->from, gap->to, BOTH_ENDS,
			    "nothing was recorded");
	if (feed->damaged)
		add_unknown(c, 0, ONGOING, BOTH_ENDS, "the history is damaged");
	add_unknown_spans(c, &c->plot.facts->spans[IS_HIDDEN], BOTH_ENDS,
			  "the cable was out of sight");
	add_unknown_spans(
		c,
		&facts_at(&c->intake.timeline, WHOLE_FABRIC)->spans[IS_BLIND],
		BOTH_ENDS, "no counters were read");
	for (int end = 0; end < 2 && c->ends[end]; end++)
		add_unknown_at_end(c, end);
	if (doubt)
		add_unknown(c, j->time, ONGOING, BOTH_ENDS, doubt);
	else if (j->sight == SEES_NOTHING)
		add_unknown(c, j->time, ONGOING, BOTH_ENDS, j->why.text);
	else if (j->sight != SEES_ALL)
		add_unknown(c,
			    status->sweep_age != NO_AGE ?
				    status->time - status->sweep_age :
				    run_start(status),
			    ONGOING, BOTH_ENDS, j->why.text);
}

static json_t *end_details(const struct cable_history *c, int end)
{
	const struct modules stays =
		modules_at(&c->published->inventory, c->ends[end], PRESENT);
	json_t *modules = json_array();
	json_t *json = json_pack("{so so}", "modules", modules, "worst",
				 plot_worst_rates(&c->plot, end));

	add_phy_members(json, c->ends[end]);
	for_each_in(stay, &stays)
		json_array_append_new(
			modules, json_pack("{so ss}", "time",
					   time_json(stay->seen.first), "text",
					   label_text(&stay->label).s));
	return json;
}

static json_t *history_json(struct cable_history *c)
{
	const struct snapshot *snapshot = &c->published->judgement.snapshot;
	json_t *ends = json_array(), *json;

	for (int end = 0; end < 2 && c->ends[end]; end++)
		json_array_append_new(ends, end_details(c, end));
	json = json_pack("{so so so sO sO sO sO so ss}", "port",
			 port_json(c->ends[0]), "peer",
			 port_json(c->ends[0]->peer), "caveats",
			 texts_json(&c->caveats), "unknown", c->unknown,
			 "outages", c->outages, "links", c->links, "marks",
			 c->marks, "ends", ends, "why_no_phy",
			 why_no_phy(snapshot));
	plot_members(json, &c->plot);
	return json;
}

json_t *cable_history_json(struct daemon *daemon,
			   const struct published *published,
			   const struct port *port, const struct window *times,
			   int64_t now, struct fault *fault)
{
	struct cable_history c = {
		published,
		{ port, peer_of(port) },
		{ port, times->since, earlier(times->until, now) },
		.links = json_array(),
		.outages = json_array(),
		.unknown = json_array(),
		.marks = json_array(),
	};
	json_t *json = NULL;

	add_marks(&c);
	c.plot.repairs =
		repairs_at(&published->judgement, &published->inventory, port);
	if (read_history(&c, daemon, fault)) {
		feed_caveats(&c.intake.feed, c.plot.since, c.plot.until,
			     &c.caveats);
		add_outages(&c);
		add_slow_spans(&c);
		add_all_unknown(&c, daemon_doubt(daemon, published));
		json = history_json(&c);
	}
	json_decref(c.links);
	json_decref(c.outages);
	json_decref(c.unknown);
	json_decref(c.marks);
	intake_free(&c.intake);
	texts_free(&c.caveats);
	free(c.plot.repairs.list);
	return json;
}
