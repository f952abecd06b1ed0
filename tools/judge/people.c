// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* How people close an incident, open it again, or turn out to have mended it. */
#include "incidents.h"

/* A mark that dismisses it. Of several links, each that is still there must have one. */
static const struct mark *dismissal_of(const struct evidence *e,
				       const struct incident *one)
{
	const struct mark *found = NULL;

	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);
		const struct mark *m =
			link ? link->marks->latest :
			       retirement_of(e->marks, *place, e->scope.until);

		if (m && m->kind != REPAIRED && m->time >= one->opened)
			found = m;
		else if (link)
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

/* Whether its fault may have gone to another link, with an adapter or a cable. */
static bool has_moved(const struct evidence *e, const struct incident *one)
{
	if (one->shared == PART_SWITCH)
		return false;
	for_each_in(place, &one->links) {
		enum kinship kinship = find_successor(e->scope.inventory,
						      &e->snapshot->fabric,
						      *place)
					       .kinship;

		if (kinship == SAME_ADAPTER || kinship == SAME_MODULE)
			return true;
	}
	return false;
}

/* Whether it was closed on the word of a mark that is undone, or whose retired link is back. */
static bool has_lost_its_mark(const struct evidence *e,
			      const struct incident *one)
{
	const struct repair_step *step = last_step(one);
	int64_t id = one->dismissal;
	const struct mark *mark;

	if (one->outcome == WAS_REPAIRED && step && !step->parts_changed)
		id = step->mark;
	if (!id)
		return false;
	mark = mark_with_id(e->marks, id, e->scope.until);
	return !mark || (mark->kind == RETIRED &&
			 (!dismissal_of(e, one) || has_moved(e, one)));
}

void heed_people(const struct following *f, struct incident *one)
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
