// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "marked.h"

#include "entry.h"
#include "identity.h"

/* How long after its mark the unplugging of a repair may come. */
#define REPAIR_MS HOUR_MS

/* The marks of one kind on a cable or on either of its nodes, oldest first. */
struct selected {
	const struct mark **list;
	size_t count;
};

static int by_time(const void *a, const void *b)
{
	return COMPARE((*(const struct mark *const *)a)->time,
		       (*(const struct mark *const *)b)->time);
}

static struct selected select_marks(const struct evidence *e,
				    const struct port *port,
				    enum mark_kind kind)
{
	const struct place place = place_of(port);
	const struct place places[] = { place,
					{ { place.guid[0] } },
					{ { place.guid[1] } } };
	struct selected s = { 0 };

	for (size_t i = 0; e->memory->marks.count && i < (port->num ? 3U : 1U);
	     i++) {
		struct marks here = marks_at(&e->memory->marks, places[i]);

		for_each_mark(m, &here)
			if (m->kind == kind && m->time <= e->until)
				*APPEND(s.list, s.count) = m;
	}
	SORT(s.list, s.count, by_time);
	return s;
}

/*
 * A reading that reaches beyond the end is excused only if the link went down
 * in it. Otherwise nobody touched the cable then, and its errors are news.
 */
static void excuse(struct cable *cable, int64_t from, int64_t to)
{
	int64_t plugged_in = 0;

	for_each_spell(s, &cable->past->outages) {
		if (s->from < from || s->from > to)
			continue;
		s->excused = true;
		plugged_in = s->to ? s->to : s->from;
	}
	for_each_spell(s, &cable->past->slow)
		s->excused |= s->from >= from && s->from <= to;
	for_each_signal(s, &cable->past->signals)
		s->excused |= s->time >= from && s->time - s->interval_ms <= to;
	for (int end = 0; end < 2; end++) {
		for_each_rise(r, &cable->rises[end]) {
			int64_t start = r->time - r->interval_ms;

			r->excused |= r->time >= from &&
				      (r->time <= to || start < plugged_in ||
				       (r->with_drop && start < to));
		}
	}
}

/*
 * Someone may also mark first, and walk to the rack then. That explains one drop,
 * or one for each end if both were long enough for a link event.
 */
static void excuse_repair(struct cable *cable, int64_t time)
{
	uint64_t n[N_WITNESSES] = { 0 }, allowed;
	int64_t moments[2 * N_WITNESSES] = { 0 };

	excuse(cable, 0, time);
	for_each_spell(s, &cable->past->outages)
		if (!s->excused && s->from <= time + REPAIR_MS &&
		    n[LINK_EVENTS]++ < 2)
			moments[2 * LINK_EVENTS + n[LINK_EVENTS] - 1] = s->from;
	for (size_t end = 0; end < 2; end++) {
		for_each_rise(r, &cable->rises[end]) {
			if (r->counter != LINK_DOWNED || r->excused ||
			    r->time > time + REPAIR_MS)
				continue;
			moments[2 * end + !!n[end]] = r->time;
			n[end] += r->amount;
		}
	}
	allowed = n[LINK_EVENTS] == 2 ? 2 : 1;
	if (n[LEADING_END] > allowed || n[OTHER_END] > allowed ||
	    n[LINK_EVENTS] > allowed)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(moments); i++)
		if (moments[i])
			excuse(cable, moments[i], moments[i]);
}

int64_t last_marked_repair(const struct evidence *e, const struct port *port)
{
	struct selected s = select_marks(e, port, REPAIRED);
	int64_t time = s.count ? s.list[s.count - 1]->time : 0;

	free(s.list);
	return time;
}

int64_t last_repair(const struct evidence *e, const struct port *port)
{
	int64_t marked = last_marked_repair(e, port),
		swapped = last_swap(e, port);

	return marked > swapped ? marked : swapped;
}

void excuse_marked_times(const struct evidence *e, struct cable *cable)
{
	struct selected s = select_marks(e, cable->ends[0], MAINTENANCE);
	int64_t marked = last_marked_repair(e, cable->ends[0]);
	int64_t swapped = last_swap(e, cable->ends[0]);

	/* A new serial is read after the unplugging, so it excuses nothing later. */
	if (swapped)
		excuse(cable, 0, swapped);
	if (marked)
		excuse_repair(cable, marked);
	for (size_t i = 0; i < s.count; i++)
		if (s.list[i]->until >= e->since - DAY_MS)
			excuse(cable, s.list[i]->time, s.list[i]->until);
	free(s.list);
}

static int64_t present(const struct evidence *e)
{
	return e->until < e->snapshot->now ? e->until : e->snapshot->now;
}

/* The repair of a switch wipes its cables' past, but is no repair of theirs. */
static struct selected select_repairs(const struct evidence *e,
				      const struct port *port)
{
	struct selected s = select_marks(e, port, REPAIRED);
	size_t kept = 0;

	for (size_t i = 0; i < s.count; i++) {
		const struct place *p = &s.list[i]->place;

		if (!port->num || p->num[0] ||
		    fabric_find(&e->snapshot->fabric, p->guid[0])->info.kind !=
			    SWITCH)
			s.list[kept++] = s.list[i];
	}
	s.count = kept;
	return s;
}

static void tell_repairs(const struct evidence *e, struct finding *f,
			 const struct selected *repairs)
{
	const struct mark *last = repairs->list[repairs->count - 1];

	f->mark = last;
	if (!f->blames_cable ||
	    (f->cause == CAUSE_LINK_DOWN && f->began > last->time &&
	     present(e) < last->time + REPAIR_MS))
		return;
	say(f, "; it %s since it was repaired at %s",
	    f->is_state && f->began <= last->time ? "has not recovered" :
						    "has failed again",
	    time_text(last->time).s);
	if (repairs->count == 1) {
		advise(f, "Replace the cable, since one repair did not help.");
		return;
	}
	say(f, ", the last of %zu repairs", repairs->count);
	advise(f,
	       "Try other ports, one end at a time, since %zu repairs did not help.",
	       repairs->count);
}

static const struct mark *maintenance_at(const struct evidence *e,
					 const struct port *port)
{
	struct selected s = select_marks(e, port, MAINTENANCE);
	const struct mark *found = NULL;

	for (size_t i = 0; i < s.count; i++)
		found = mark_holds(s.list[i], present(e)) ? s.list[i] : found;
	free(s.list);
	return found;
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

void mark_finding(const struct evidence *e, struct finding *f)
{
	struct selected repairs = select_repairs(e, f->port);
	const struct mark *maintenance = maintenance_at(e, f->port);

	/* Repairs of the cable before say nothing of this one. */
	if (repairs.count && repairs.list[repairs.count - 1]->time >
				     last_swap(e, f->port) - REPAIR_MS)
		tell_repairs(e, f, &repairs);
	free(repairs.list);
	if (!maintenance && f->cause == CAUSE_SWITCH_DOWN)
		maintenance = maintenance_around(e, f->port->node);
	if (!maintenance)
		return;
	f->mark = maintenance;
	/* A host that has no link still cannot take a job. */
	if (f->is_state)
		f->severity = INFO;
}

static bool is_still_known(const struct findings *group, const struct mark *m)
{
	const struct finding *f = group->list;
	int severity = FIND_WORD(severity_names, m->severity);
	int cause = FIND_WORD(cause_names, m->cause);

	/* The link has gone down since, for the first time or again. */
	for_each_finding(g, group)
		if (g->is_state && g->time > m->time &&
		    (g->severity > INFO || g == f))
			return false;
	if ((int)f->severity == severity)
		return (int)f->cause >= cause;
	return (int)f->severity < severity && f->for_its_host > INFO;
}

void mark_if_known(const struct evidence *e, struct findings *group)
{
	struct finding *f = group->list;
	struct marks here = marks_at(&e->memory->marks, place_of(f->port));

	for_each_mark(m, &here)
		if (m->kind == KNOWN && m->time <= e->until &&
		    mark_holds(m, present(e)) && is_still_known(group, m))
			f->mark = m;
}

json_t *repairs_json(const struct evidence *e, const struct port *port)
{
	struct selected s = select_repairs(e, port);
	json_t *list = json_array();

	add_swaps(list, e, port);
	for (size_t i = 0, at = 0; i < s.count; i++, at++) {
		while (at < json_array_size(list) &&
		       get_ms(json_array_get(list, at), "time") <
			       s.list[i]->time)
			at++;
		json_array_insert_new(list, at, mark_json(s.list[i]));
	}
	free(s.list);
	return list;
}

bool mark_has_lapsed(const struct evidence *e, const struct mark *m,
		     const json_t *record)
{
	const struct port *port =
		node_port(fabric_find(&e->snapshot->fabric, m->place.guid[0]),
			  m->place.num[0]);

	if (m->ended || m->kind == REPAIRED || m->kind == MAINTENANCE)
		return false;
	/* A fault that is only hidden for now has not ended. */
	if (m->kind == KNOWN && record_severity(record) == INFO && port &&
	    (port->num ? port_is_cabled(port) && port->state != LINK_UP :
			 !port->node->present))
		return false;
	if (m->kind == KNOWN)
		return get_count(json_object_get(record, "mark"), "id") !=
		       (uint64_t)m->id;
	if (!m->rate.width)
		return false;
	return port && port_is_up(port) &&
	       rate_bps(link_rate(port)) > rate_bps(m->rate);
}
