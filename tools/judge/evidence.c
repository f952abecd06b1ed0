// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "evidence.h"

#include "marks_of_link.h"
#include "exposure.h"

/* A reading that covers more than this has had a pause in it. */
#define LONGEST_SWEEP_MS 600000

size_t port_index(const struct evidence *e, const struct port *port)
{
	return e->first_port[port->node->index] +
	       (size_t)(port - port->node->ports);
}

const struct link *link_at(const struct evidence *e, const struct port *port)
{
	return &e->links[e->link_of_port[port_index(e, port)]];
}

const struct rises *errors_at(const struct evidence *e, const struct port *port)
{
	const struct link *link = link_at(e, port);

	return &link->errors[port != link->ends[0]];
}

bool link_has_host(const struct link *link)
{
	return link->ends[1] && is_adapter(link->ends[1]->node);
}

bool is_read(const struct evidence *e, const struct link *link, int end)
{
	const struct time_span *unread =
		span_at(spans_at_end(link, IS_UNREAD, end), e->scope.until);

	/* A new node is read in its second sweep, so one miss means nothing. */
	return !unread ||
	       end_of_sweep_after(e->scope.timeline, unread->from,
				  e->scope.status->sweep_time) > e->scope.until;
}

int64_t first_seen(const struct evidence *e, const struct link *link)
{
	const struct known_cable *c =
		inventory_cable(e->scope.inventory, link->ends[0]);

	return c ? c->seen.first : 0;
}

int64_t watched_since(const struct evidence *e, const struct link *link)
{
	return later(e->scope.begin, first_seen(e, link));
}

int64_t exposure_of(const struct evidence *e, const struct link *link)
{
	const struct facts *all = facts_at(e->scope.timeline, WHOLE_FABRIC);
	int64_t from = later(watched_since(e, link), last_repair(link));

	return e->now - from -
	       time_in_spans(&all->spans[IS_BLIND], from, e->now);
}

/* Lapses can overlap, so this is the least that it can have been. */
int64_t time_watched(const struct evidence *e, const struct link *link,
		     int64_t from, int64_t to)
{
	const struct spans *spans = link->facts->spans;
	int64_t lost = time_in_spans(
		&facts_at(e->scope.timeline, WHOLE_FABRIC)->spans[IS_BLIND],
		from, to);

	lost += time_in_spans(&spans[IS_DOWN], from, to) +
		time_in_spans(&spans[IS_HIDDEN], from, to);
	lost += earlier(time_in_spans(&spans[IS_UNREAD], from, to),
			time_in_spans(&spans[IS_UNREAD + 1], from, to));
	lost += later(time_in_spans(&spans[IS_FULL], from, to),
		      time_in_spans(&spans[IS_FULL + 1], from, to));
	return later(0, to - from - lost);
}

/* No history is kept of this, so it is known only of the present. */
bool has_unknown_peer(const struct evidence *e, const struct port *port)
{
	return port->state == LINK_UNREACHABLE &&
	       port->info.port_state > PORT_DOWN && !port_is_cabled(port) &&
	       port->node->present && port->node->info.kind == SWITCH &&
	       e->now == e->snapshot->now;
}

/* The rises that came with the same reading as the first of a list. */
static struct rises first_reading(const struct rises *rises)
{
	struct rises reading = { rises->list, 1, rises->counters };

	while (reading.count < rises->count &&
	       rises->list[reading.count].time == rises->list->time &&
	       rises->list[reading.count].seq == rises->list->seq)
		reading.count++;
	return reading;
}

/* The outage that a reading lost its link in, or found it down in; or NULL. */
static const struct outage *outage_in(const struct link *link,
				      const struct rises *reading)
{
	const struct rise *r = reading->list;
	int64_t from = r->time - r->interval_ms;
	bool has_drop = tally_of(reading, COUNTER(LINK_DOWNED)).sum;
	const struct outages near = outages_from(&link->outages, from);

	for_each_in(o, &near) {
		/* Whoever works on a link also plugs it in again. */
		bool counts_return = o->explanation >= REPAIR;

		if (o->earliest > r->time)
			break;
		if (outage_overlaps(o, from, r->time) &&
		    (has_drop || (o->earliest < r->time &&
				  (from <= o->noticed.time ||
				   r->time <= o->to || counts_return))))
			return o;
	}
	return NULL;
}

static uint64_t drops_in(const struct outage *o, const struct rises *reading)
{
	uint64_t counted = tally_of(reading, COUNTER(LINK_DOWNED)).sum;

	return counted > o->count ? counted : o->count;
}

/* How much of a reading's interval its link was up and in sight. */
static int64_t time_in_service(const struct link *link, const struct rise *r)
{
	const struct spans *spans = link->facts->spans;
	int64_t from = r->time - r->interval_ms;

	return r->interval_ms - time_in_spans(&spans[IS_DOWN], from, r->time) -
	       time_in_spans(&spans[IS_HIDDEN], from, r->time);
}

static bool is_noise(const struct link *link, const struct rises *reading)
{
	const struct outage *o = outage_in(link, reading);
	uint64_t errors = tally_of(reading, BIT_ERRORS).sum;

	if (!o)
		return (reading->list->flags & BIT(FLAG_LINK_DOWN)) &&
		       errors < NOISE_LIMIT;
	if (o->explanation >= REPAIR)
		return true;
	/* Unless a restart was watched, the errors may have come at any time. */
	if ((o->explanation == UNEXPLAINED && !o->resembles) ||
	    time_in_service(link, reading->list) > LONGEST_SWEEP_MS)
		return errors < NOISE_LIMIT &&
		       errors <= NOISE_OF_A_DROP * drops_in(o, reading);
	return errors < NOISE_LIMIT * (drops_in(o, reading) - o->other_drops);
}

static void set_aside(struct link *link, const struct mark *mark, int64_t time)
{
	link->set_aside_by = mark;
	if (mark->kind == MAINTENANCE)
		link->last_set_aside = later(link->last_set_aside, time);
}

static struct rises sift_errors(struct link *link, struct rises all)
{
	struct rises kept = { .counters = all.counters };

	while (all.count) {
		const struct rises reading = first_reading(&all);
		const struct mark *mark = NULL;
		bool is_covered;

		all.list += reading.count;
		all.count -= reading.count;
		is_covered = marks_cover(link->marks,
					 stamp_of_rise(reading.list), &mark);
		if (!is_covered && !is_noise(link, &reading)) {
			for_each_in(r, &reading)
				*PUSH(&kept) = *r;
			continue;
		}
		if (mark && !is_noise(link, &reading) &&
		    tally_of(&reading, CABLE_COUNTERS).sum)
			set_aside(link, mark, reading.list->time);
		if (mark || !is_covered)
			link->excused += tally_of(&reading, BIT_ERRORS).sum;
	}
	return kept;
}

/* A link that trains makes errors, whatever its cable is like. */
static void sift_rates(const struct evidence *e, struct link *link)
{
	for_each_in(s, &link->facts->signals) {
		int64_t from = s->at.time - s->interval_ms;
		const struct outage *o =
			outages_from(&link->outages, from).list;
		const struct mark *mark = NULL;

		if (s->down_code || s->at.time < e->scope.since ||
		    s->at.time > e->scope.until ||
		    (o && o->earliest <= s->at.time))
			continue;
		if (marks_cover(link->marks, s->at, &mark) ||
		    marks_cover(link->marks, (struct stamp){ from }, &mark)) {
			if (mark)
				set_aside(link, mark, s->at.time);
			continue;
		}
		*PUSH(&link->rates) = *s;
		link->rates.list[link->rates.count - 1].end ^= link->is_flipped;
	}
}

static void flip(struct outage *o)
{
	const struct outage was = *o;

	for (int end = 0; end < 2; end++) {
		o->counted[end] = was.counted[!end];
		o->was_kept[end] = was.was_kept[!end];
	}
}

static void add_facts(struct evidence *e, struct link *link)
{
	const struct outages *outages =
		hash_find(&e->outages, &link->facts->place);

	if (outages)
		link->outages = *outages;
	for_each_in(o, &link->outages)
		if (link->is_flipped)
			flip(o);
	if (has_marks(link))
		label_outages(e, link);
	link->owns_errors = outages || has_marks(link);
	for (int end = 0; end < 2; end++) {
		link->errors[end] = rises_between(
			&link->facts->rises[end ^ link->is_flipped],
			e->scope.since, e->scope.until);
		if (link->owns_errors)
			link->errors[end] =
				sift_errors(link, link->errors[end]);
	}
	sift_rates(e, link);
}

/* Each link is added from one of its ends. */
static bool leads_a_link(const struct port *port)
{
	return !port_is_cabled(port) || port_leads(port, port->peer);
}

static void add_link(struct evidence *e, const struct port *port)
{
	struct link *link = &e->links[e->n_links];
	const struct place place = place_of(port);

	link->ends[0] = port;
	link->ends[1] = port_is_cabled(port) ? port->peer : NULL;
	for (int end = 0; end < 2 && link->ends[end]; end++)
		e->link_of_port[port_index(e, link->ends[end])] = e->n_links;
	e->n_links++;
	link->facts = facts_at(e->scope.timeline, place);
	link->marks = marks_of_link(e, port);
	link->is_flipped = end_of_place(&place, port_end(port));
	if (link->facts->place.guid[0])
		add_facts(e, link);
}

void evidence_init(struct evidence *e, const struct scope *scope,
		   const struct snapshot *s, const struct survey *survey,
		   const struct port *const *ends, const struct marks *marks,
		   const struct digest *digest)
{
	size_t in_sight = 0, n_links = 0;

	*e = (struct evidence){
		.scope = *scope,
		.now = earlier(scope->until, s->now),
		.limit = scope->status->limit,
		.snapshot = s,
		.marks = marks,
		.digest = digest,
		.survey = survey,
		.hosts = survey->hosts,
		.ends = ends,
	};
	e->outages = explain_outages(scope);
	e->first_port = NEW_ARRAY(size_t, s->fabric.count);
	for_each_node(node, &s->fabric) {
		e->first_port[node->index] = e->n_ports;
		e->n_ports += node_ports(node);
		in_sight += node->present;
		for_each_port(port, node)
			n_links += leads_a_link(port);
	}
	e->sees_only_itself = in_sight == 1;
	e->lost = find_lost_parts(&s->fabric);
	e->links = NEW_ARRAY(struct link, n_links);
	e->link_of_port = NEW_ARRAY(uint32_t, e->n_ports);
	for_each_node(node, &s->fabric)
		for_each_port(port, node)
			if (leads_a_link(port))
				add_link(e, port);
}

void evidence_free(struct evidence *e)
{
	for_each_link(link, e) {
		for (int end = 0; end < 2 && link->owns_errors; end++)
			free(link->errors[end].list);
		free(link->rates.list);
		marks_of_link_free(link->marks);
	}
	outage_table_free(&e->outages);
	free(e->repeats.list);
	free(e->links);
	free(e->link_of_port);
	free(e->first_port);
	lost_parts_free(&e->lost);
}

static bool counts(const struct rise *r, counter_set set)
{
	return set & COUNTER(r->counter);
}

struct tally tally_of(const struct rises *rises, counter_set set)
{
	struct tally tally = { 0 };

	if (!(rises->counters & set))
		return tally;
	for_each_in(r, rises) {
		if (!counts(r, set))
			continue;
		tally.sum += r->amount;
		tally.first = tally.first ? tally.first : r->time;
		tally.last = r->time;
		tally.flags |= r->flags;
	}
	return tally;
}
