// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "marks_of_link.h"

#include "serials.h"

/* How long after its mark the unplugging of a repair may come. */
#define REPAIR_MS HOUR_MS

struct selected {
	const struct mark **list;
	size_t count;
};

static int by_id(const void *a, const void *b)
{
	return COMPARE((*(const struct mark *const *)a)->id,
		       (*(const struct mark *const *)b)->id);
}

/* The marks of one kind on a link or on either of its nodes, oldest first. */
static struct selected select_marks(const struct evidence *e,
				    const struct port *port,
				    enum mark_kind kind)
{
	struct selected s = { 0 };

	for (int i = 0; e->marks->count && i < (port->num ? 3 : 1); i++) {
		const struct place link = place_of(port);
		struct marks here = marks_at(
			e->marks, i ? place_of_node(link.guid[i - 1]) : link);

		for_each_in(m, &here)
			if (m->kind == kind && m->time <= e->scope.until)
				*PUSH(&s) = m;
	}
	SORT(s.list, s.count, by_id);
	return s;
}

static bool is_on_switch(const struct evidence *e, const struct mark *m)
{
	return !m->place.num[0] &&
	       fabric_find(&e->snapshot->fabric, m->place.guid[0])->info.kind ==
		       SWITCH;
}

/* The repair of a switch is no repair of its cables. */
static struct selected select_repairs(const struct evidence *e,
				      const struct port *port)
{
	struct selected s = select_marks(e, port, REPAIRED);
	size_t kept = 0;

	for_each_in(m, &s)
		if (!port->num || !is_on_switch(e, *m))
			s.list[kept++] = *m;
	s.count = kept;
	return s;
}

/* If the clock has stepped back since, the next sweep tells the mark's time. */
static struct stamp stamp_of_mark(const struct evidence *e,
				  const struct mark *m)
{
	const struct timeline *t = e->scope.timeline;
	struct stamp stamp =
		stamp_after(t, m->time, m->after.run, m->after.seq);

	stamp.time = earlier(m->time,
			     end_of_sweep_after(t, stamp,
						e->scope.status->sweep_time));
	return stamp;
}

static void add_maintenance(const struct evidence *e, const struct port *port,
			    struct care *care)
{
	struct selected all = select_marks(e, port, MAINTENANCE);
	struct selected repairs = select_marks(e, port, REPAIRED);

	for_each_in(m, &all) {
		struct maintenance *added;

		/* The repair covers all that came before it, whatever the clock does. */
		if (care->repair && care->repair->id > (*m)->id)
			continue;
		added = PUSH(&care->maintenance);
		*added = (struct maintenance){ *m, (*m)->until };
		/* A switch's repair ends its own maintenance, and not that of its hosts. */
		for_each_in(repair, &repairs)
			if ((*repair)->id > (*m)->id &&
			    same_place((*repair)->place, (*m)->place))
				added->end =
					earlier(added->end,
						stamp_of_mark(e, *repair).time);
	}
	free(all.list);
	free(repairs.list);
}

/* Most links share this one. */
static const struct care no_care;

const struct care *care_create(const struct evidence *e,
			       const struct port *port)
{
	struct care care = { e->scope.timeline, .swapped = last_swap(e, port) };
	struct selected repairs = select_repairs(e, port);

	if ((care.n_repairs = repairs.count)) {
		care.repair = repairs.list[repairs.count - 1];
		care.marked = stamp_of_mark(e, care.repair);
	}
	free(repairs.list);
	add_maintenance(e, port, &care);
	return care_is_empty(&care) ? &no_care :
				      copy_list(&care, 1, sizeof(care));
}

void care_destroy(const struct care *care)
{
	free(care->maintenance.list);
	if (care != &no_care)
		free((struct care *)care);
}

int64_t last_repair(const struct link *link)
{
	return later(link->care->marked.time, link->care->swapped);
}

/* The maintenance that reaches into a stretch of time, or NULL. */
static const struct mark *maintenance_during(const struct care *care,
					     int64_t from, int64_t to)
{
	const struct mark *found = NULL;

	for_each_in(m, &care->maintenance)
		if (m->mark->time <= to && from <= m->end)
			found = m->mark;
	return found;
}

bool care_covers(const struct care *care, struct stamp when,
		 const struct mark **mark)
{
	const struct mark *reason = care->repair;

	if (when.time <= care->swapped)
		return true;
	if (!reason || is_after(care->timeline, when, care->marked))
		reason = maintenance_during(care, when.time, when.time);
	if (mark)
		*mark = reason;
	return reason;
}

static void label(struct outage *o, enum explanation as,
		  const struct mark *mark, const struct mark **excused_by)
{
	if (mark && o->explanation <= PENDING)
		*excused_by = mark;
	o->explanation = as;
}

static bool may_be_late_repair(const struct care *care, const struct outage *o)
{
	return o->explanation < REPAIR &&
	       o->noticed.time <= care->marked.time + REPAIR_MS;
}

/*
 * Someone may also mark first, and walk to the rack then. That explains one drop,
 * or one for each end if both were long enough to be seen.
 */
static void label_late_repair(const struct care *care, struct outages *outages,
			      const struct mark **excused_by)
{
	uint32_t drops = 0, seen = 0;

	for_each_in(o, outages) {
		if (may_be_late_repair(care, o) && o->explanation <= PENDING) {
			drops += o->count;
			seen += o->was_seen;
		}
	}
	for_each_in(o, outages)
		if (may_be_late_repair(care, o) &&
		    (drops <= 1 || (drops == 2 && seen == 2)))
			label(o, REPAIR, care->repair, excused_by);
}

const struct mark *label_outages(const struct care *care,
				 struct outages *outages)
{
	const struct mark *excused_by = NULL, *mark;

	for_each_in(o, outages) {
		/* A reading that spans the mark may have counted the unplugging. */
		bool spans_mark = o->earliest < care->marked.time &&
				  care->marked.time <= o->noticed.time;

		if (o->earliest <= care->swapped)
			label(o, REPAIR, NULL, &excused_by);
		else if (care->repair &&
			 (spans_mark ||
			  !is_after(care->timeline, o->noticed, care->marked)))
			label(o, REPAIR, care->repair, &excused_by);
		else if ((mark = maintenance_during(care, o->earliest,
						    o->noticed.time)))
			label(o, MAINTENANCE_WORK, mark, &excused_by);
	}
	if (care->repair)
		label_late_repair(care, outages, &excused_by);
	return excused_by;
}

static void tell_repairs(const struct evidence *e, struct symptom *s,
			 const struct care *care)
{
	const struct mark *last = care->repair;

	s->mark = last;
	/* A cable that is out soon after the mark is still being worked on. */
	if (!s->blames_cable ||
	    (s->cause == CAUSE_LINK_DOWN && s->began > last->time &&
	     e->now < last->time + REPAIR_MS))
		return;
	say(s, "; it %s since it was repaired at %s",
	    s->is_state && s->began <= last->time ? "has not recovered" :
						    "has failed again",
	    time_text(last->time).s);
	if (care->n_repairs == 1) {
		advise(s, "Replace the cable, since one repair did not help.");
		return;
	}
	say(s, ", the last of %zu repairs", care->n_repairs);
	advise(s,
	       "Try other ports, one end at a time, since %zu repairs did not help.",
	       care->n_repairs);
}

const struct mark *maintenance_at(const struct evidence *e,
				  const struct port *port)
{
	return maintenance_during(link_at(e, port)->care, e->now + 1, e->now);
}

/* A switch is cut off by maintenance if that covers all its links to the rest. */
static const struct mark *maintenance_around(const struct evidence *e,
					     struct node *node)
{
	const struct mark *found = NULL;

	for_each_port(port, node)
		if (port_is_cabled(port) && port->peer->node->present &&
		    port->peer->node->info.kind == SWITCH &&
		    !(found = maintenance_at(e, port)))
			return NULL;
	return found;
}

/* The maintenance that covers all that a symptom tells of, or NULL. */
static const struct mark *maintenance_of(const struct evidence *e,
					 const struct symptom *s)
{
	const struct mark *found = maintenance_at(e, s->port);

	if (s->cause == CAUSE_MANAGER && s->severity == CRITICAL)
		return NULL;
	if (s->cause == CAUSE_SWITCH_DOWN)
		return found ? found : maintenance_around(e, s->port->node);
	/* One cable may stand for many. */
	for_each_in(port, &s->affected)
		if (found && s->port->num && !maintenance_at(e, *port))
			return NULL;
	return found;
}

void mark_symptom(const struct evidence *e, struct symptom *s)
{
	const struct care *care = link_at(e, s->port)->care;
	const struct mark *maintenance = maintenance_of(e, s);

	/* Repairs of the cable before say nothing of this one. */
	if (care->repair && care->repair->time > care->swapped - REPAIR_MS)
		tell_repairs(e, s, care);
	if (!maintenance)
		return;
	s->mark = maintenance;
	/* A host that has no link still cannot take a job. */
	if (s->is_state)
		s->severity = INFO;
}

static bool is_still_known(const struct finding *f, const struct mark *m)
{
	const struct symptom *worst = f->symptoms.list;

	/* The link has gone down since, for the first time or again. */
	for_each_in(s, &f->symptoms)
		if (s->is_state && s->time > m->time &&
		    (s->severity > INFO || s == worst))
			return false;
	if (worst->severity == m->severity)
		return worst->cause >= m->cause;
	return worst->severity < m->severity && worst->for_its_host > INFO;
}

struct repairs repairs_of(const struct evidence *e, const struct port *port)
{
	struct selected marks = select_repairs(e, port);
	struct repairs all = { 0 };

	add_swaps(&all, e, port);
	for_each_in(m, &marks)
		*PUSH(&all) = (struct repair){ (*m)->time, *m };
	SORT(all.list, all.count, by_number);
	free(marks.list);
	return all;
}

void mark_finding(const struct evidence *e, struct finding *f)
{
	struct marks here = marks_at(e->marks, f->place);

	f->mark = f->symptoms.list->mark;
	for_each_in(m, &here)
		if (m->kind == KNOWN && mark_holds_at(m, e->scope.until) &&
		    (!m->until || e->now <= m->until) && is_still_known(f, m))
			f->mark = m;
	f->repairs = repairs_of(e, f->symptoms.list->port);
}

static bool still_covers(const struct evidence *e, const struct mark *m,
			 const struct port *port)
{
	for_each_in(one, &link_at(e, port)->care->maintenance)
		if (one->mark == m && one->end > e->now)
			return true;
	return false;
}

static bool is_ended_by_repair(const struct evidence *e, const struct mark *m)
{
	struct node *node = fabric_find(&e->snapshot->fabric, m->place.guid[0]);
	bool has_cable = false;

	if (!node)
		return false;
	for_each_port(port, node) {
		if (m->place.num[0] ? !same_place(place_of(port), m->place) :
				      !port_is_cabled(port))
			continue;
		if (still_covers(e, m, port))
			return false;
		has_cable = true;
	}
	return has_cable;
}

bool mark_has_lapsed(const struct evidence *e, const struct mark *m,
		     const struct finding *f)
{
	const struct port *port =
		port_at_place(&e->snapshot->fabric, &m->place, 0);

	if (m->ended || m->kind == REPAIRED)
		return false;
	if (m->kind == MAINTENANCE)
		return m->time <= e->now && e->now <= m->until &&
		       is_ended_by_repair(e, m);
	/* A fault that is only hidden for now has not ended. */
	if (m->kind == KNOWN && (!f || f->symptoms.list->severity == INFO) &&
	    port &&
	    (port->num ? port_is_cabled(port) && port->state != LINK_UP :
			 !port->node->present))
		return false;
	if (m->kind == KNOWN)
		return !f || f->mark != m;
	return m->rate.width && port && port_is_up(port) &&
	       rate_bps(link_rate(port)) > rate_bps(m->rate);
}
