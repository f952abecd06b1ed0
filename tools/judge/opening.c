// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Finds the incident that a symptom belongs to, and opens one for a warning that has none. */
#include "incidents.h"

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

/* An incident whose fault is back may have let go of the links that this mark has mended. */
static bool was_weighed(const struct incidents *all, const struct mark *m)
{
	for_each_in(one, all)
		for_each_in(step, &one->steps)
			if (step->mark == m->id &&
			    (step->failed || step->proven))
				return true;
	return false;
}

/* A repair can hide a fault before any judgement has kept it. Its mark tells what that was. */
static void open_for_mark(const struct following *f, const struct mark *m)
{
	const struct evidence *e = f->evidence;
	bool answers_a_fault = m->kind == REPAIRED && m->severity > INFO &&
			       calls_for_proof(m->cause) &&
			       m->time >= e->scope.since;
	const struct link *link = answers_a_fault ? link_in(e, m->place) : NULL;
	struct incident *one;

	if (!link || link->marks->latest != m ||
	    was_open_at(f->incidents, m->place, m->time) ||
	    was_weighed(f->incidents, m))
		return;
	one = open_incident(f->incidents, id_of_place(m->place), m->time);
	one->place = *PUSH(&one->links) = m->place;
	one->held_for = m->cause <= CAUSE_FLAPPING ? m->cause : NO_CAUSE;
	one->last_event = m->time;
	one->advised.work = RESEATED;
	one->worst = (struct description){
		.severity = m->severity,
		.cause = m->cause,
		.port = end_copy(port_end(link->ends[0])),
		.peer = end_copy(port_end(link->ends[1])),
		.summary = copy_text(
			"It was marked as repaired before ibwatchd had seen it."),
		.time = m->time,
	};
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

void open_for_marks(const struct following *f)
{
	for_each_in(m, f->evidence->marks)
		open_for_mark(f, m);
}

void open_incidents(const struct following *f, const struct symptoms *symptoms)
{
	struct hash_table index = index_open(f->incidents);

	for_each_in(s, symptoms)
		if (s->severity > INFO)
			open_for_symptom(f, &index, s);
	items_free(&index);
}

struct assigned *assign_symptoms(const struct following *f,
				 struct symptoms *symptoms)
{
	struct assigned *all = NEW_ARRAY(struct assigned, f->incidents->count);
	struct hash_table index = index_open(f->incidents);

	for_each_in(s, symptoms) {
		if ((s->incident = open_at(&index, s)))
			*PUSH(&all[s->incident - 1]) = s;
		else if (s->severity > INFO)
			s->incident = closed_at(f, s);
	}
	items_free(&index);
	return all;
}

void assigned_free(struct assigned *all, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(all[i].list);
	free(all);
}
