// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "judgement.h"

#include "explain.h"
#include "marks_of_link.h"
#include "pull.h"
#include "tools/judge/rules/rules.h"
#include "tools/client/health.h"
#include "incidents.h"
#include "tools/names/parts.h"

/* The link to an aggregation node carries no job, so only its errors are worth a warning. */
static void spare_inner_link(struct symptom *s)
{
	if (!port_is_cabled(s->port) ||
	    inner_link_at(s->port) != TO_AGGREGATION_NODE)
		return;
	if (s->cause != CAUSE_PHYSICAL)
		s->severity = s->for_its_host = INFO;
	s->blames_cable = false;
	s->first_event = 0;
}

static void complete_symptoms(const struct evidence *e,
			      struct symptoms *symptoms)
{
	add_hosts_of_stand_ins(e, symptoms);
	for_each_in(s, symptoms) {
		spare_inner_link(s);
		add_down_reason(e, s);
		mark_symptom(e, s);
		join_planes(e, s);
	}
}

static void apply_rules(const struct evidence *e,
			const struct plan_check *check,
			struct symptoms *symptoms)
{
	static link_rule *const link_rules[] = {
		judge_drops,	 judge_commands,      judge_physical,
		judge_signal,	 judge_full_counters, judge_old_counts,
		judge_link_down, judge_degraded,      judge_configuration,
		judge_planes,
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
	complete_symptoms(e, symptoms);
}

/* A repair that has just been proven shows a part to be bad, wherever that is now. */
static void add_bad_parts(const struct evidence *e, struct symptoms *symptoms)
{
	struct symptoms found = { 0 };

	find_bad_parts(e, &found);
	complete_symptoms(e, &found);
	symptoms_move(symptoms, &found);
}

static void judge_incidents(struct judgement *j, const struct evidence *e,
			    const struct intake *in)
{
	const struct following f = {
		.evidence = e,
		.incidents = &j->memory.incidents,
		.gaps = &in->feed.gaps,
		.last_judged = j->memory.judged < e->now ? j->memory.judged : 0,
		.can_hold = in->has_database,
		.sees_all = j->sight == SEES_ALL,
	};

	follow_incidents(&f, &j->symptoms);
	add_bad_parts(e, &j->symptoms);
	settle_incidents(&f, &j->symptoms);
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

static void review_link(struct judgement *j, const struct evidence *e,
			const struct link *link)
{
	if (link->set_aside_by)
		*PUSH(&j->set_aside) = (struct set_aside){ link->ends[1],
							   link->set_aside_by,
							   link->excused };
	find_doubts(j, e, link);
	j->n_links++;
}

static void review_links(struct judgement *j, const struct evidence *e)
{
	for_each_link(link, e)
		if (link->ends[1])
			review_link(j, e, link);
		else if (has_unknown_peer(e, link->ends[0]))
			*PUSH(&j->unseen) = link->ends[0];
}

static void find_lapsed_marks(struct judgement *j, const struct evidence *e)
{
	for_each_in(m, e->marks)
		if (mark_has_lapsed(e, m, finding_at(&j->findings, m->place)))
			*PUSH(&j->lapsed) = m;
}

static bool counters_were_read(struct judgement *j, const struct evidence *e)
{
	const struct facts *all = facts_at(e->scope.timeline, WHOLE_FABRIC);
	const struct status *status = e->scope.status;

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

	if (j->begin > e->scope.until && !*in->history_fault.text) {
		fail(&j->why, "nothing is known of the time before %s",
		     time_text(j->begin).s);
		return SEES_NOTHING;
	}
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
	if (in->timeline.floor > later(in->feed.begin, scope->since)) {
		texts_add(
			&j->caveats,
			"there are too many events, so those before %s are left out",
			time_text(j->begin).s);
	}
	texts_add_all(&j->caveats, &in->troubles);
	texts_add_all(&j->caveats, &j->plan_check.caveats);
}

static void make_findings(struct judgement *j, const struct evidence *e)
{
	findings_free(&j->findings);
	j->findings = group_symptoms(&j->symptoms, &j->memory.incidents);
	for_each_in(f, &j->findings) {
		const struct incident *one = f->incident;

		f->opened = one			    ? one->opened :
			    f->symptoms.list->began ? f->symptoms.list->began :
						      e->now;
		if (f->drain)
			f->drains_since = one && one->drains_since ?
						  one->drains_since :
						  e->now;
		if (f->symptoms.list->port)
			complete_finding(e, j, f);
	}
}

/* The limit's own symptom makes a finding too, so both lists are then made anew. */
static void judge_hosts(struct judgement *j, const struct evidence *e)
{
	struct incidents *incidents = &j->memory.incidents;
	const struct incident *limit = NULL;
	bool is_limited;

	make_findings(j, e);
	j->hosts = list_hosts(j);
	is_limited = add_drain_limit(&j->hosts, e, &j->symptoms);
	if (is_limited || j->sight == SEES_ALL)
		limit = open_or_close(incidents, id_of_place(WHOLE_FABRIC),
				      is_limited, e->now);
	if (!limit)
		return;
	j->symptoms.list[j->symptoms.count - 1].incident =
		(size_t)(limit - incidents->list) + 1;
	make_findings(j, e);
	host_table_free(&j->hosts);
	j->hosts = list_hosts(j);
	for_each_in(f, &j->findings)
		for_each_in(node, &f->nodes)
			f->drain &=
				!is_adapter(*node) ||
				j->hosts.of_node[(*node)->index]->drain.finding;
}

/* Notes in the incidents what the findings say, and for how long hosts have been drained. */
static void complete_memory(struct judgement *j, struct evidence *e)
{
	struct memory *m = &j->memory;
	int64_t passed = m->saw_all && j->sight == SEES_ALL ?
				 later(0, e->now - m->judged) :
				 0;

	for_each_in(host, &j->hosts) {
		struct incident *one = host->drain.finding ?
					       host->drain.finding->incident :
					       NULL;

		if (one && one->drains_since && is_adapter(host->node))
			one->drained_ms += passed;
	}
	for_each_in(one, &m->incidents)
		one->drains_since = 0;
	for_each_in(f, &j->findings) {
		if (!f->incident || f->incident->closed)
			continue;
		f->incident->drains_since = f->drains_since;
		describe_incident(e, f);
	}
	free(m->repeats.list);
	m->repeats =
		(struct repeats){ COPY_LIST(&e->repeats), e->repeats.count };
	m->judged = e->now;
	m->saw_all = j->sight == SEES_ALL;
}

static void gather_evidence(struct evidence *e, const struct judgement *j,
			    const struct intake *in, const struct scope *scope)
{
	evidence_init(e, scope, &j->snapshot, &j->survey, j->ends, &j->marks,
		      &in->digest);
}

/* It changes nothing in the intake, but may have it fetch the routes. */
static void judge(struct judgement *j, struct intake *in,
		  const struct scope *scope, struct checked_routes *routes,
		  const struct fault *blindness)
{
	struct evidence e;

	j->begin = scope->begin;
	j->sweep_time = scope->status->sweep_time;
	j->marks = marks_copy(&in->marks);
	j->memory = memory_as_of(&in->memory, scope->until);
	add_caveats(j, in, scope);
	gather_evidence(&e, j, in, scope);
	e.incidents = &j->memory.incidents;
	recall_repeats(&e, &j->memory);
	j->time = e.now;
	j->sight = blindness ? SEES_NOTHING : sight_of(j, &e, in);
	if (blindness)
		j->why = *blindness;
	/* Of the routes, only today's are at hand. */
	if (scope->until == PRESENT) {
		check_routes(routes, &e,
			     &intake_routing(in, &j->snapshot)->routing);
		find_bad_routes(&e, routes, &j->symptoms, &j->caveats);
	}
	apply_rules(&e, &j->plan_check, &j->symptoms);
	judge_incidents(j, &e, in);
	if (scope->until == PRESENT)
		count_pairs(&e, routes, &j->symptoms);
	if (j->sight == SEES_ALL)
		review_links(j, &e);
	judge_hosts(j, &e);
	if (j->sight == SEES_ALL)
		find_lapsed_marks(j, &e);
	for_each_in(f, &j->findings)
		advise_on(&e, &j->memory.incidents, f);
	judge_pulls(&e, &j->findings);
	complete_memory(j, &e);
	j->outages = e.outages;
	e.outages = (struct hash_table){ 0 };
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
	return (struct scope){
		.timeline = &in->timeline,
		.inventory = &in->inventory,
		.status = j->snapshot.status,
		.since = q->since,
		.until = q->until,
		.begin = later(later(in->feed.begin, q->since),
			       in->timeline.floor),
	};
}

void look_and_judge(struct judgement *j, struct intake *in,
		    const struct question *q)
{
	const struct query query = { .counters = q->counters,
				     .raw = q->wants_raw };
	struct status *unknown = NULL;
	struct scope scope;
	struct fault why;
	bool sees;

	*j = (struct judgement){ 0 };
	sees = intake_look(in, &j->snapshot, &query, &why);
	scope = scope_of(j, in, q);
	if (!sees) {
		scope.until = earlier(q->until, later(in->inventory.looked,
						      in->feed.end));
		scope.status = last_status(&in->feed);
		/* The history is enough for a time that it has. */
		sees = scope.status && q->until <= in->feed.end;
	}
	if (!scope.status)
		scope.status = unknown = status_read("{\"type\":\"status\"}");
	prepare_fabric(j, in, &scope);
	judge(j, in, &scope, q->routes, sees ? NULL : &why);
	if (!sees && *in->history_fault.text)
		texts_add(&j->caveats, "the history cannot be read: %s",
			  in->history_fault.text);
	status_free(unknown);
}

void evidence_of(struct evidence *e, const struct judgement *j,
		 const struct intake *in, const struct question *q)
{
	const struct scope scope = scope_of(j, in, q);

	gather_evidence(e, j, in, &scope);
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
	memory_free(&j->memory);
	outage_table_free(&j->outages);
	free(j->lapsed.list);
	texts_free(&j->caveats);
	plan_check_free(&j->plan_check);
	survey_free(&j->survey);
	free(j->ends);
	name_index_free(&j->names);
	snapshot_free(&j->snapshot);
}
