// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job.h"

#include <inttypes.h>

#include "flows.h"
#include "report.h"
#include "tools/metrics/analysis.h"

/* Steps that are further apart leave a gap. */
#define SLACK_MS 2000
#define GAPS_TO_NAME 5

enum where { NOWHERE, POSSIBLE, ON_PATH, OWN };

static const char *const where_names[] = { NULL, "possible", "path", "own" };

struct survey {
	struct job *job;
	const struct inquiry *inquiry;
	const struct fabric *fabric;
	struct flows *flows;

	struct crossed {
		const struct port *port;
		size_t end;
		enum where where;
		double ms; /* that its sums cover */
		struct traffic_sample sums;
	} * crossed;
	size_t n_crossed;
	int64_t covered; /* by steps, up to then */
	size_t gaps;
};

static void follow_routes(struct survey *s, struct routing *routing,
			  struct database *db)
{
	struct routing after = { 0 };
	struct job *job = s->job;
	int64_t change = 0; /* from `routing` to `after` */

	if (db)
		routing_load(routing, db);
	for (;;) {
		int64_t since = routing_since(routing);
		struct routing before;

		if (since <= job->until) {
			if (flows_add(s->flows, routing,
				      change ? &after : NULL))
				json_array_insert_new(job->reroutes, 0,
						      time_json(change));
			change = since;
		}
		if (since <= job->since)
			break;
		before = routing_before(routing, db);
		routing_free(&after);
		after = *routing;
		*routing = before;
	}
	routing_free(&after);
}

static enum where where_is_cable(struct survey *s, const struct port *port)
{
	const bool *chosen = s->job->answer.chosen;

	if (!port_is_cabled(port))
		return chosen[port->node->index] ? OWN : NOWHERE;
	if (chosen[port->node->index] || chosen[port->peer->node->index])
		return OWN;
	if (flows_across(s->flows, port))
		return ON_PATH;
	return flows_may_cross(s->flows, port) ? POSSIBLE : NOWHERE;
}

struct touch {
	enum where where;
	uint64_t pairs;
};

/* Of a switch's cables or a congestion's, the one that matters most counts. */
static void touch(struct survey *s, struct touch *t, const json_t *json)
{
	struct end end = get_end(json);
	struct node *node = fabric_find(s->fabric, end.guid);

	if (!node)
		return;
	for_each_port(port, node) {
		enum where where = !end.num || port->num == end.num ?
					   where_is_cable(s, port) :
					   NOWHERE;

		t->where = where > t->where ? where : t->where;
		if (where == ON_PATH && flows_across(s->flows, port) > t->pairs)
			t->pairs = flows_across(s->flows, port);
	}
}

static json_t *where_text(const struct job *job, struct touch t, bool is_switch)
{
	if (t.where == OWN)
		return json_string(
			is_switch ? "Hosts of the job are on this switch." :
				    "It touches a host of the job.");
	if (t.where == POSSIBLE)
		return json_string(
			"It is on a shortest path among the job's hosts, "
			"whose routes are unknown or adaptive.");
	return json_sprintf("%s%" PRIu64 " of the job's %" PRIu64
			    " %s (%.3g%%) were routed across it.",
			    is_switch ? "At least " : "", t.pairs, job->pairs,
			    job->unit,
			    100.0 * (double)t.pairs / (double)job->pairs);
}

static void add_finding(struct survey *s, const json_t *wording, bool own,
			size_t rank)
{
	json_t *record = json_copy(json_object_get(wording, "record")), *where,
	       *text;
	const json_t *port = json_object_get(record, "port");
	const json_t *affected = json_object_get(record, "affected");
	const char *words = get_text(wording, "text");
	int heading = (int)strcspn(words, "\n");
	struct touch t = { own ? OWN : NOWHERE };
	struct job *job = s->job;
	struct buf b = { 0 };

	json_array_append_new(job->kept, record);
	touch(s, &t, port);
	if (!strcmp(get_text(record, "cause"), cause_names[CAUSE_CONGESTION]))
		for (size_t i = 0; i < json_array_size(affected); i++)
			touch(s, &t, json_array_get(affected, i));
	if (!t.where)
		return;
	json_object_set_new(record, "where", json_string(where_names[t.where]));
	json_object_set_new(record, "pairs",
			    t.where == ON_PATH ?
				    json_integer((json_int_t)t.pairs) :
				    json_null());
	json_object_set_new(record, "share",
			    t.where == ON_PATH ? json_real((double)t.pairs /
							   (double)job->pairs) :
						 json_null());
	where = where_text(job, t, !get_end(port).num);
	buf_printf(&b, "%.*s\n  %s", heading, words, json_string_value(where));
	buf_str(&b, words + heading);
	text = json_string_nocheck(buf_text(&b));
	buf_free(&b);
	json_decref(where);
	json_array_append_new(job->kept, text);
	/* Of equally severe ones, the nearest comes first, and then the most crossed. */
	rank += s->inquiry->judgement.n_entries *
		((OWN - t.where) * (job->pairs + 1) + job->pairs - t.pairs);
	*APPEND(job->answer.findings, job->answer.count) =
		(struct shown){ record, json_string_value(text), rank };
}

static void add_findings(struct survey *s)
{
	const struct judgement *j = &s->inquiry->judgement;
	struct answer *a = &s->job->answer;

	a->count = 0;
	for (size_t i = 0; i < j->n_entries; i++) {
		const json_t *own = wording_for(&j->entries[i], a->chosen);

		add_finding(s, own ? own : j->entries[i].json, own, i);
	}
	answer_conclude(a);
}

static void list_crossed(struct survey *s)
{
	for_each_node(node, s->fabric) {
		for_each_port(port, node) {
			enum where where = port_is_cabled(port) ?
						   where_is_cable(s, port) :
						   NOWHERE;

			if (!where)
				continue;
			*APPEND(s->crossed, s->n_crossed) = (struct crossed){
				port,
				port_end_index(&s->inquiry->memory.inventory,
					       port),
				where
			};
			if (port_leads(port, port->peer))
				json_array_append_new(
					s->job->cables,
					json_pack("[o i s]",
						  guid_json(node->info.guid),
						  port->num,
						  where_names[where]));
		}
	}
}

static void name_gap(struct survey *s, const char *what, int64_t from,
		     int64_t to)
{
	from = from > s->job->since ? from : s->job->since;
	to = to < s->job->until ? to : s->job->until;
	if (to > from && s->gaps++ < GAPS_TO_NAME)
		add_text(s->job->answer.caveats, "%s from %s to %s", what,
			 time_text(from).s, time_text(to).s);
}

static void name_traffic_gap(struct survey *s, int64_t to)
{
	if (to - s->covered > SLACK_MS)
		name_gap(s, "load and congestion are not known", s->covered,
			 to);
}

static void take_step(const struct step *step, void *context)
{
	struct survey *s = context;
	double ms = (double)(step->to - step->from);

	name_traffic_gap(s, step->from);
	s->covered = step->to > s->covered ? step->to : s->covered;
	for (struct crossed *c = s->crossed; c < s->crossed + s->n_crossed;
	     c++) {
		struct traffic_sample t = traffic_at(step, c->end);

		if (t.rate.width)
			traffic_add(&c->sums, &c->ms, &t, ms);
	}
}

static void add_busy(struct job *job, struct busy busy)
{
	size_t at = job->n_busiest;

	if (!(busy.traffic.peak_load > 0))
		return;
	job->n_busiest += job->n_busiest < BUSIEST;
	for (; at && busy.traffic.load > job->busiest[at - 1].traffic.load;
	     at--)
		if (at < BUSIEST)
			job->busiest[at] = job->busiest[at - 1];
	if (at < BUSIEST)
		job->busiest[at] = busy;
}

static void weigh_traffic(struct survey *s, struct database *db)
{
	const struct snapshot *snapshot = &s->inquiry->judgement.snapshot;
	int64_t period = get_ms(snapshot->status, "sweep_time");
	bool reaches_now = s->job->until >= snapshot->now;
	struct job *job = s->job;
	size_t unread = 0;

	s->covered = job->since;
	if (db)
		steps_read(db, &(struct step_filter){ TRAFFIC_SERIES,
						      job->since, job->until,
						      NULL, take_step, s });
	/* The time since the last sweep is no gap, as nobody knows it yet. */
	name_traffic_gap(s, job->until < snapshot->now - period ?
				    job->until :
				    snapshot->now - period);
	for (struct crossed *c = s->crossed; c < s->crossed + s->n_crossed;
	     c++) {
		add_busy(job, (struct busy){ c->port,
					     c->ms > 0 || !reaches_now ?
						     c->sums :
						     sweep_traffic(c->port) });
		unread += c->where != OWN && port_is_up(c->port) &&
			  !is_watched(c->port);
	}
	if (unread)
		add_text(job->answer.caveats,
			 "%zu port%s on the routes %s not being read", unread,
			 plural(unread), unread > 1 ? "are" : "is");
}

/* A doubt stands in place of "nothing found", or else beside what was found. */
static void doubt(struct answer *a, const char *why)
{
	if (a->status != EXIT_FINE) {
		add_text(a->caveats, "%s", why);
		return;
	}
	a->status = EXIT_UNKNOWN;
	fail(&a->why, "%s", why);
}

static void doubt_routes(struct survey *s)
{
	const struct ports *unseen = &s->inquiry->judgement.unseen;
	struct answer *a = &s->job->answer;
	struct fault why;

	if (!flows_all_arrive(s->flows))
		doubt(a,
		      "some routes among these hosts cannot be followed to their end; see \"ibwatch path\"");
	for (size_t i = 0; i < unseen->count; i++) {
		if (where_is_cable(s, unseen->list[i]) != ON_PATH)
			continue;
		fail(&why,
		     "the routes cross a cable that is out of sight or unread, at %s",
		     port_text(unseen->list[i]).s);
		doubt(a, why.text);
		break;
	}
	if (!flows_are_known(s->flows))
		add_text(
			a->caveats,
			"some routes of that time are unknown or adaptive, so all shortest paths count");
}

/* "Nothing found" needs some time at which something could have been. */
static void name_gaps(struct survey *s)
{
	const struct window *w = &s->inquiry->window;
	struct answer *a = &s->job->answer;

	for (const struct gap *g = w->gaps; g < w->gaps + w->n_gaps; g++) {
		name_gap(s, "nothing was recorded", g->from, g->to);
		if (g->from <= s->job->since && g->to >= s->job->until &&
		    a->status == EXIT_FINE)
			doubt(a, "nothing was recorded in that time");
	}
	if (s->gaps > GAPS_TO_NAME)
		add_text(a->caveats, "there are %zu more gaps",
			 s->gaps - GAPS_TO_NAME);
}

void job_init(struct job *job, struct inquiry *q,
	      const struct selection *selection)
{
	const struct judgement *j = &q->judgement;
	const struct event_filter *window = &q->window.filter;
	struct survey s = { job, q, &j->snapshot.fabric };
	struct database opened, *db = NULL;

	*job = (struct job){ .kept = json_array(),
			     .reroutes = json_array(),
			     .cables = json_array(),
			     .since = window->since,
			     .unit = "host pairs",
			     .until = window->until < j->snapshot.now ?
					      window->until :
					      j->snapshot.now };
	answer_init(&job->answer, j, selection, NULL);
	if (j->sight == SEES_NOTHING)
		return;
	if (q->db && database_open(&opened, q->db, READER))
		database_begin(db = &opened, READER);
	s.flows = flows_create(s.fabric, &q->memory.inventory,
			       job->answer.chosen);
	follow_routes(&s, inquiry_routing(q), db);
	job->pairs = flows_pairs(s.flows);
	job->unit = flows_unit(s.flows);
	add_findings(&s);
	list_crossed(&s);
	weigh_traffic(&s, db);
	name_gaps(&s);
	doubt_routes(&s);
	if (q->db)
		database_close(&opened);
	flows_destroy(s.flows);
	free(s.crossed);
}

void job_free(struct job *job)
{
	answer_free(&job->answer);
	json_decref(job->kept);
	json_decref(job->reroutes);
	json_decref(job->cables);
}

void job_text(FILE *out, const struct job *job, const char *const *paints)
{
	size_t n = json_array_size(job->reroutes);

	report_findings(out, &job->answer, paints);
	if (n) {
		fprintf(out, "\nRoutes among these hosts changed %s, %s %s.\n",
			times_text(n).s, n > 1 ? "the last at" : "at",
			time_text(
				llround(1000 * json_number_value(json_array_get(
						       job->reroutes, n - 1))))
				.s);
	}
	if (job->n_busiest)
		fputs("\nTheir busiest links, with the traffic of all jobs:\n",
		      out);
	for (const struct busy *b = job->busiest;
	     b < job->busiest + job->n_busiest; b++)
		fprintf(out, "  %5.1f%%, peak %5.1f%%  %s to %s\n",
			100 * b->traffic.load, 100 * b->traffic.peak_load,
			port_text(b->port).s, port_text(b->port->peer).s);
	report_caveats(out, &job->answer);
}

json_t *job_json(const struct job *job)
{
	json_t *report = report_json(&job->answer), *busiest = json_array();

	for (const struct busy *b = job->busiest;
	     b < job->busiest + job->n_busiest; b++) {
		json_t *link = json_pack("{so so}", "port", port_json(b->port),
					 "peer", port_json(b->port->peer));

		add_traffic_members(link, &b->traffic);
		json_array_append_new(busiest, link);
	}
	json_object_set_new(report, "until", time_json(job->until));
	json_object_set_new(report, "pairs",
			    json_integer((json_int_t)job->pairs));
	json_object_set(report, "reroutes", job->reroutes);
	json_object_set_new(report, "busiest", busiest);
	json_object_set(report, "cables", job->cables);
	return report;
}
