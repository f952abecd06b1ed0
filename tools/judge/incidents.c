// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "incidents.h"

/* A change of parts may be seen so long after a link has recovered. */
#define LATE_STEP_MS HOUR_MS
/* After so many more probations without it, a fault at the same place is a new one. */
#define RELAPSE_PROBATIONS 3

/* The open incident at a place, counted from 1. */
struct entry {
	struct place place;
	size_t number;
};

static void enter(struct hash_table *index, struct place place, size_t number)
{
	((struct entry *)item_at(index, place, sizeof(struct entry)))->number =
		number;
}

static struct hash_table index_open(const struct incidents *all)
{
	struct hash_table index = { PLACE_KEY_SIZE };

	for_each_in(one, all) {
		if (one->closed || !one->links.count)
			continue;
		enter(&index, one->place, (size_t)(one - all->list) + 1);
		for_each_in(link, &one->links)
			enter(&index, *link, (size_t)(one - all->list) + 1);
	}
	return index;
}

static size_t open_at(const struct hash_table *index, const struct symptom *s)
{
	const struct place own = place_of(s->port);
	const struct entry *entry = hash_find(index, &own);

	entry = entry ? entry : hash_find(index, &s->place);
	return entry ? entry->number : 0;
}

/* A long window can show the evidence of an incident that has ended. */
static size_t closed_at(const struct following *f, const struct symptom *s)
{
	for (size_t n = f->incidents->count; n && !s->is_state && s->time;
	     n--) {
		const struct incident *one = &f->incidents->list[n - 1];

		if (s->time <= one->closed && one->closed <= f->evidence->now &&
		    one->outcome != WAS_DISMISSED &&
		    (one->held_for == s->cause ||
		     one->worst.cause == s->cause) &&
		    has_place(&one->links, place_of(s->port)))
			return n;
	}
	return 0;
}

static struct incident *open_incident(struct incidents *all,
				      struct finding_id id, int64_t time)
{
	/* Its id and its time are its key. */
	for_each_in(before, all)
		if (!strcmp(before->id.s, id.s))
			time = later(time,
				     later(before->opened + 1, before->closed));
	*PUSH(all) = (struct incident){ .id = id,
					.opened = time,
					.held_for = NO_CAUSE,
					.worst.cause = NO_CAUSE };
	return &all->list[all->count - 1];
}

static void close_incident(struct incident *one, enum incident_outcome outcome,
			   int64_t time)
{
	one->closed = later(time, one->opened);
	one->outcome = outcome;
	one->part = part_at_fault(one);
	one->advised = (struct task){ NO_WORK };
}

struct incident *open_or_close(struct incidents *all, struct finding_id id,
			       bool is_open, int64_t now)
{
	for_each_in(one, all) {
		if (one->closed || strcmp(one->id.s, id.s) != 0)
			continue;
		if (is_open)
			return one;
		close_incident(one, HAS_RECOVERED, now);
	}
	return is_open ? open_incident(all, id, now) : NULL;
}

struct incident *incident_before(const struct incidents *all,
				 const struct incident *one)
{
	for (size_t n = (size_t)(one - all->list); n--;) {
		struct incident *before = &all->list[n];

		if (!before->closed || !is_held(before) ||
		    before->outcome == WAS_DISMISSED ||
		    before->closed < one->opened - MONTH_MS)
			continue;
		for_each_in(link, &one->links)
			if (has_place(&before->links, *link))
				return before;
	}
	return NULL;
}

/* The latest mark that dismisses it. Of several links, each must have one. */
static const struct mark *dismissal_of(const struct evidence *e,
				       const struct incident *one)
{
	const struct mark *found = NULL;

	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		found = link ? link->marks->latest :
			       retirement_of(e->marks, *place, e->scope.until);
		if (!found || found->kind == REPAIRED ||
		    found->time < one->opened)
			return NULL;
	}
	return found;
}

static bool has_successor(const struct incidents *all,
			  const struct incident *one)
{
	for (const struct incident *next = one + 1;
	     next < all->list + all->count; next++)
		if (same_place(next->place, one->place))
			return true;
	return false;
}

/* Whether it was closed on the word of a mark that has since been taken back. */
static bool has_lost_its_mark(const struct evidence *e,
			      const struct incident *one)
{
	const struct repair_step *step = last_step(one);
	int64_t mark = one->dismissal;

	if (one->outcome == WAS_REPAIRED && step && !step->parts_changed)
		mark = step->mark;
	return mark && !mark_exists(e->marks, mark, e->scope.until);
}

/* What people have done since the last judgement. */
static void heed_people(const struct following *f, struct incident *one)
{
	const struct evidence *e = f->evidence;
	const struct mark *dismissal;

	if (is_held(one) && one->closed <= e->now &&
	    has_lost_its_mark(e, one) && !has_successor(f->incidents, one)) {
		one->closed = one->dismissal = 0;
		one->outcome = NO_OUTCOME;
	}
	if (one->closed &&
	    (is_held(one) || one->outcome != HAS_RECOVERED ||
	     one->steps.count || e->now - one->closed > LATE_STEP_MS))
		return;
	take_steps(e, one);
	if (one->closed && one->steps.count) {
		last_step(one)->proven = one->closed;
		close_incident(one, WAS_REPAIRED, one->closed);
	} else if (!one->closed && (dismissal = dismissal_of(e, one))) {
		one->dismissal = dismissal->id;
		/* What ended longer ago would be forgotten before it is stored. */
		close_incident(one, WAS_DISMISSED,
			       later(dismissal->time, e->now - DAY_MS));
	}
}

static bool calls_for_proof(enum cause cause)
{
	return cause >= CAUSE_PHYSICAL && cause <= CAUSE_DEGRADED;
}

static bool was_open_at(const struct incidents *all, struct place link,
			int64_t time)
{
	for_each_in(one, all)
		if ((!one->closed || one->closed >= time) &&
		    (has_place(&one->links, link) ||
		     same_place(one->place, link)))
			return true;
	return false;
}

/* A repair can hide a fault before any judgement has kept it. Its mark tells what that was. */
static void open_for_mark(const struct following *f, const struct mark *m)
{
	const struct evidence *e = f->evidence;
	const struct link *link = m->kind == REPAIRED && m->severity > INFO &&
						  calls_for_proof(m->cause) &&
						  m->time >= e->scope.since ?
					  link_in(e, m->place) :
					  NULL;
	struct incident *one;

	if (!link || link->marks->latest != m ||
	    was_open_at(f->incidents, m->place, m->time))
		return;
	one = open_incident(f->incidents, id_of_place(m->place), m->time);
	one->place = *PUSH(&one->links) = m->place;
	one->held_for = m->cause <= CAUSE_FLAPPING ? m->cause : NO_CAUSE;
	one->last_event = m->time;
	one->advised.work = RESEATED;
	one->worst = (struct description){
		.severity = m->severity,
		.cause = m->cause,
		.port = port_end(link->ends[0]),
		.peer = port_end(link->ends[1]),
		.summary = copy_text(
			"It was marked as repaired before ibwatchd had seen it."),
		.time = m->time,
	};
	one->worst.port.name = copy_text(one->worst.port.name);
	one->worst.peer.name = copy_text(one->worst.peer.name);
	take_steps(e, one);
}

/* A fault that is back at about its old pace was not mended, whatever its probation showed. */
static void begin_to_hold(const struct following *f, struct incident *one,
			  const struct symptom *s)
{
	struct incident *before = incident_before(f->incidents, one);

	one->held_for = s->cause;
	one->held_since = f->evidence->now;
	one->first_event = s->first_event;
	one->is_second_fault = before;
	if (before && cure_of(before) && before->held_for == s->cause &&
	    s->first_event - before->closed <=
		    RELAPSE_PROBATIONS * time_to_recur(before)) {
		last_step(before)->failed = s->first_event;
		before->part = NO_PART;
	}
}

static void open_for_symptom(const struct following *f,
			     struct hash_table *index, const struct symptom *s)
{
	size_t number = open_at(index, s);
	struct incident *one;

	if (!number && closed_at(f, s))
		return;
	if (!number) {
		int64_t time = s->began ? s->began : f->evidence->now;

		/* What the last judgement must have known of was mere information then. */
		if (time <
		    f->last_judged - f->evidence->scope.status->sweep_time)
			time = f->last_judged;
		one = open_incident(f->incidents, id_of_place(s->place),
				    earlier(time, f->evidence->now));
		one->place = s->place;
		one->first_event = s->blames_cable ? s->began : 0;
		enter(index, s->place, number = f->incidents->count);
	}
	one = &f->incidents->list[number - 1];
	add_place(&one->links, place_of(s->port));
	if (!is_held(one) && is_held_fault(s))
		begin_to_hold(f, one, s);
}

/* What the rules show of one incident. */
struct shown_of {
	const struct symptom *
		event; /* the latest of the kind that it is held for, or NULL */
	const struct symptom *
		state; /* a warning that blames its link as it is now, or NULL */
	bool has_warning; /* or one that maintenance has quieted */
};

static void note_symptom(const struct evidence *e, struct incident *one,
			 struct shown_of *shown, const struct symptom *s)
{
	const struct repair_step *step = last_step(one);

	shown->has_warning |=
		s->severity > INFO ||
		(s->is_state && s->mark && s->mark->kind == MAINTENANCE);
	if (s->is_state && s->blames_cable && s->severity > INFO)
		shown->state = s;
	if (!is_held_fault(s) &&
	    !(s->is_drop && one->held_for == CAUSE_FLAPPING))
		return;
	if (s->cause == CAUSE_FLAPPING)
		one->held_for = CAUSE_FLAPPING;
	if (!shown->event || s->time > shown->event->time)
		shown->event = s;
	if (s->severity == CRITICAL && !one->critical_since &&
	    (!step || s->time > step->time))
		one->critical_since = e->now;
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
		       const struct shown_of *shown)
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

static bool has_a_link(const struct evidence *e, const struct incident *one)
{
	for_each_in(place, &one->links)
		if (link_in(e, *place))
			return true;
	return false;
}

/* Whether it has been clean for a day, and was slight enough for that to end it. */
static bool has_faded(const struct following *f, const struct incident *one)
{
	if (!f->can_hold)
		return f->evidence->now - one->last_event >= DAY_MS;
	return one->clean_ms >= DAY_MS && !one->critical_since &&
	       !one->is_second_fault && !one->steps.count;
}

/* Nobody has acted, or that has failed, and the rules show no warning. */
static void wait_while_open(const struct following *f, struct incident *one)
{
	const struct evidence *e = f->evidence;

	/* Later evidence may explain it, as a restart or as one slight burst. */
	if (is_held(one) && !one->steps.count &&
	    would_still_show(e, one, one->first_event))
		close_incident(one, WAS_DISMISSED, e->now);
	else if (!is_held(one) || has_faded(f, one))
		close_incident(one, HAS_RECOVERED, e->now);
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
static bool is_failure_withdrawn(const struct evidence *e,
				 const struct incident *one,
				 const struct shown_of *shown)
{
	const struct repair_step *step = last_step(one);

	if (is_held(one))
		return !shown->event && would_still_show(e, one, step->failed);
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

static void advance(const struct following *f, struct incident *one,
		    const struct shown_of *shown)
{
	const struct evidence *e = f->evidence;

	if (one->steps.count && last_step(one)->failed &&
	    is_failure_withdrawn(e, one, shown))
		last_step(one)->failed = 0;
	/* Its adapter may yet be plugged in elsewhere. */
	if (is_held(one) && !has_a_link(e, one)) {
		if (e->now - one->last_event >
		    (f->can_hold ? MONTH_MS : DAY_MS))
			close_incident(one, WAS_DISMISSED, e->now);
		return;
	}
	if (state_of(one) == PROBATION && was_excused_since_proof(e, one))
		last_step(one)->proven = 0;
	if (state_of(one) == PROVING && !shown->event && !shown->state &&
	    is_in_sight(e, one))
		prove(e, one);
	if (is_held(one) && state_of(one) != PROVING)
		count_clean_time(e, one,
				 state_of(one) == PROBATION &&
					 one->needs_traffic);
	if (shown->has_warning || !is_in_sight(e, one))
		return;
	if (state_of(one) == OPEN)
		wait_while_open(f, one);
	else if (state_of(one) == PROBATION &&
		 one->clean_ms >= earlier(length_of_probation(one),
					  f->can_hold ? ONGOING : DAY_MS))
		close_incident(one, WAS_REPAIRED, e->now);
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
							  HAS_RECOVERED,
				       f->evidence->now);
	}
}

static void open_new(const struct following *f, const struct symptoms *symptoms)
{
	struct hash_table index;

	for_each_in(m, f->evidence->marks)
		open_for_mark(f, m);
	index = index_open(f->incidents);
	for_each_in(s, symptoms)
		if (s->severity > INFO)
			open_for_symptom(f, &index, s);
	items_free(&index);
}

/* Returns what is shown of each incident. The caller frees it. */
static struct shown_of *assign_symptoms(const struct following *f,
					struct symptoms *symptoms)
{
	struct shown_of *shown =
		NEW_ARRAY(struct shown_of, f->incidents->count);
	struct hash_table index = index_open(f->incidents);

	for_each_in(s, symptoms) {
		if ((s->incident = open_at(&index, s))) {
			note_symptom(f->evidence,
				     &f->incidents->list[s->incident - 1],
				     &shown[s->incident - 1], s);
		} else if (s->severity > INFO &&
			   (s->incident = closed_at(f, s))) {
			s->drains = s->blames_cable = false;
			advise(s, "Nothing; this ended at %s.",
			       time_text(f->incidents->list[s->incident - 1]
						 .closed)
				       .s);
		}
	}
	items_free(&index);
	return shown;
}

/* Links that failed together need not fail again together. Those that do not are mended. */
static void keep_relapsed_links(struct incident *one, size_t number,
				const struct symptoms *symptoms)
{
	struct places links = { 0 };

	for_each_in(s, symptoms)
		if (s->incident == number && (is_held_fault(s) || s->is_drop) &&
		    s->time > last_step(one)->time &&
		    has_place(&one->links, place_of(s->port)))
			add_place(&links, place_of(s->port));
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

static void note_events(const struct following *f, struct symptoms *symptoms)
{
	struct shown_of *all_shown = assign_symptoms(f, symptoms);

	for_each_in(one, f->incidents) {
		size_t i = (size_t)(one - f->incidents->list);
		const struct shown_of *shown = &all_shown[i];
		bool was_open = state_of(one) == OPEN;

		if (shown->event)
			note_event(one, shown->event);
		if (!one->closed && one->steps.count)
			judge_step(f->evidence, one, shown);
		if (one->shared >= PART_SWITCH && !was_open &&
		    state_of(one) == OPEN)
			keep_relapsed_links(one, i + 1, symptoms);
	}
	free(all_shown);
}

void follow_incidents(const struct following *f, struct symptoms *symptoms)
{
	struct incidents *all = f->incidents;
	struct shown_of *shown;

	for_each_in(one, all)
		heed_people(f, one);
	close_for_returned_switches(f, symptoms);
	open_new(f, symptoms);
	note_events(f, symptoms);
	join_incidents(f->evidence, all);
	shown = assign_symptoms(f, symptoms);
	for_each_in(one, all)
		if (f->sees_all && !one->closed && one->links.count)
			advance(f, one, &shown[one - all->list]);
	free(shown);
	for_each_in(s, symptoms) {
		const struct incident *one =
			s->incident ? &all->list[s->incident - 1] : NULL;

		if (one && !one->closed)
			s->place = one->place;
		else if (s->severity == INFO)
			s->incident = 0;
	}
	for (size_t number = 1; number <= all->count; number++)
		if (!all->list[number - 1].closed)
			tell_of_incident(f->evidence, all, number, symptoms);
}
