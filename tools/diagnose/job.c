// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job.h"

#include <inttypes.h>

#include "flows.h"
#include "report.h"
#include "tools/metrics/analysis.h"

/* Steps that are further apart leave a gap. */
#define SLACK_MS 2000
#define GAPS_TO_NAME 5

struct job_survey {
	struct job *job;
	const struct inquiry *inquiry;
	const struct fabric *fabric;
	struct flows *flows;
	int64_t covered; /* by steps, up to then */
	size_t gaps;
};

static void follow_routes(struct job_survey *s, struct routing *routing,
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
				*PUSH(&job->reroutes) = change;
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

static enum where where_is_cable(struct job_survey *s, const struct port *port)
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

/* Of a switch's cables or a congestion's, the one that matters most counts. */
static void touch(struct job_survey *s, struct shown *shown,
		  const struct port *at)
{
	for_each_port(port, at->node) {
		enum where where = !at->num || port == at ?
					   where_is_cable(s, port) :
					   NOWHERE;

		shown->where = where > shown->where ? where : shown->where;
		if (where == ON_PATH &&
		    flows_across(s->flows, port) > shown->pairs)
			shown->pairs = flows_across(s->flows, port);
	}
}

static void add_findings(struct job_survey *s)
{
	struct answer *a = &s->job->answer;

	a->findings.count = 0;
	for_each_in(f, &s->inquiry->judgement.findings) {
		struct shown shown = { view_for(f, a->chosen) };

		shown.where = shown.view.finding ? OWN : NOWHERE;
		shown.view.finding = f;
		touch(s, &shown, lead_of(shown.view)->port);
		if (lead_of(shown.view)->cause == CAUSE_CONGESTION)
			for_each_in(port, &lead_of(shown.view)->affected)
				touch(s, &shown, *port);
		if (shown.where)
			*PUSH(&a->findings) = shown;
	}
	answer_conclude(a);
}

static void list_crossed(struct job_survey *s)
{
	for_each_node(node, s->fabric) {
		for_each_port(port, node) {
			enum where where = port_is_cabled(port) ?
						   where_is_cable(s, port) :
						   NOWHERE;

			if (where)
				*PUSH(&s->job->crossed) = (struct crossed){
					port, where,
					port_end_index(
						&s->inquiry->intake.inventory,
						port)
				};
		}
	}
}

static void name_gap(struct job_survey *s, const char *what, int64_t from,
		     int64_t to)
{
	from = from > s->job->since ? from : s->job->since;
	to = to < s->job->until ? to : s->job->until;
	if (to > from && s->gaps++ < GAPS_TO_NAME)
		texts_add(&s->job->answer.caveats, "%s from %s to %s", what,
			  time_text(from).s, time_text(to).s);
}

static void name_traffic_gap(struct job_survey *s, int64_t to)
{
	if (to - s->covered > SLACK_MS)
		name_gap(s, "load and congestion are not known", s->covered,
			 to);
}

static void take_step(const struct step *step, void *context)
{
	struct job_survey *s = context;
	double ms = (double)(step->to - step->from);

	name_traffic_gap(s, step->from);
	s->covered = step->to > s->covered ? step->to : s->covered;
	for_each_in(c, &s->job->crossed) {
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

static void weigh_traffic(struct job_survey *s, struct database *db)
{
	const struct snapshot *snapshot = &s->inquiry->judgement.snapshot;
	int64_t period = snapshot->status->sweep_time;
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
	for_each_in(c, &s->job->crossed) {
		add_busy(job, (struct busy){ c->port,
					     c->ms > 0 || !reaches_now ?
						     c->sums :
						     sweep_traffic(c->port) });
		unread += c->where != OWN && port_is_up(c->port) &&
			  !port_is_read(c->port);
	}
	if (unread)
		texts_add(&job->answer.caveats,
			  "%zu port%s on the routes %s not being read", unread,
			  plural(unread), unread > 1 ? "are" : "is");
}

static void doubt_routes(struct job_survey *s)
{
	const struct ports *unseen = &s->inquiry->judgement.unseen;
	struct answer *a = &s->job->answer;
	struct fault why;

	if (!flows_all_arrive(s->flows))
		answer_doubt(
			a,
			"some routes among these hosts cannot be followed to their end; see \"ibwatch path\"");
	for (size_t i = 0; i < unseen->count; i++) {
		if (where_is_cable(s, unseen->list[i]) != ON_PATH)
			continue;
		fail(&why,
		     "the routes cross a cable that is out of sight or unread, at %s",
		     port_text(unseen->list[i]).s);
		answer_doubt(a, why.text);
		break;
	}
	if (!flows_are_known(s->flows))
		texts_add(
			&a->caveats,
			"some routes of that time are unknown or adaptive, so all shortest paths count");
}

/* "Nothing found" needs some time at which something could have been. */
static void name_gaps(struct job_survey *s)
{
	struct answer *a = &s->job->answer;

	for_each_in(g, &s->inquiry->intake.feed.gaps) {
		name_gap(s, "nothing was recorded", g->from, g->to);
		if (g->from <= s->job->since && g->to >= s->job->until &&
		    a->status == EXIT_FINE)
			answer_doubt(a, "nothing was recorded in that time");
	}
	if (s->gaps > GAPS_TO_NAME)
		texts_add(&a->caveats, "there are %zu more gaps",
			  s->gaps - GAPS_TO_NAME);
}

void job_init(struct job *job, struct inquiry *q,
	      const struct selection *selection)
{
	const struct judgement *j = &q->judgement;
	const struct event_filter *window = &q->window;
	struct job_survey s = { job, q, &j->snapshot.fabric };
	struct database opened, *db = NULL;

	*job = (struct job){ .since = window->since,
			     .until = earlier(window->until, j->snapshot.now) };
	answer_init(&job->answer, j, selection, NULL);
	if (j->sight == SEES_NOTHING)
		return;
	if (q->db && database_open(&opened, q->db, READER))
		database_begin(db = &opened, READER);
	s.flows = flows_create(s.fabric, &q->intake.inventory,
			       job->answer.chosen);
	follow_routes(&s, &intake_routing(&q->intake, &j->snapshot)->routing,
		      db);
	job->answer.all_pairs = flows_pairs(s.flows);
	job->answer.pairs_unit = flows_unit(s.flows);
	add_findings(&s);
	list_crossed(&s);
	weigh_traffic(&s, db);
	name_gaps(&s);
	doubt_routes(&s);
	if (q->db)
		database_close(&opened);
	flows_destroy(s.flows);
}

void job_free(struct job *job)
{
	answer_free(&job->answer);
	free(job->reroutes.list);
	free(job->crossed.list);
}

void job_text(FILE *out, const struct job *job, const char *const *paints)
{
	size_t n = job->reroutes.count;

	report_findings(out, &job->answer, paints);
	if (n) {
		fprintf(out, "\nRoutes among these hosts changed %s, %s %s.\n",
			times_text(n).s, n > 1 ? "the last at" : "at",
			time_text(job->reroutes.list[0]).s);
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

static json_t *reroutes_json(const struct job *job)
{
	json_t *list = json_array();

	for (size_t n = job->reroutes.count; n; n--)
		json_array_append_new(list,
				      time_json(job->reroutes.list[n - 1]));
	return list;
}

/* For a picture: [guid, num, where] of each link that the job crosses. */
static json_t *cables_json(const struct job *job)
{
	json_t *list = json_array();

	for_each_in(c, &job->crossed)
		if (port_leads(c->port, c->port->peer))
			json_array_append_new(
				list,
				json_pack("[o i s]",
					  guid_json(c->port->node->info.guid),
					  c->port->num, where_names[c->where]));
	return list;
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
			    json_integer((json_int_t)job->answer.all_pairs));
	json_object_set_new(report, "reroutes", reroutes_json(job));
	json_object_set_new(report, "busiest", busiest);
	json_object_set_new(report, "cables", cables_json(job));
	return report;
}
