// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "judgement.h"

#include "explain.h"
#include "marks_of_link.h"
#include "pull.h"
#include "tools/judge/rules/rules.h"
#include "serials.h"
#include "tools/client/health.h"

/* The link to an aggregation node is inside its switch, and carries no job. */
static void spare_inner_link(struct symptom *s)
{
	if (!port_is_cabled(s->port) ||
	    !(is_aggregation_node(s->port->node) ||
	      is_aggregation_node(s->port->peer->node)))
		return;
	if (s->cause != CAUSE_PHYSICAL)
		s->severity = s->for_its_host = INFO;
	s->blames_cable = false;
	advise(s,
	       "There is no cable; this is the aggregation node inside the switch.");
}

static void apply_rules(const struct evidence *e,
			const struct plan_check *check,
			struct symptoms *symptoms)
{
	static link_rule *const link_rules[] = {
		judge_drops,	 judge_commands,      judge_physical,
		judge_signal,	 judge_full_counters, judge_old_counts,
		judge_link_down, judge_degraded,      judge_configuration,
	};
	static fabric_rule *const fabric_rules[] = {
		find_restarts,	  find_lost_switches,	find_silent_peers,
		find_congestion,  find_manager_trouble, find_misshapen,
		judge_complaints,
	};

	for_each_link(link, e)
		for (size_t i = 0; i < ARRAY_SIZE(link_rules); i++)
			link_rules[i](e, link, symptoms);
	for (size_t i = 0; i < ARRAY_SIZE(fabric_rules); i++)
		fabric_rules[i](e, symptoms);

	find_miscabled(e, check, symptoms);
	add_spoiled_packets(e, symptoms);
	add_dark_hosts(e, symptoms);
	add_unproven_repairs(e, symptoms);
	add_hosts_of_stand_ins(e, symptoms);
	for_each_in(s, symptoms) {
		spare_inner_link(s);
		add_down_reason(e, s);
		mark_symptom(e, s);
	}
	compare_serials(e, symptoms);
	join_shared_parts(e, symptoms);
}

/* What the last judgement had at a finding's place, or NULL. */
static const struct opening *opening_of(const struct evidence *e,
					const struct openings *openings,
					const struct finding *f)
{
	const struct opening *was = SEARCH(id_of_place(f->place).s,
					   openings->list, openings->count,
					   by_finding_id);

	return was && was->time <= e->now ? was : NULL;
}

/* It stays open, unless mere information has given way to something else. */
static void date_finding(const struct evidence *e,
			 const struct openings *openings, struct finding *f)
{
	const struct opening *was = opening_of(e, openings, f);
	const struct symptom *worst = f->symptoms.list;

	if (was && (was->is_serious || was->cause == worst->cause))
		f->opened = was->time;
	else
		f->opened = worst->began ? worst->began : e->now;
	if (f->drain)
		f->drains_since = was && was->drains_since ? was->drains_since :
							     e->now;
}

static void complete_finding(const struct evidence *e,
			     const struct judgement *j, struct finding *f)
{
	const struct symptom *worst = f->symptoms.list;
	const struct port *peer = peer_of(worst->port);
	const struct module_label *label = label_at(e, worst->port);

	/* The module at the finding's own end is the one to fetch. */
	label = label || !peer ? label : label_at(e, peer);
	if ((f->knows_cable = label))
		f->cable = *label;
	f->location[0] = planned_location(&j->plan_check.layout, worst->port);
	f->location[1] = planned_location(&j->plan_check.layout,
					  peer ? peer : worst->planned_peer);
	mark_finding(e, f);
}

static bool is_counting(const struct evidence *e, const struct link *link)
{
	return !span_at(spans_at_end(link, IS_FULL, 0), e->scope.until) &&
	       !span_at(spans_at_end(link, IS_FULL, 1), e->scope.until);
}

static void find_doubts(struct judgement *j, const struct evidence *e,
			const struct link *link)
{
	const struct port *a = link->ends[0], *b = link->ends[1];
	int ends_read = is_read(e, link, 0) + is_read(e, link, 1);

	if (a->state == LINK_UNREACHABLE && !switch_is_dead(e, a->node) &&
	    !switch_is_dead(e, b->node))
		*PUSH(&j->unseen) = b;
	if (a->state != LINK_UP)
		return;
	if (ends_read < 2)
		*PUSH(ends_read ? &j->half_read : &j->unseen) = b;
	if (!is_counting(e, link))
		*PUSH(&j->not_counting) = b;
}

static bool is_settled(const struct link *link)
{
	for_each_in(o, &link->outages)
		if (o->explanation == PENDING)
			return false;
	return true;
}

static void review_link(struct judgement *j, const struct evidence *e,
			const struct link *link)
{
	if (link->set_aside_by)
		*PUSH(&j->set_aside) =
			(struct set_aside){ link->ends[1], link->set_aside_by };
	if (!is_settled(link))
		*PUSH(&j->unsettled) = link->ends[0];
	find_doubts(j, e, link);
	j->n_links++;
}

static void review(struct judgement *j, const struct evidence *e)
{
	for_each_link(link, e)
		if (link->ends[1])
			review_link(j, e, link);
		else if (has_unknown_peer(e, link->ends[0]))
			*PUSH(&j->unseen) = link->ends[0];
	for_each_in(s, &j->symptoms)
		if (is_failure(s) && is_settled(link_at(e, s->port)))
			*PUSH(&j->failing) = s->port;
	for_each_in(m, e->marks)
		if (mark_has_lapsed(e, m, finding_at(&j->findings, m->place)))
			*PUSH(&j->lapsed) = m;
}

static bool counters_were_read(struct judgement *j, const struct evidence *e)
{
	const struct facts *all = facts_at(e->scope.timeline, WHOLE_FABRIC);
	const struct status *status = e->scope.status;

	if (j->begin > e->scope.until)
		return fail(&j->why, "nothing is known of the time before %s",
			    time_text(j->begin).s);
	if (span_at(&all->spans[IS_BLIND], e->scope.until))
		return fail(&j->why, "no counters were being read at %s",
			    time_text(e->now).s);
	/* The status tells of the time since the last sweep. */
	if (status->sweep_age != NO_AGE &&
	    e->scope.until < status->time - status->sweep_age)
		return true;
	return counters_are_current(status, &j->why);
}

static enum sight sight_of(struct judgement *j, const struct evidence *e,
			   const struct intake *in)
{
	const struct status *status = e->scope.status;

	if (e->sees_only_itself) {
		fail(&j->why,
		     "%s's own link is down, or its switch is, so it cannot see the fabric",
		     collector_role(status));
		return SEES_ITSELF;
	}
	if (*in->history_fault.text) {
		fail(&j->why, "the history cannot be read: %s",
		     in->history_fault.text);
		return SEES_NO_PAST;
	}
	return counters_were_read(j, e) ? SEES_ALL : SEES_CABLING;
}

static void add_caveats(struct judgement *j, const struct intake *in,
			const struct scope *scope)
{
	texts_add_all(&j->caveats, &j->snapshot.troubles);
	texts_add_all(&j->caveats, &scope->status->remarks);
	feed_caveats(&in->feed, scope->since, scope->until, &j->caveats);
	j->begin = later(in->feed.begin, scope->since);
	if (in->timeline.floor > j->begin) {
		j->begin = in->timeline.floor;
		texts_add(
			&j->caveats,
			"there are too many events, so those before %s are left out",
			time_text(j->begin).s);
	}
	texts_add_all(&j->caveats, &in->troubles);
	texts_add_all(&j->caveats, &j->plan_check.caveats);
}

static void make_findings(struct judgement *j, const struct evidence *e,
			  const struct openings *openings)
{
	findings_free(&j->findings);
	j->findings = group_symptoms(&j->symptoms);
	for_each_in(f, &j->findings) {
		date_finding(e, openings, f);
		if (f->symptoms.list->port)
			complete_finding(e, j, f);
	}
}

/* The limit's own symptom makes a finding too, so both lists are then made anew. */
static void judge_hosts(struct judgement *j, const struct evidence *e,
			const struct openings *openings)
{
	j->hosts = list_hosts(j);
	if (!add_drain_limit(&j->hosts, e, &j->symptoms))
		return;
	make_findings(j, e, openings);
	host_table_free(&j->hosts);
	j->hosts = list_hosts(j);
	for_each_in(f, &j->findings)
		for_each_in(node, &f->nodes)
			f->drain &=
				!is_adapter(*node) ||
				j->hosts.of_node[(*node)->index]->drain.finding;
}

/* It changes nothing in the intake, but may have it fetch the routes. */
static void judge(struct judgement *j, struct intake *in,
		  const struct scope *scope, struct checked_routes *routes)
{
	struct evidence e;

	add_caveats(j, in, scope);
	j->marks = marks_copy(&in->marks);
	evidence_init(&e, scope, &j->snapshot, &j->survey, j->ends, &j->marks,
		      &in->digest);
	/* Of the routes, only today's are at hand. */
	if (scope->until == PRESENT) {
		check_routes(routes, &e,
			     &intake_routing(in, &j->snapshot)->routing);
		find_bad_routes(&e, routes, &j->symptoms, &j->caveats);
	}
	apply_rules(&e, &j->plan_check, &j->symptoms);
	if (scope->until == PRESENT)
		count_pairs(&e, routes, &j->symptoms);
	make_findings(j, &e, &in->openings);
	j->time = e.now;
	j->sight = sight_of(j, &e, in);
	if (j->sight == SEES_ALL)
		review(j, &e);
	judge_hosts(j, &e, &in->openings);
	judge_pulls(&e, &j->findings);
	evidence_free(&e);
}

/* The status of the collector that saw the fabric last, or NULL. */
static const struct status *last_status(const struct feed *feed)
{
	const struct status *last = NULL;

	for (size_t i = 0; i < feed->count; i++) {
		const struct status *s = feed->sources[i].totals.last;

		if (s && (!last || s->time > last->time))
			last = s;
	}
	return last;
}

/* Turns the whole fabric of the intake into that of the time that is judged. */
static void prepare_fabric(struct judgement *j, const struct intake *in,
			   const struct scope *scope)
{
	/* Of the plans, only today's are at hand. */
	bool is_present = scope->until >= in->inventory.looked;

	set_fabric_as_of(&j->snapshot, scope, &in->marks);
	plan_check_init(&j->plan_check, &j->snapshot,
			is_present ? in->plans : NULL);
	j->ends = ports_of_ends(&in->inventory, &j->snapshot.fabric);
	survey_init(&j->survey, &j->snapshot.fabric, j->snapshot.hosts);
	index_names(&j->names, &j->snapshot.fabric);
}

static struct scope scope_of(const struct judgement *j, const struct intake *in,
			     const struct question *q)
{
	return (struct scope){ &in->timeline, &in->inventory,
			       j->snapshot.status, q->since, q->until };
}

void look_and_judge(struct judgement *j, struct intake *in,
		    const struct question *q)
{
	const struct query query = { .counters = q->counters,
				     .raw = q->wants_raw };
	struct status *unknown = NULL;
	struct scope scope;
	struct fault why;
	bool is_live;

	*j = (struct judgement){ 0 };
	is_live = intake_look(in, &j->snapshot, &query, &why);
	scope = scope_of(j, in, q);
	if (!is_live) {
		scope.until = earlier(q->until, later(in->inventory.looked,
						      in->feed.end));
		scope.status = last_status(&in->feed);
	}
	if (!scope.status)
		scope.status = unknown = status_read("{\"type\":\"status\"}");
	prepare_fabric(j, in, &scope);
	judge(j, in, &scope, q->routes);
	if (!is_live) {
		j->sight = SEES_NOTHING;
		j->why = why;
		if (*in->history_fault.text)
			texts_add(&j->caveats, "the history cannot be read: %s",
				  in->history_fault.text);
	}
	status_free(unknown);
}

void judge_again(struct judgement *j, const struct judgement *first,
		 struct intake *in, const struct question *q)
{
	const struct scope scope = scope_of(first, in, q);

	*j = (struct judgement){ first->snapshot,   first->ends,
				 first->names,	    first->survey,
				 first->plan_check, true };
	judge(j, in, &scope, q->routes);
}

struct repairs repairs_at(const struct judgement *j,
			  const struct inventory *inventory,
			  const struct port *port)
{
	const struct evidence e = {
		.scope = { .inventory = inventory, .until = PRESENT },
		.snapshot = &j->snapshot,
		.marks = &j->marks,
	};

	return repairs_of(&e, port);
}

void judgement_fail(struct judgement *j, const struct fault *why)
{
	*j = (struct judgement){ .snapshot.now = unix_ms(),
				 .sight = SEES_NOTHING,
				 .why = *why };
	index_names(&j->names, &j->snapshot.fabric);
}

void judgement_free(struct judgement *j)
{
	host_table_free(&j->hosts);
	findings_free(&j->findings);
	symptoms_free(&j->symptoms);
	marks_free(&j->marks);
	free(j->unseen.list);
	free(j->half_read.list);
	free(j->not_counting.list);
	free(j->set_aside.list);
	free(j->failing.list);
	free(j->unsettled.list);
	free(j->lapsed.list);
	texts_free(&j->caveats);
	if (j->borrows_fabric)
		return;
	plan_check_free(&j->plan_check);
	survey_free(&j->survey);
	free(j->ends);
	name_index_free(&j->names);
	snapshot_free(&j->snapshot);
}
