// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job.h"

#include <inttypes.h>

#include "tools/report/report.h"
#include "tools/metrics/analysis.h"

/* Steps that are further apart leave a gap. */
#define SLACK_MS 2000
#define GAPS_TO_NAME 5

struct job_walk {
	struct job *job;
	struct job_basis *basis;
	const struct fabric *fabric;
	struct flows *flows;
	bool *chosen; /* by a node's index */
	bool *is_near; /* it is chosen, or has a cable to one that is */
	int64_t covered; /* by steps, up to then */
	size_t gaps;
};

static void choose(struct job_walk *s, const struct selection *selection)
{
	struct fault unused;

	s->chosen = NEW_ARRAY(bool, s->fabric->count);
	s->is_near = NEW_ARRAY(bool, s->fabric->count);
	selection_match(selection, &s->basis->inquiry->judgement.names,
			s->chosen, &unused);
	for (size_t i = 0; i < s->fabric->count; i++) {
		if (!s->chosen[i])
			continue;
		s->is_near[i] = true;
		for_each_port(port, s->fabric->entries[i].node)
			if (port_is_cabled(port))
				s->is_near[port->peer->node->index] = true;
	}
	flows_choose(s->flows, s->chosen);
}

static void follow_routes(struct job_walk *s)
{
	struct job *job = s->job;
	struct routing after = { 0 };
	int64_t since = INT64_MAX, change = 0; /* from `routing` to `after` */

	for (size_t n = 0; since > job->since; n++) {
		struct routing routing = routes_back(&s->basis->routes, n);

		since = routing_since(&routing);
		if (since <= job->until) {
			if (flows_add(s->flows, &routing,
				      change ? &after : NULL))
				*PUSH(&job->reroutes) = change;
			change = since;
		}
		after = routing;
	}
	flows_finish(s->flows);
}

/* For port i of node n, whose crossings are given. */
static enum where where_is(const struct job_walk *s, size_t n, size_t i,
			   const struct crossing *crossings)
{
	if (s->is_near[n] &&
	    (s->chosen[n] || s->chosen[s->basis->ports[n][i].peer]))
		return OWN;
	if (crossings && crossings[i].pairs)
		return ON_PATH;
	return crossings && crossings[i].is_possible ? POSSIBLE : NOWHERE;
}

static enum where where_is_cable(const struct job_walk *s,
				 const struct port *port)
{
	size_t n = port->node->index;

	return where_is(s, n, (size_t)(port - port->node->ports),
			flows_at(s->flows, n));
}

/* Of a switch's cables or a congestion's, the one that matters most counts. */
static void touch(struct job_walk *s, struct shown *shown,
		  const struct port *at)
{
	const struct port *end = at + (at->num ? 1 : node_ports(at->node));

	for (const struct port *port = at; port < end; port++) {
		enum where where = where_is_cable(s, port);
		uint64_t pairs =
			where == ON_PATH ?
				flows_at(s->flows, port->node->index)[port->num]
					.pairs :
				0;

		shown->where = where > shown->where ? where : shown->where;
		shown->pairs = pairs > shown->pairs ? pairs : shown->pairs;
	}
}

static struct shown show(struct job_walk *s, const struct finding *f)
{
	struct shown shown = { view_for(f, s->chosen) };

	shown.where = shown.view.finding ? OWN : NOWHERE;
	shown.view.finding = f;
	if (lead_of(shown.view)->port)
		touch(s, &shown, lead_of(shown.view)->port);
	if (lead_of(shown.view)->cause == CAUSE_CONGESTION)
		for_each_in(port, &lead_of(shown.view)->affected)
			touch(s, &shown, *port);
	return shown;
}

static bool say_the_same(const struct buf *a, const struct buf *b)
{
	return a->len == b->len &&
	       (!a->len || !memcmp(a->data, b->data, a->len));
}

static bool is_same_finding(const struct finding *f, const struct finding *g)
{
	if (!g || f->opened != g->opened ||
	    f->symptoms.count != g->symptoms.count)
		return false;
	for (size_t i = 0; i < f->symptoms.count; i++) {
		const struct symptom *a = &f->symptoms.list[i];
		const struct symptom *b = &g->symptoms.list[i];

		if (a->severity != b->severity || a->began != b->began ||
		    a->weight != b->weight ||
		    !say_the_same(&a->summary, &b->summary) ||
		    !say_the_same(&a->action, &b->action))
			return false;
	}
	return true;
}

/* Whether the second has all that the first says about the job. */
static bool is_within(struct job_walk *s, const struct judgement *a,
		      const struct judgement *b)
{
	for_each_in(f, &a->findings)
		if (show(s, f).where &&
		    !is_same_finding(f, finding_at(&b->findings, f->place)))
			return false;
	return true;
}

static size_t count_set_aside(struct job_walk *s, const struct judgement *j)
{
	size_t n = 0;

	for_each_in(one, &j->set_aside)
		n += where_is_cable(s, one->port) == OWN;
	return n;
}

static bool agree(const struct judgement *a, const struct judgement *b,
		  void *walk)
{
	if (a->caveats.count != b->caveats.count)
		return false;
	for (size_t i = 0; i < a->caveats.count; i++)
		if (strcmp(a->caveats.list[i], b->caveats.list[i]) != 0)
			return false;
	return count_set_aside(walk, a) == count_set_aside(walk, b) &&
	       is_within(walk, a, b) && is_within(walk, b, a);
}

static void add_findings(struct job_walk *s)
{
	struct answer *a = &s->job->answer;

	a->findings.count = 0;
	for_each_in(f, &a->judgement->findings) {
		struct shown shown = show(s, f);

		if (shown.where)
			*PUSH(&a->findings) = shown;
	}
	answer_conclude(a);
}

/* This is most of a small job's time, so it looks at few of the ports themselves. */
static void list_crossed(struct job_walk *s)
{
	for (size_t n = 0; n < s->fabric->count; n++) {
		const struct node *node = s->fabric->entries[n].node;
		const struct port_summary *ports = s->basis->ports[n];
		const struct crossing *crossings = flows_at(s->flows, n);

		for (unsigned int i = 0;
		     (crossings || s->is_near[n]) && i < node_ports(node);
		     i++) {
			enum where where = where_is(s, n, i, crossings);

			if (where && ports[i].is_cabled)
				*PUSH(&s->job->crossed) =
					(struct crossed){ &node->ports[i],
							  where, ports[i] };
		}
	}
}

static void name_gap(struct job_walk *s, const char *what, int64_t from,
		     int64_t to)
{
	from = from > s->job->since ? from : s->job->since;
	to = to < s->job->until ? to : s->job->until;
	if (to > from && s->gaps++ < GAPS_TO_NAME)
		texts_add(&s->job->answer.caveats, "%s from %s to %s", what,
			  time_text(from).s, time_text(to).s);
}

static void name_traffic_gap(struct job_walk *s, int64_t to)
{
	if (to - s->covered > SLACK_MS)
		name_gap(s, "load and congestion are not known", s->covered,
			 to);
}

static void take_step(const struct step *step, void *context)
{
	struct job_walk *s = context;

	name_traffic_gap(s, step->from);
	s->covered = later(s->covered, step->to);
}

static void add_busy(struct job *job, struct busy busy)
{
	size_t at = job->n_busiest;

	if (!(busy.traffic.load > 0))
		return;
	job->n_busiest += job->n_busiest < BUSIEST;
	for (; at && busy.traffic.load > job->busiest[at - 1].traffic.load;
	     at--)
		if (at < BUSIEST)
			job->busiest[at] = job->busiest[at - 1];
	if (at < BUSIEST)
		job->busiest[at] = busy;
}

struct details {
	size_t end;
	double ms; /* that the sums cover */
	struct traffic_sample sums;
};

static void take_details(const struct step *step, void *context)
{
	struct details *d = context;
	struct traffic_sample t = traffic_at(step, d->end);

	if (t.rate.width)
		traffic_add(&d->sums, &d->ms, &t,
			    (double)(step->to - step->from));
}

/* Ports are ranked by their load alone, so the rest is summed only for the busiest. */
static void add_details(struct job_walk *s, struct busy *busy)
{
	const struct inventory *inv = &s->basis->inquiry->intake.inventory;
	struct details d = { port_end_index(inv, busy->port) };

	steps_recall(&s->basis->traffic,
		     &(struct step_filter){ TRAFFIC_SERIES, s->job->since,
					    s->job->until,
					    inventory_cable(inv, busy->port),
					    take_details, &d });
	if (d.ms > 0)
		busy->traffic = d.sums;
}

static struct load_sum *sum_crossed(struct job_walk *s)
{
	const struct job *job = s->job;
	struct load_sum *loads = NEW_ARRAY(struct load_sum, job->crossed.count);

	for (size_t i = 0; i < job->crossed.count; i++)
		loads[i].end = job->crossed.list[i].summary.end;
	sum_loads(loads, job->crossed.count, &s->basis->traffic, job->since,
		  job->until);
	return loads;
}

static void weigh_traffic(struct job_walk *s)
{
	const struct snapshot *snapshot = &s->job->judgement.snapshot;
	int64_t period = snapshot->status->sweep_time;
	bool reaches_now = s->job->until >= snapshot->now;
	struct job *job = s->job;
	struct load_sum *loads = sum_crossed(s);
	const struct known_cable any = { 0 };
	size_t unread = 0;

	s->covered = job->since;
	steps_recall(&s->basis->traffic,
		     &(struct step_filter){ TRAFFIC_SERIES, job->since,
					    job->until, &any, take_step, s });
	/* The time since the last sweep is no gap, as nobody knows it yet. */
	name_traffic_gap(s, earlier(job->until, snapshot->now - period));
	for (size_t i = 0; i < job->crossed.count; i++) {
		const struct crossed *c = &job->crossed.list[i];
		const struct load_sum *sum = &loads[i];
		struct busy busy = { c->port };

		if (sum->ms)
			busy.traffic.load = (float)((double)sum->weighted /
						    1000 / (double)sum->ms);
		else if (reaches_now)
			busy.traffic = sweep_traffic(c->port);
		add_busy(job, busy);
		unread += c->where != OWN && c->summary.is_unread;
	}
	for (size_t i = 0; i < job->n_busiest; i++)
		add_details(s, &job->busiest[i]);
	free(loads);
	if (unread)
		texts_add(&job->answer.caveats,
			  "%zu port%s on the routes %s not being read", unread,
			  plural(unread), unread > 1 ? "are" : "is");
}

static void doubt_routes(struct job_walk *s)
{
	const struct ports *unseen = &s->job->judgement.unseen;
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
static void name_gaps(struct job_walk *s)
{
	struct answer *a = &s->job->answer;

	for_each_in(g, &s->basis->inquiry->intake.feed.gaps) {
		name_gap(s, "nothing was recorded", g->from, g->to);
		if (g->from <= s->job->since && g->to >= s->job->until &&
		    a->status == EXIT_FINE)
			answer_doubt(a, "nothing was recorded in that time");
	}
	if (s->gaps > GAPS_TO_NAME)
		texts_add(&a->caveats, "there are %zu more gaps",
			  s->gaps - GAPS_TO_NAME);
}

void job_init(struct job *job, struct job_basis *basis,
	      const struct window *window, const struct selection *selection)
{
	const struct inquiry *q = basis->inquiry;
	const struct snapshot *snapshot = &q->judgement.snapshot;
	struct job_walk s = { job, basis, &snapshot->fabric, basis->flows };

	*job = (struct job){ .since = window->since,
			     .until = earlier(window->until, snapshot->now) };
	if (q->judgement.sight == SEES_NOTHING) {
		answer_init(&job->answer, &q->judgement, selection, NULL);
		return;
	}
	choose(&s, selection);
	follow_routes(&s);
	job->judgement = *judgement_since(basis, job->since, agree, &s);
	job->judgement.begin = later(q->judgement.begin, job->since);
	answer_init(&job->answer, &job->judgement, selection, NULL);
	job->answer.all_pairs = flows_pairs(s.flows);
	job->answer.pairs_unit = flows_unit(s.flows);
	add_findings(&s);
	list_crossed(&s);
	weigh_traffic(&s);
	name_gaps(&s);
	doubt_routes(&s);
	free(s.chosen);
	free(s.is_near);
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
