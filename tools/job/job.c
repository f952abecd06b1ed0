// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job.h"

#define GAPS_TO_NAME 5

static const struct crossing *crossing_at(const struct job *job,
					  const struct port *port)
{
	static const struct crossing none;
	const struct crossing *crossings =
		flows_at(job->flows, port->node->index);

	return crossings ? &crossings[port->num] : &none;
}

enum where where_is(const struct job *job, const struct port *port)
{
	enum where most = job->chosen[port->node->index] ? OWN : NOWHERE;

	for (unsigned int i = 0;
	     !most && i < (port->num ? 1 : node_ports(port->node)); i++)
		if (peer_of(&port[i]) && job->chosen[port[i].peer->node->index])
			most = OWN;
	for (unsigned int i = 0;
	     most < ON_PATH && i < (port->num ? 1 : node_ports(port->node));
	     i++) {
		const struct crossing *c = crossing_at(job, &port[i]);

		most = c->pairs ? ON_PATH : c->is_possible ? POSSIBLE : most;
	}
	return most;
}

/* Walks the routes back through the window. The database has the older ones. */
static void follow_routes(struct job *job)
{
	static const struct routing no_routes;
	const struct routing *present =
		job->source.routing ? job->source.routing : &no_routes;
	struct routing routing, after = { 0 };
	int64_t change = 0; /* from `routing` to `after` */
	struct database opened, *db = NULL;

	if (present->count && routing_since(present) <= job->window.since) {
		flows_add(job->flows, present, NULL);
		return;
	}
	/* On a disk that lacks room, other routes may have come after the stored ones. */
	if (job->source.db && database_open(&opened, job->source.db, READER) &&
	    !database_lacks_room(&opened))
		database_begin(db = &opened, READER);
	for (routing = routing_with_stored(present, db);;
	     routing = routing_before(&after, db)) {
		int64_t since = routing_since(&routing);

		if (since <= job->window.until) {
			if (flows_add(job->flows, &routing,
				      change ? &after : NULL))
				*PUSH(&job->reroutes) = change;
			change = since;
		}
		routing_free(&after);
		after = routing;
		if (since <= job->window.since)
			break;
	}
	routing_free(&after);
	if (job->source.db)
		database_close(&opened);
}

static void list_crossed(struct job *job)
{
	const struct switch_graph *g = &job->source.judgement->survey.graph;

	for (uint32_t s = 0; s < g->n_switches; s++) {
		const struct vertex *v = &g->switches[s];
		const struct crossing *crossings =
			flows_at(job->flows, v->node->index);

		for (uint32_t num = 1; num < v->end - v->first; num++)
			if (crossings[num].pairs || crossings[num].is_possible)
				*PUSH(&job->crossed) = &v->node->ports[num];
	}
	for (size_t i = 0; i < job->judgement.snapshot.fabric.count; i++) {
		if (!job->chosen[i])
			continue;
		for_each_port(port,
			      node_at(&job->judgement.snapshot.fabric, i)) {
			if (!port_is_cabled(port) ||
			    crossing_at(job, port)->pairs)
				continue;
			*PUSH(&job->crossed) = port;
			if (!job->chosen[port->peer->node->index])
				*PUSH(&job->crossed) = port->peer;
		}
	}
}

/* Of a switch's cables or a congestion's, the one that matters most counts. */
static void touch(const struct job *job, struct shown *shown,
		  const struct port *at)
{
	shown->where = MAX(shown->where, where_is(job, at));
	for (unsigned int i = 0; i < (at->num ? 1 : node_ports(at->node)); i++)
		shown->pairs =
			MAX(shown->pairs, crossing_at(job, &at[i])->pairs);
}

static struct shown show(const struct job *job, const struct finding *f)
{
	struct shown shown = { .view = view_for(f, job->chosen),
			       .has_missed = true };

	shown.where = shown.view.finding ? OWN : NOWHERE;
	shown.view.finding = f;
	for_each_in(s, &f->symptoms) {
		shown.has_missed &= !showed_in(job, s);
		if (s->port && !s->is_summary)
			touch(job, &shown, s->port);
		for (size_t i = 0;
		     (s->cause == CAUSE_CONGESTION || s->is_summary) &&
		     i < s->affected.count;
		     i++)
			touch(job, &shown, s->affected.list[i]);
	}
	return shown;
}

/* What only a judgement can tell of a cable comes from its finding there, if it has one. */
static void complete_finding(const struct job *job, struct finding *f)
{
	const struct finding *live =
		finding_at(&job->source.judgement->findings, f->place);

	f->opened = f->incident ? f->incident->opened : f->symptoms.list->began;
	f->part = f->incident ? f->incident->part : NO_PART;
	f->drain = live && live->drain;
	if (f->incident && *f->incident->worst.cable.part) {
		f->knows_cable = true;
		f->cable = f->incident->worst.cable;
	}
	if (!live)
		return;
	f->mark = live->mark;
	f->repairs = (struct repairs){ COPY_LIST(&live->repairs),
				       live->repairs.count };
	f->has_pull = live->has_pull;
	f->pull = live->pull;
	f->drain_first = texts_copy(&live->drain_first);
	memcpy(f->location, live->location, sizeof(f->location));
}

static void add_findings(struct job *job, const struct selection *selection)
{
	struct answer *a = &job->answer;

	gather_symptoms(job);
	job->judgement.findings =
		group_symptoms(&job->symptoms, &job->incidents);
	answer_init(a, &job->judgement, selection, job->source.doubt);
	a->all_pairs = flows_pairs(job->flows);
	a->pairs_unit = flows_unit(job->flows);
	a->findings.count = 0;
	for_each_in(f, &job->judgement.findings) {
		const struct shown shown = show(job, f);

		if (!shown.where)
			continue;
		complete_finding(job, f);
		*PUSH(&a->findings) = shown;
	}
	answer_conclude(a);
	if (job->stalls_left_out)
		texts_add(
			&a->caveats,
			"%zu lesser stall%s on its routes, or on those that it may have taken, %s listed only in the other formats",
			job->stalls_left_out, plural(job->stalls_left_out),
			job->stalls_left_out > 1 ? "are" : "is");
}

void name_gap(struct job *job, const char *what, int64_t from, int64_t to)
{
	from = later(from, job->window.since);
	to = earlier(to, job->window.until);
	if (to <= from || job->n_gaps++ > GAPS_TO_NAME)
		return;
	if (job->n_gaps > GAPS_TO_NAME)
		texts_add(&job->answer.caveats, "there are more gaps");
	else
		texts_add(&job->answer.caveats, "%s from %s to %s", what,
			  time_text(from).s, time_text(to).s);
}

/* "Nothing found" needs some time at which something could have been. */
static void name_gaps(struct job *job)
{
	if (job->judgement.begin > job->window.since)
		texts_add(&job->answer.caveats,
			  "nothing is known of the time before %s",
			  time_text(job->judgement.begin).s);
	for_each_in(g, job->source.gaps) {
		name_gap(job, "nothing was recorded", g->from, g->to);
		if (g->from <= job->window.since &&
		    g->to >= job->window.until &&
		    job->answer.status == EXIT_FINE)
			answer_doubt(&job->answer,
				     "nothing was recorded in that time");
	}
}

static void doubt_port(struct job *job, const char *why,
		       const struct port *port)
{
	char *text = format("%s, at %s", why, port_text(port).s);

	answer_doubt(&job->answer, text);
	free(text);
}

static void doubt_routes(struct job *job)
{
	const struct port *unseen = NULL, *full = NULL;
	size_t unread = 0;

	if (!flows_all_arrive(job->flows))
		answer_doubt(
			&job->answer,
			"some routes among these hosts cannot be followed to their end; see \"ibwatch path\"");
	for_each_in(port, &job->judgement.unseen)
		if (where_is(job, *port) == ON_PATH)
			unseen = *port;
	for_each_in(port, &job->crossed) {
		const struct meter *m = (*port)->meter;

		if ((m->full & COUNTER(XMIT_WAIT)) && !m->last[XMIT_WAIT] &&
		    where_is(job, *port) > POSSIBLE)
			full = *port;
		unread += job->judgement.snapshot.status && port_is_up(*port) &&
			  !port_is_read(*port) && where_is(job, *port) != OWN;
	}
	if (unseen)
		doubt_port(
			job,
			"the routes cross a cable that is out of sight or unread",
			unseen);
	if (full)
		doubt_port(
			job,
			"stalls cannot be seen where PortXmitWait stands full",
			full);
	if (unread)
		texts_add(&job->answer.caveats,
			  "%zu port%s on the routes %s not being read", unread,
			  plural(unread), unread > 1 ? "are" : "is");
	if (!flows_are_known(job->flows))
		texts_add(
			&job->answer.caveats,
			"some routes of that time are unknown or adaptive, so all shortest paths count");
}

struct job_source source_of_inquiry(struct inquiry *q)
{
	const struct judgement *j = &q->judgement;

	return (struct job_source){
		.judgement = j,
		.inventory = &q->intake.inventory,
		.incidents = q->window.until == PRESENT ?
				     NULL :
				     &q->intake.memory.incidents,
		.routing = j->sight == SEES_NOTHING ?
				   NULL :
				   &intake_routing(&q->intake, &j->snapshot)
					    ->routing,
		.gaps = &q->intake.feed.gaps,
		.db = q->db,
	};
}

void job_init(struct job *job, const struct job_source *source,
	      struct window window, const struct selection *selection)
{
	const struct judgement *j = source->judgement;
	struct fault unused;

	*job = (struct job){ .source = *source,
			     .window = { window.since,
					 earlier(window.until,
						 j->snapshot.now) },
			     .judgement = *j };
	job->judgement.findings = (struct findings){ 0 };
	if (j->sight == SEES_NOTHING) {
		answer_init(&job->answer, j, selection, source->doubt);
		return;
	}
	job->judgement.begin = later(j->begin, window.since);
	moments_add(&job->moments, job->window.since, job->window.until);
	job->chosen = NEW_ARRAY(bool, j->snapshot.fabric.count);
	selection_match(selection, &j->names, job->chosen, &unused);
	job->flows = flows_create(&j->snapshot.fabric, &j->survey,
				  source->inventory, job->chosen);
	follow_routes(job);
	flows_finish(job->flows);
	list_crossed(job);
	add_findings(job, selection);
	name_gaps(job);
	doubt_routes(job);
}

void job_free(struct job *job)
{
	answer_free(&job->answer);
	findings_free(&job->judgement.findings);
	symptoms_free(&job->symptoms);
	flows_destroy(job->flows);
	free(job->incidents.list);
	free(job->chosen);
	free(job->reroutes.list);
	free(job->crossed.list);
}
