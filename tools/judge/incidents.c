// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "incidents.h"

void close_incident(struct incident *one, enum incident_outcome outcome,
		    int64_t time)
{
	one->closed = later(time, one->opened);
	one->outcome = outcome;
	one->part = part_at_fault(one);
	one->advised = (struct task){ NO_WORK };
}

/* What the rules show of one incident. */
struct showing {
	/* The latest symptom of the kind that it is held for, or NULL. */
	const struct symptom *event;
	/* A warning that blames its link as it is now, or NULL. */
	const struct symptom *state;
	bool has_warning; /* or one that maintenance has quieted */
};

static bool is_its_fault(const struct incident *one, const struct symptom *s)
{
	return is_held_fault(s) ||
	       (s->is_drop && one->held_for == CAUSE_FLAPPING);
}

static struct showing showing_of(const struct incident *one,
				 const struct assigned *own)
{
	struct showing shown = { 0 };

	for_each_in(each, own) {
		const struct symptom *s = *each;

		/* A state that drains nobody, such as a hot module, may outlast a held fault. */
		if (is_held(one) && s->is_state && !s->drains)
			continue;
		shown.has_warning |= s->severity > INFO ||
				     (s->is_state && s->mark &&
				      s->mark->kind == MAINTENANCE);
		if (s->is_state && s->blames_cable && s->severity > INFO)
			shown.state = s;
		if (is_its_fault(one, s) &&
		    (!shown.event || s->time > shown.event->time))
			shown.event = s;
	}
	return shown;
}

/* A link that has flapped is held for that, since one drop then fails a repair. */
static void note_worsening(const struct evidence *e, struct incident *one,
			   const struct assigned *own)
{
	const struct repair_step *step = last_step(one);

	for_each_in(each, own) {
		const struct symptom *s = *each;

		if (!is_its_fault(one, s))
			continue;
		if (s->cause == CAUSE_FLAPPING)
			one->held_for = CAUSE_FLAPPING;
		if (s->severity == CRITICAL && !one->critical_since &&
		    (!step || s->time > step->time))
			one->critical_since = e->now;
	}
}

static void note_event(struct incident *one, const struct symptom *s)
{
	int64_t first = s->first_event ? s->first_event : s->began;

	one->longest_gap = later(one->longest_gap, s->longest_gap);
	if (s->time <= one->last_event)
		return;
	if (one->last_event)
		one->longest_gap =
			later(one->longest_gap, first - one->last_event);
	one->needs_traffic = s->needs_traffic;
	one->last_event = one->counted_until = s->time;
	one->clean_ms = 0;
}

static void fail_steps(struct incident *one, int64_t time)
{
	for_each_in(step, &one->steps)
		if (!step->failed)
			step->failed = later(time, step->time);
}

/* Fails the last step if the fault has shown since. */
static void judge_step(const struct evidence *e, struct incident *one,
		       const struct showing *shown)
{
	const struct symptom *s = is_held(one) ? shown->event : shown->state;
	struct repair_step *step = last_step(one);
	const struct link *link = s ? link_at(e, s->port) : NULL;

	if (!s || step->failed ||
	    (!s->is_state && s->time <= step->time &&
	     last_repair(link) < one->opened))
		return;
	if (s->cause == CAUSE_MODULE && s->port->phy->time < step->time)
		return;
	/* A link that has gone down since its mark is being worked on. */
	if (s->cause == CAUSE_LINK_DOWN && s->is_state &&
	    s->began >= step->time && e->now < step->time + LATE_STEP_MS)
		return;
	if (link->marks->awaits_work && !step->parts_changed)
		step->proven = 0;
	else
		fail_steps(one, s->is_state    ? e->now :
				s->first_event ? s->first_event :
						 s->began);
}

/* Whether the rules would still show a fault from that time, had there been one. */
static bool would_still_show(const struct evidence *e,
			     const struct incident *one, int64_t time)
{
	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		if (!link || (link->ends[1] && !port_is_up(link->ends[0])) ||
		    last_repair(link) > time)
			return false;
	}
	return time >= later(e->scope.begin, e->scope.since + HOUR_MS);
}

/* A judgement can be stored before its events, and then a crash may lose those. */
static bool is_in_a_gap(const struct following *f, int64_t time)
{
	for_each_in(gap, f->gaps)
		if (gap->from < time && time < gap->to)
			return true;
	return false;
}

/* What cannot be seen cannot be called mended. */
static bool is_in_sight(const struct evidence *e, const struct incident *one)
{
	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);
		const struct port *port = link ? link->ends[0] : NULL;

		if (port &&
		    (port->num ? link->ends[1] && port->state != LINK_UP :
				 !port->node->present))
			return false;
	}
	return true;
}

/* Whether it has been clean for a day, and was slight enough for that to end it. */
static bool has_faded(const struct following *f, const struct incident *one)
{
	if (!f->can_hold)
		return f->evidence->now - one->last_event >= DAY_MS;
	return one->clean_ms >= DAY_MS && !one->critical_since &&
	       !one->is_second_fault && !one->steps.count;
}

/* Whether later evidence has explained it, as a restart or as one slight burst. */
static bool is_explained(const struct following *f, const struct incident *one)
{
	return !one->steps.count &&
	       would_still_show(f->evidence, one, one->first_event) &&
	       !is_in_a_gap(f, one->held_since);
}

static void prove(const struct evidence *e, struct incident *one)
{
	struct repair_step *step = last_step(one);
	int64_t since = later(step->time, one->last_event);

	step->proven = is_held(one) || calls_for_proof(one->worst.cause) ?
			       time_of_proof(e, one, since) :
			       e->now;
	one->counted_until = step->proven;
	one->clean_ms = 0;
}

/* A link that was slow to come back has not failed its repair, nor has one whose drop is explained since. */
static bool is_failure_withdrawn(const struct following *f,
				 const struct incident *one,
				 const struct showing *shown)
{
	const struct evidence *e = f->evidence;
	const struct repair_step *step = last_step(one);

	if (is_held(one))
		return !shown->event &&
		       would_still_show(e, one, step->failed) &&
		       !is_in_a_gap(f, step->failed);
	return !shown->state && e->now < step->time + LATE_STEP_MS;
}

/* What maintenance has excused fails no repair, but that must be proven anew. */
static bool was_excused_since_proof(const struct evidence *e,
				    const struct incident *one)
{
	for_each_in(place, &one->links)
		if (link_in(e, *place) &&
		    link_in(e, *place)->last_set_aside > last_step(one)->proven)
			return true;
	return false;
}

static void weigh_repair(const struct following *f, struct incident *one,
			 const struct showing *shown)
{
	const struct evidence *e = f->evidence;

	if (last_step(one)->failed && is_failure_withdrawn(f, one, shown))
		last_step(one)->failed = 0;
	if (state_of(one) == PROBATION && was_excused_since_proof(e, one))
		last_step(one)->proven = 0;
	if (state_of(one) == PROVING && !shown->event && !shown->state &&
	    is_in_sight(e, one))
		prove(e, one);
}

/* Its record names the serial that was at fault, which may have been at the far end. */
static void close_as_repaired(const struct evidence *e, struct incident *one)
{
	const struct repair_step *cure = bad_part_of(one);

	close_incident(one, WAS_REPAIRED, e->now);
	if (!cure)
		return;
	for_each_in(m, &e->scope.inventory->modules)
		if (texts_have(&cure->left, m->label.serial))
			one->worst.cable = m->label;
}

static void advance_held(const struct following *f, struct incident *one,
			 const struct showing *shown)
{
	const struct evidence *e = f->evidence;

	/* Its adapter may yet be plugged in elsewhere. */
	if (!has_a_link(e, one)) {
		if (e->now - one->last_event >
		    (f->can_hold ? MONTH_MS : DAY_MS))
			close_incident(one, WAS_DISMISSED, e->now);
		return;
	}
	if (one->steps.count)
		weigh_repair(f, one, shown);
	if (state_of(one) != PROVING)
		count_clean_time(e, one,
				 state_of(one) == PROBATION &&
					 one->needs_traffic);
	if (shown->has_warning || !is_in_sight(e, one))
		return;
	if (state_of(one) == OPEN && is_explained(f, one))
		close_incident(one, WAS_DISMISSED, e->now);
	else if (state_of(one) == OPEN && has_faded(f, one))
		close_incident(one, HAS_RECOVERED, e->now);
	else if (state_of(one) == PROBATION &&
		 one->clean_ms >= earlier(length_of_probation(one),
					  f->can_hold ? ONGOING : DAY_MS))
		close_as_repaired(e, one);
}

static void advance(const struct following *f, struct incident *one,
		    const struct showing *shown)
{
	if (is_held(one))
		advance_held(f, one, shown);
	else if (one->steps.count)
		weigh_repair(f, one, shown);
}

/* A state has no probation to serve. */
static void close_if_state_has_ended(const struct following *f,
				     struct incident *one,
				     const struct showing *shown)
{
	const struct evidence *e = f->evidence;

	if (is_held(one) || shown->has_warning || !is_in_sight(e, one))
		return;
	if (state_of(one) == OPEN)
		close_incident(one, HAS_RECOVERED, e->now);
	else if (state_of(one) == PROBATION)
		close_as_repaired(e, one);
}

/* If a switch that has come back has another fault, that is a new incident. */
static void close_for_returned_switches(const struct following *f,
					const struct symptoms *symptoms)
{
	for_each_in(one, f->incidents) {
		bool is_lost = false;

		if (!f->sees_all || one->closed || is_held(one) ||
		    one->worst.cause != CAUSE_SWITCH_DOWN ||
		    !is_in_sight(f->evidence, one))
			continue;
		for_each_in(s, symptoms)
			is_lost |= s->cause == CAUSE_SWITCH_DOWN &&
				   same_place(s->place, one->place);
		if (!is_lost)
			close_incident(one,
				       one->steps.count ? WAS_REPAIRED :
				       has_a_link(f->evidence, one) ?
							  HAS_RECOVERED :
							  WAS_DISMISSED,
				       f->evidence->now);
	}
}

/* Links that failed together need not fail again together. Those that do not are mended. */
static void keep_relapsed_links(struct incident *one,
				const struct assigned *own)
{
	struct places links = { 0 };

	for_each_in(s, own)
		if ((is_held_fault(*s) || (*s)->is_drop) &&
		    (*s)->time > last_step(one)->time &&
		    has_place(&one->links, place_of((*s)->port)))
			add_place(&links, place_of((*s)->port));
	if (!links.count)
		return;
	free(one->links.list);
	one->links = links;
	if (links.count > 1)
		return;
	one->shared = NO_PART;
	one->place = links.list[0];
	one->worst.weight = 0;
}

static void note_symptoms(const struct following *f, struct symptoms *symptoms)
{
	struct assigned *assigned = assign_symptoms(f, symptoms);

	for_each_in(one, f->incidents) {
		const struct assigned *own =
			&assigned[one - f->incidents->list];
		bool was_open = state_of(one) == OPEN;
		struct showing shown;

		note_worsening(f->evidence, one, own);
		shown = showing_of(one, own);
		if (shown.event)
			note_event(one, shown.event);
		/* No proof starts while its link is still down or slow. */
		if (shown.state && !is_held(one) && one->steps.count)
			one->last_event = f->evidence->now;
		if (!one->closed && one->steps.count)
			judge_step(f->evidence, one, &shown);
		if (one->shared >= PART_SWITCH && !was_open &&
		    state_of(one) == OPEN)
			keep_relapsed_links(one, own);
	}
	assigned_free(assigned, f->incidents->count);
}

/* A symptom goes to the finding of its incident, unless that has ended. */
static void place_symptom(struct symptom *s, const struct incident *one)
{
	if (!one->closed) {
		s->place = one->place;
	} else if (s->severity == INFO) {
		s->incident = 0;
	} else {
		s->drains = s->blames_cable = false;
		advise(s, "Nothing; this ended at %s.",
		       time_text(one->closed).s);
	}
}

typedef void incident_rule(const struct following *f, struct incident *one,
			   const struct showing *shown);

/* Applies a rule to each open incident that is about links, but only while all is seen. */
static void apply_to_open(const struct following *f, struct symptoms *symptoms,
			  incident_rule *rule)
{
	struct assigned *assigned = assign_symptoms(f, symptoms);

	for_each_in(one, f->incidents) {
		const struct showing shown =
			showing_of(one, &assigned[one - f->incidents->list]);

		if (f->sees_all && !one->closed && one->links.count)
			rule(f, one, &shown);
	}
	assigned_free(assigned, f->incidents->count);
}

void follow_incidents(const struct following *f, struct symptoms *symptoms)
{
	for_each_in(one, f->incidents)
		heed_people(f, one);
	close_for_returned_switches(f, symptoms);
	open_for_marks(f);
	open_incidents(f, symptoms);
	note_symptoms(f, symptoms);
	/* This changes which symptoms belong to which incident. */
	join_incidents(f->evidence, f->incidents);
	apply_to_open(f, symptoms, advance);
}

void settle_incidents(const struct following *f, struct symptoms *symptoms)
{
	struct incidents *all = f->incidents;
	struct symptoms added = { 0 };
	struct assigned *assigned;

	apply_to_open(f, symptoms, close_if_state_has_ended);
	/* A warning may be new since, or have outlasted its incident. */
	open_incidents(f, symptoms);
	assigned = assign_symptoms(f, symptoms);
	for_each_in(s, symptoms)
		if (s->incident)
			place_symptom(s, &all->list[s->incident - 1]);
	for (size_t i = 0; i < all->count; i++) {
		if (all->list[i].closed)
			continue;
		note_serials(f->evidence, &all->list[i]);
		tell_of_incident(f->evidence, all, i + 1, &assigned[i], &added);
	}
	symptoms_move(symptoms, &added);
	assigned_free(assigned, all->count);
}
