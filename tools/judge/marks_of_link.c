// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "marks_of_link.h"

/* How long after its mark the unplugging of a repair may come. */
#define REPAIR_MS HOUR_MS
/* A link that was touched so shortly before its mark is not waited for. */
#define JUST_BEFORE_MS (15 * MINUTE_MS)
/* The most drops of one link that work on its switch explains, beside restarts. */
#define DROPS_BY_HANDS 4

struct selected {
	const struct mark **list;
	size_t count;
};

static int by_id(const void *a, const void *b)
{
	return COMPARE((*(const struct mark *const *)a)->id,
		       (*(const struct mark *const *)b)->id);
}

/* The marks of a set of kinds on a link or on either of its nodes, oldest first. */
static struct selected select_marks(const struct evidence *e,
				    const struct port *port, unsigned int kinds)
{
	struct selected s = { 0 };

	for (int i = 0; e->marks->count && i < (port->num ? 3 : 1); i++) {
		const struct place link = place_of(port);
		struct marks here = marks_at(
			e->marks, i ? place_of_node(link.guid[i - 1]) : link);

		for_each_in(m, &here)
			if ((kinds & BIT(m->kind)) && m->time <= e->scope.until)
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
				      const struct port *port,
				      unsigned int kinds)
{
	struct selected s = select_marks(e, port, kinds);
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
			    struct marks_of_link *own)
{
	struct selected all = select_marks(e, port, BIT(MAINTENANCE));
	struct selected repairs = select_marks(e, port, BIT(REPAIRED));

	for_each_in(m, &all) {
		struct maintenance *added;

		/* The repair covers all that came before it, whatever the clock does. */
		if (own->latest && own->latest->kind == REPAIRED &&
		    own->latest->id > (*m)->id)
			continue;
		added = PUSH(&own->maintenance);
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

/* Most links share this one, which is never written to. */
static struct marks_of_link no_marks;

struct marks_of_link *marks_of_link(const struct evidence *e,
				    const struct port *port)
{
	struct marks_of_link own = { .timeline = e->scope.timeline,
				     .swapped = last_swap(e, port) };
	struct selected cuts =
		select_repairs(e, port, BIT(REPAIRED) | BIT(DISMISSED));

	if (cuts.count) {
		own.latest = cuts.list[cuts.count - 1];
		own.marked = stamp_of_mark(e, own.latest);
	}
	free(cuts.list);
	add_maintenance(e, port, &own);
	if (!own.latest && !own.swapped && !own.maintenance.count)
		return &no_marks;
	return copy_list(&own, 1, sizeof(own));
}

void marks_of_link_free(struct marks_of_link *own)
{
	free(own->maintenance.list);
	if (own != &no_marks)
		free(own);
}

bool has_marks(const struct link *link)
{
	return link->marks != &no_marks;
}

int64_t last_repair(const struct link *link)
{
	return later(link->marks->marked.time, link->marks->swapped);
}

/* The maintenance that reaches into a stretch of time, or NULL. */
static const struct mark *maintenance_during(const struct marks_of_link *own,
					     int64_t from, int64_t to)
{
	const struct mark *found = NULL;

	for_each_in(m, &own->maintenance)
		if (m->mark->time <= to && from <= m->end)
			found = m->mark;
	return found;
}

bool marks_cover(const struct marks_of_link *own, struct stamp when,
		 const struct mark **mark)
{
	const struct mark *reason = own->latest;

	if (when.time <= own->swapped)
		return true;
	if (!reason || is_after(own->timeline, when, own->marked))
		reason = maintenance_during(own, when.time, when.time);
	if (mark)
		*mark = reason;
	return reason;
}

static void label(const struct evidence *e, struct link *link, struct outage *o,
		  enum explanation as, const struct mark *mark)
{
	if (mark && o->explanation <= PENDING &&
	    o->noticed.time >= e->scope.since)
		link->set_aside_by = mark;
	o->explanation = as;
}

static bool is_just_before(int64_t time, int64_t marked)
{
	return marked - JUST_BEFORE_MS <= time && time <= marked;
}

static bool was_touched_before_mark(const struct evidence *e,
				    const struct link *link)
{
	int64_t marked = link->marks->marked.time;
	const struct outage *o =
		outages_from(&link->outages, marked - JUST_BEFORE_MS).list;

	return (o && o->explanation == REPAIR && o->earliest <= marked) ||
	       is_just_before(link->marks->swapped, marked) ||
	       (link->facts->is_new &&
		is_just_before(first_seen(e, link), marked));
}

static bool may_be_late_repair(const struct outage *o, int64_t marked)
{
	return o->explanation < REPAIR && o->noticed.time > marked &&
	       o->noticed.time <= marked + REPAIR_MS;
}

/* Whether a link was seen to stay up for as long again after the time that a repair may take. */
static bool has_calmed(const struct evidence *e, const struct link *link,
		       int64_t marked)
{
	int64_t from = marked + REPAIR_MS, to = e->now;

	for_each_in(o, &link->outages)
		if (o->explanation == UNEXPLAINED && o->noticed.time > from)
			to = earlier(to, o->earliest);
	return to > from && time_watched(e, link, from, to) > REPAIR_MS;
}

/*
 * Someone may also mark first, and walk to the rack then. That explains one drop, or
 * one for each end if both were long enough to be seen. More are the fault's, and were
 * before the work if the link has then calmed. The repair has the time of that work.
 */
static void label_late_repair(const struct evidence *e, struct link *link)
{
	struct marks_of_link *own = link->marks;
	int64_t marked = own->marked.time;
	uint32_t drops = 0, seen = 0;
	bool has_flapped;

	for_each_in(o, &link->outages) {
		if (may_be_late_repair(o, marked) &&
		    o->explanation == UNEXPLAINED) {
			drops += o->count;
			seen += o->was_seen;
		}
	}
	own->was_unplugged = was_touched_before_mark(e, link);
	has_flapped = drops > 2 || (drops == 2 && seen < 2);
	if (has_flapped && !has_calmed(e, link, marked))
		return;
	for_each_in(o, &link->outages) {
		/* A host may be shut down for the work. */
		if (!may_be_late_repair(o, marked) ||
		    !(o->explanation == UNEXPLAINED ||
		      (!own->was_unplugged && o->explanation == HOST_REBOOT)))
			continue;
		label(e, link, o, REPAIR, own->latest);
		if (!own->was_unplugged || has_flapped)
			own->marked = o->noticed;
		own->was_unplugged = true;
	}
	own->awaits_work = !own->was_unplugged && own->swapped <= marked &&
			   e->now <= marked + REPAIR_MS;
}

/* Work on a switch does not excuse one of its links that flaps while the others stay up. */
static bool is_excused_by(const struct evidence *e, const struct link *link,
			  const struct mark *maintenance)
{
	uint32_t drops = 0;

	if (!is_on_switch(e, maintenance))
		return true;
	for_each_in(o, &link->outages)
		if (o->explanation == UNEXPLAINED &&
		    o->noticed.time >= maintenance->time &&
		    o->earliest <= maintenance->until)
			drops += o->count;
	return drops <= DROPS_BY_HANDS;
}

void label_outages(const struct evidence *e, struct link *link)
{
	const struct marks_of_link *own = link->marks;
	const struct mark *mark, *judged = NULL;
	bool excuses = false;

	for_each_in(o, &link->outages) {
		/* A reading that spans the mark may have counted the unplugging. */
		bool spans_mark = o->earliest < own->marked.time &&
				  own->marked.time <= o->noticed.time;

		if (o->earliest <= own->swapped) {
			label(e, link, o, REPAIR, NULL);
		} else if (own->latest &&
			   (spans_mark || !is_after(own->timeline, o->noticed,
						    own->marked))) {
			label(e, link, o, REPAIR, own->latest);
		} else if ((mark = maintenance_during(own, o->earliest,
						      o->noticed.time))) {
			if (mark != judged)
				excuses = is_excused_by(e, link, judged = mark);
			if (excuses || o->explanation != UNEXPLAINED)
				label(e, link, o, MAINTENANCE_WORK, mark);
		}
	}
	if (own->latest && own->latest->kind == REPAIRED && link->ends[1])
		label_late_repair(e, link);
}

const struct mark *maintenance_at(const struct evidence *e,
				  const struct port *port)
{
	return maintenance_during(link_at(e, port)->marks, e->now + 1, e->now);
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
	const struct marks_of_link *own = link_at(e, s->port)->marks;
	const struct mark *maintenance = maintenance_of(e, s);

	/* Marks of the cable before say nothing of this one. */
	if (own->latest && own->latest->time > own->swapped - REPAIR_MS)
		s->mark = own->latest;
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
	struct selected marks = select_repairs(e, port, BIT(REPAIRED));
	struct repairs all = { 0 };

	add_swaps(&all, e, port);
	for_each_in(m, &marks)
		*PUSH(&all) = (struct repair){ (*m)->time, *m };
	SORT(all.list, all.count, by_number);
	free(marks.list);
	return all;
}

/* Leaves out each new serial that a mark tells of too. */
static struct repairs one_for_each_visit(struct repairs all)
{
	size_t kept = 0;

	for (size_t i = 0; i < all.count; i++) {
		const struct repair *r = &all.list[i];
		bool is_marked =
			(kept && all.list[kept - 1].mark &&
			 r->time - all.list[kept - 1].time <= REPAIR_MS) ||
			(i + 1 < all.count && r[1].mark &&
			 r[1].time - r->time <= REPAIR_MS);

		if (r->mark || !is_marked)
			all.list[kept++] = *r;
	}
	all.count = kept;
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
	f->repairs = one_for_each_visit(repairs_of(e, f->symptoms.list->port));
	/* New parts have come since. */
	if (is_marked(f, REPAIRED) && f->incident && f->incident->steps.count &&
	    !last_step(f->incident)->mark)
		f->mark = NULL;
}

static bool still_covers(const struct evidence *e, const struct mark *m,
			 const struct port *port)
{
	for_each_in(one, &link_at(e, port)->marks->maintenance)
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

	if (m->ended || m->kind == REPAIRED || m->kind == DISMISSED)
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
