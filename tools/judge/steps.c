// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What has been done about an incident. A mark and a change of parts can tell of one visit. */
#include "incidents.h"

#include <inttypes.h>

/* Two changes, or two marks, that are so close are of one visit. */
#define VISIT_MS HOUR_MS
/* A mark may be made so much before or after the change that it tells of. */
#define MARK_DELAY_MS DAY_MS

/* Work on a link that is on probation needs no proof of its own. */
static struct repair_step *new_step(struct incident *one, int64_t time)
{
	bool is_on_probation = state_of(one) == PROBATION;
	struct repair_step *step = PUSH(&one->steps);

	*step = (struct repair_step){ .time = time,
				      .did = one->advised,
				      .proven = is_on_probation ? time : 0,
				      .was_critical_since =
					      one->critical_since };
	/* The quiet time before the work is one more gap between events. */
	if (one->last_event && !is_on_probation)
		one->longest_gap =
			later(one->longest_gap, time - one->last_event);
	one->critical_since = 0;
	return step;
}

static bool is_of_visit(const struct repair_step *step, int64_t time,
			enum work work)
{
	if (step->failed)
		return time <= step->failed;
	/* A switch is replaced for reasons of its own. */
	if (work == NEW_SWITCH && step->did.work != NEW_SWITCH && step->proven)
		return false;
	/* The work that its mark told of was seen, and was something else. */
	if (step->unplugged && !step->parts_changed &&
	    time > step->unplugged + NOTICE_MS)
		return false;
	return llabs(time - step->time) <=
	       (step->parts_changed ? VISIT_MS : MARK_DELAY_MS);
}

/* Notes a change of parts. Work that comes later than it was told is proven anew. */
static struct repair_step *add_change(struct incident *one, int64_t time,
				      struct task did)
{
	struct repair_step *step = last_step(one);

	if (!step || !is_of_visit(step, time, did.work))
		step = new_step(one, time);
	if (step->did.work == NEW_MODULE && did.work == NEW_MODULE &&
	    step->parts_changed && step->did.node != did.node)
		did = (struct task){ NEW_CABLE };
	/* What was seen replaces what was only advised, and a larger part a smaller one. */
	if (!step->included || step->did.work <= CLEANED ||
	    (step->parts_changed && part_of_work(did.work) != PART_MODULE &&
	     (did.work > step->did.work || step->did.work == NEW_MODULE)))
		step->did = did;
	if (time > step->time) {
		step->time = time;
		if (count_failures(one) + 1 == one->steps.count)
			step->proven = 0;
	}
	step->included |= BIT(did.work);
	step->parts_changed = later(step->parts_changed, time);
	return step;
}

/*
 * The work was done later than it was first told, so what showed before it is no
 * failure. That changes nothing for a link that has been clean all along.
 */
static void postpone(struct repair_step *step, int64_t time)
{
	if (step->proven && !step->failed)
		return;
	step->time = time;
	step->proven = 0;
	if (step->failed <= time)
		step->failed = 0;
}

static void add_mark(struct incident *one, const struct mark *m, int64_t time)
{
	struct repair_step *step = last_step(one);
	bool is_same_visit = step && !step->failed &&
			     llabs(time - step->time) <=
				     (step->mark ? VISIT_MS : MARK_DELAY_MS) &&
			     !(step->mark && m->did && step->included &&
			       !(step->included & BIT(m->did)));

	if (!is_same_visit)
		step = new_step(one, time);
	else if (!step->parts_changed)
		postpone(step, time);
	if (m->did) {
		step->did.work = m->did;
		step->included |= BIT(m->did);
	}
	step->mark = m->id;
	free(step->who);
	free(step->message);
	step->who = copy_text(m->who);
	step->message = copy_text(m->message);
}

static void drop_undone_marks(const struct evidence *e, struct incident *one)
{
	const struct repair_step *step;

	while ((step = last_step(one)) && step->mark && !step->parts_changed &&
	       !mark_with_id(e->marks, step->mark, e->scope.until))
		undo_last_step(one);
}

/* What has changed at the end of a link that did not stay. */
static enum work work_of_change(const struct evidence *e, uint64_t old,
				const struct port *new)
{
	const struct inventory *inv = e->scope.inventory;
	const struct node *before = fabric_find(&e->snapshot->fabric, old);
	const struct known_node *known = inventory_node(inv, old);

	if (new->node->info.guid == old || (before && before->present))
		return NEW_PORT;
	if (new->node->info.kind != SWITCH)
		return NEW_ADAPTER;
	/* A switch that was there beside the old one has only taken over a cable. */
	return known && inventory_node(inv, new->node->info.guid)->seen.first <
				       known->seen.last ?
		       NEW_PORT :
		       NEW_SWITCH;
}

static void add_new_end(const struct evidence *e, struct incident *one,
			struct end old, const struct port *new, int64_t time)
{
	enum work work = work_of_change(e, old.guid, new);
	struct repair_step *step;
	char *left, *came;

	if (one->shared >= PART_SWITCH && work != NEW_SWITCH &&
	    work != one->advised.work)
		return;
	step = add_change(one, time,
			  (struct task){ work, new->node->info.guid });
	left = work == NEW_PORT ? port_name(old.guid, old.num) :
				  format("0x%016" PRIx64, old.guid);
	came = work == NEW_PORT ? port_name(new->node->info.guid, new->num) :
				  format("0x%016" PRIx64, new->node->info.guid);
	texts_add_once(&step->left, left);
	texts_add_once(&step->came, came);
	if (work == NEW_SWITCH &&
	    same_place(one->place, place_of_node(old.guid)))
		move_incident(
			one,
			(struct move){ time, one->place,
				       place_of_node(new->node->info.guid) });
	free(left);
	free(came);
}

/* The port that has taken the place of one end of a link. */
static const struct port *new_end(struct successor next, int end)
{
	return end == next.end ? next.port : next.port->peer;
}

/* Whether a link has been moved from its incident's switch to another, where the fault is not. */
static bool has_left_switch(const struct evidence *e,
			    const struct incident *one, struct place old,
			    struct successor next)
{
	for (int end = 0; end < 2; end++) {
		if (work_of_change(e, old.guid[end], new_end(next, end)) ==
		    NEW_SWITCH)
			return false;
		for_each_adapter(chip, new_end(next, end)->node,
				 e->survey->chips)
			if (chip->info.guid == one->place.guid[0])
				return false;
	}
	return true;
}

static void follow_link(const struct evidence *e, struct incident *one,
			const struct place *place)
{
	const struct inventory *inv = e->scope.inventory;
	const struct successor next =
		find_successor(inv, &e->snapshot->fabric, *place);
	const struct link *still = link_in(e, *place);
	int64_t time;

	if (!next.kinship || (still && port_is_up(still->ends[0])) ||
	    (one->shared == PART_SWITCH &&
	     has_left_switch(e, one, *place, next)))
		return;
	time = later(inventory_cable(inv, next.port)->seen.first,
		     inventory_cable_at(inv, *place)->seen.last);
	for (int end = 0; end < 2; end++) {
		const struct port *new = new_end(next, end);
		const struct end old = { .guid = place->guid[end],
					 .num = place->num[end] };

		if (new->node->info.guid != old.guid || new->num != old.num)
			add_new_end(e, one, old, new, later(time, one->opened));
	}
	move_incident(one, (struct move){ time, *place, place_of(next.port) });
}

/* An incident may have no link of its switch, whose other cables then tell what has replaced it. */
static void follow_switch(const struct evidence *e, struct incident *one)
{
	const struct inventory *inv = e->scope.inventory;
	const struct end old = { .guid = one->place.guid[0] };
	const struct known_node *known = inventory_node(inv, old.guid);

	if (!known || !known->seen.ended)
		return;
	for_each_in(c, &inv->cables) {
		int end = c->place.guid[1] == old.guid;
		struct successor next;

		if (c->place.guid[end] != old.guid)
			continue;
		next = find_successor(inv, &e->snapshot->fabric, c->place);
		if (!next.kinship ||
		    work_of_change(e, old.guid, new_end(next, end)) !=
			    NEW_SWITCH)
			continue;
		add_new_end(e, one, old, new_end(next, end),
			    later(inventory_cable(inv, next.port)->seen.first,
				  one->opened));
		return;
	}
}

static bool is_taken(const struct incident *one, const struct repair *r)
{
	for_each_in(step, &one->steps)
		if (r->mark ? step->mark >= r->mark->id :
			      texts_have(&step->came, r->serial) &&
				      step->parts_changed >= r->time)
			return true;
	return false;
}

/* A part that is put back, or two modules that have changed ends, are only reseated. */
static void note_return(struct repair_step *step, const char *serial)
{
	if (!step->left.count || strcmp(step->left.list[0], serial) != 0)
		return;
	for_each_in(part, &step->came)
		if (!texts_have(&step->left, *part))
			return;
	step->included &= ~(BIT(NEW_CABLE) | BIT(NEW_MODULE));
	step->did = (struct task){ step->included & BIT(CLEANED) ? CLEANED :
								   RESEATED };
}

static void add_serial(const struct evidence *e, struct incident *one,
		       const struct repair *r)
{
	struct repair_step *step;

	/* A bad part opens an incident when it comes, and that is no repair. */
	if (r->time == one->opened)
		return;
	/* A port that a cable is moved to has had other cables before. */
	if (!texts_have(&one->serials, r->old_serial) &&
	    inventory_cable(e->scope.inventory, r->port)->seen.first >=
		    one->opened)
		return;
	step = add_change(one, r->time,
			  (struct task){ r->is_module ? NEW_MODULE : NEW_CABLE,
					 r->port->node->info.guid });
	texts_add_once(&step->left, r->old_serial);
	texts_add_once(&step->came, r->serial);
	note_return(step, r->serial);
}

/*
 * Notes when the link was unplugged for a step that only a mark tells of. Once that mark
 * has left the window, the drops around it are no longer all known.
 */
static void note_unplugging(const struct evidence *e, struct incident *one,
			    const struct marks_of_link *marks)
{
	struct repair_step *step = last_step(one);

	if (!step || step->parts_changed || !marks->was_unplugged ||
	    marks->latest->id != step->mark ||
	    marks->latest->time < e->scope.since ||
	    marks->marked.time <= step->unplugged)
		return;
	step->unplugged = marks->marked.time;
	if (step->unplugged <= step->time)
		return;
	postpone(step, step->unplugged);
	one->clean_ms = 0;
	one->counted_until = step->unplugged;
}

static void take_repairs(const struct evidence *e, struct incident *one,
			 const struct link *link)
{
	struct repairs repairs = repairs_of(e, link->ends[0]);

	for_each_in(r, &repairs) {
		if (r->time < one->opened || is_taken(one, r))
			continue;
		if (r->mark)
			add_mark(one, r->mark,
				 r->mark == link->marks->latest ?
					 link->marks->marked.time :
					 r->time);
		else if (link->ends[1])
			add_serial(e, one, r);
	}
	free(repairs.list);
	note_unplugging(e, one, link->marks);
}

void note_serials(const struct evidence *e, struct incident *one)
{
	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		for (int end = 0; link && end < 2 && link->ends[end]; end++)
			if (label_at(e, link->ends[end]))
				texts_add_once(
					&one->serials,
					label_at(e, link->ends[end])->serial);
	}
}

/* Work on some links of a switch or a host leaves the others as they were. */
static bool has_untouched_link(const struct evidence *e,
			       const struct incident *one)
{
	const struct repair_step *step = last_step(one);
	int64_t since = step && step->failed ? step->failed : one->opened;

	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		if (link &&
		    later(last_repair(link), first_seen(e, link)) < since)
			return true;
	}
	return false;
}

void take_steps(const struct evidence *e, struct incident *one)
{
	drop_undone_marks(e, one);
	if (is_held(one) || may_be_of_a_cable(one->worst.cause))
		for_each_in(place, &one->links)
			follow_link(e, one, place);
	/* A switch that all of its bad links have left is still bad. */
	if (one->shared == PART_SWITCH && !has_a_link(e, one))
		add_place(&one->links, one->place);
	if (one->shared == PART_SWITCH || one->worst.cause == CAUSE_SWITCH_DOWN)
		follow_switch(e, one);
	if (one->shared >= PART_SWITCH && has_untouched_link(e, one))
		return;
	for_each_in(place, &one->links)
		if (link_in(e, *place))
			take_repairs(e, one, link_in(e, *place));
}
