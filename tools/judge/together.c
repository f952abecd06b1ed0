// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Links that fail together have a part in common, and are one finding on that part. */
#include "incidents.h"

#include "tools/names/parts.h"

/* So many links of a switch, to as many other devices, and begun within this time. */
#define MANY_LINKS 3
#define TOGETHER_MS (15 * MINUTE_MS)
/* So many will do once a repair of one of them has failed. */
#define A_FEW_LINKS 2
/* With so many it does not matter that they were bad already when the watch began. */
#define VERY_MANY_LINKS 8
#define MODULE_TOGETHER_MS HOUR_MS

void join_planes(const struct evidence *e, struct symptom *s)
{
	struct node *const *chips = e->survey->chips;
	struct mates links = s->port->num ? cable_mates(s->port, chips) :
					    (struct mates){ 0 };
	struct node *node = s->port->node;

	if (!s->port->num)
		for (struct node *chip = chips[node->index];
		     chip != node && links.count < MATES_LIMIT;
		     chip = chips[chip->index])
			links.list[links.count++] = chip->ports;
	for (size_t i = 0; i < links.count; i++) {
		const struct place other = place_of(links.list[i]);

		s->place = by_place(&other, &s->place) < 0 ? other : s->place;
		s->place_text =
			s->port->num ?
				"This is one XDR cable of four links" :
				"This is one XDR switch of several chips";
	}
}

/* One link of an incident, at a part that others may share. */
struct member {
	struct place part;
	int64_t began;
	struct incident *incident;
	const struct port *port; /* at that part */
};

struct members {
	struct member *list;
	size_t count;
};

static int by_part_and_time(const void *x, const void *y)
{
	const struct member *a = x, *b = y;
	int order = by_place(a, b);

	return order ? order : COMPARE(a->began, b->began);
}

/* The same GUID for all adapters of a host, or all chips of an XDR switch. */
static uint64_t device_of(const struct evidence *e, struct node *node)
{
	uint64_t guid = node->info.guid;

	for_each_adapter(other, node,
			 node->info.kind == SWITCH ? e->survey->chips :
						     e->hosts)
		guid = MIN(guid, other->info.guid);
	return guid;
}

/* The key of the part of this kind that a port is in, or WHOLE_FABRIC if there is none. */
static struct place part_at(const struct evidence *e, const struct port *port,
			    enum part kind)
{
	struct mates mates;

	if (kind != PART_MODULE)
		return (port->node->info.kind == SWITCH) ==
				       (kind == PART_SWITCH) ?
			       place_of_node(device_of(e, port->node)) :
			       WHOLE_FABRIC;
	mates = module_mates(port);
	if (!mates.count)
		return WHOLE_FABRIC;
	return place_of_port(mates.list[0]->num < port->num ? mates.list[0] :
							      port);
}

static bool may_share(const struct incident *one, enum part kind)
{
	return !one->closed && one->first_event &&
	       (!one->steps.count || state_of(one) == OPEN) &&
	       (kind == PART_MODULE || is_held(one)) &&
	       (!one->shared || one->shared == kind ||
		one->shared == PART_MODULE);
}

/* A fault begins at its first event, and again when it ends a probation. */
static void add_member(struct members *members, struct member m)
{
	const struct repair_step *step = last_step(m.incident);

	*PUSH(members) = m;
	if (step && step->proven) {
		m.began = step->failed;
		*PUSH(members) = m;
	}
}

static void add_members(struct members *members, const struct evidence *e,
			struct incident *one, enum part kind)
{
	for_each_in(place, &one->links) {
		const struct link *link = link_in(e, *place);

		for (int end = 0; link && link->ends[1] && end < 2; end++) {
			const struct place part =
				part_at(e, link->ends[end], kind);

			if (part.guid[0] &&
			    (one->shared != kind || kind == PART_MODULE ||
			     same_place(part, one->place)))
				add_member(members,
					   (struct member){
						   part, one->first_event, one,
						   link->ends[end] });
		}
	}
}

static struct members list_members(const struct evidence *e,
				   struct incidents *all, enum part kind)
{
	struct members members = { 0 };

	for_each_in(one, all)
		if (may_share(one, kind))
			add_members(&members, e, one, kind);
	SORT(members.list, members.count, by_part_and_time);
	return members;
}

/* Whether it was found by a reading that covers too long a time, such as a night between two runs. */
static bool is_vaguely_dated(const struct link *link, int64_t began)
{
	for (int end = 0; end < 2; end++) {
		const struct rises reading =
			rises_between(&link->facts->rises[end], began, began);

		if (reading.count && reading.list->interval_ms > TOGETHER_MS)
			return true;
	}
	return false;
}

/* Faults that were there at the first reading may have begun at any time. */
static bool was_seen_to_begin(const struct evidence *e, const struct member *m)
{
	int64_t time = watched_since(e, link_at(e, m->port));

	for (int sweeps = 0; sweeps < 2 && time < ONGOING; sweeps++)
		time = end_of_sweep_after(e->scope.timeline,
					  (struct stamp){ time },
					  e->scope.status->sweep_time);
	return m->incident->shared ||
	       (time < m->began &&
		!is_vaguely_dated(link_at(e, m->port), m->began));
}

static bool are_many_of_a_switch(const struct evidence *e, struct members group)
{
	struct places peers = { 0 };
	bool have_begun = true, was_tried = false;

	for_each_in(m, &group) {
		add_place(&peers,
			  place_of_node(device_of(e, m->port->peer->node)));
		have_begun &= was_seen_to_begin(e, m);
		was_tried |= m->incident->steps.count;
	}
	free(peers.list);
	if (!have_begun)
		return peers.count >= VERY_MANY_LINKS;
	return peers.count >= (was_tried ? A_FEW_LINKS : MANY_LINKS);
}

static bool has_member(struct members group, const struct port *port)
{
	for_each_in(m, &group)
		if (m->port == port)
			return true;
	return false;
}

static bool are_all_of_a_host(const struct evidence *e, struct members group)
{
	for_each_adapter(adapter, group.list->port->node, e->hosts)
		for_each_port(port, adapter)
			if (port_is_cabled(port) && !has_member(group, port))
				return false;
	return true;
}

static int by_time_of_step(const void *a, const void *b)
{
	return COMPARE(((const struct repair_step *)a)->time,
		       ((const struct repair_step *)b)->time);
}

static void absorb(struct incident *into, struct incident *one, int64_t now)
{
	for_each_in(link, &one->links)
		add_place(&into->links, *link);
	for_each_in(serial, &one->serials)
		texts_add_once(&into->serials, *serial);
	for_each_in(step, &one->steps)
		*PUSH(&into->steps) = *step;
	one->steps.count = 0;
	SORT(into->steps.list, into->steps.count, by_time_of_step);
	if (!is_held(into))
		into->held_for = one->held_for;
	if (!into->critical_since)
		into->critical_since = one->critical_since;
	into->first_event = earlier(into->first_event, one->first_event);
	into->last_event = later(into->last_event, one->last_event);
	into->longest_gap = later(into->longest_gap, one->longest_gap);
	into->needs_traffic |= one->needs_traffic;
	into->is_second_fault |= one->is_second_fault;
	into->drained_ms += one->drained_ms;
	one->is_absorbed = true;
	one->closed = later(now, one->opened);
	one->outcome = WAS_DISMISSED;
	one->held_for = NO_CAUSE;
	one->links.count = 0;
}

/* The oldest takes in the others, and keeps its id. Returns whether there were any to join. */
static bool join(const struct evidence *e, struct members group, enum part kind)
{
	struct incident *oldest = group.list->incident;
	bool has_several = false;

	for_each_in(m, &group) {
		/* A trunk may have been joined at its other switch. */
		if (m->incident->is_absorbed ||
		    (m->incident->shared == PART_SWITCH &&
		     !same_place(m->incident->place, m->part)))
			return false;
		has_several |= m->incident != group.list->incident;
		oldest = MIN(oldest, m->incident);
	}
	if (!has_several ||
	    (kind == PART_SWITCH && !are_many_of_a_switch(e, group)) ||
	    (kind == PART_HOST && !are_all_of_a_host(e, group)))
		return false;
	for_each_in(m, &group)
		if (m->incident != oldest && !m->incident->is_absorbed)
			absorb(oldest, m->incident, e->now);
	oldest->shared = kind;
	oldest->worst.weight = 0;
	if (kind != PART_MODULE)
		oldest->place = group.list->part;
	return true;
}

static int largest_first(const void *x, const void *y)
{
	const struct members *a = x, *b = y;

	return a->count != b->count ? COMPARE(b->count, a->count) :
				      COMPARE(a->list, b->list);
}

/* A trunk has two switches, and goes to the one at which more links have failed with it. */
static bool join_at(const struct evidence *e, struct incidents *all,
		    enum part kind)
{
	int64_t within = kind == PART_MODULE ? MODULE_TOGETHER_MS : TOGETHER_MS;
	struct members members = list_members(e, all, kind);
	struct members *groups = NEW_ARRAY(struct members, members.count);
	bool has_joined = false;

	for (size_t first = 0, end = 0; first < members.count; first++) {
		const struct member *m = &members.list[first];

		while (end < members.count &&
		       same_place(members.list[end].part, m->part) &&
		       members.list[end].began - m->began <= within)
			end++;
		groups[first] =
			(struct members){ members.list + first, end - first };
	}
	SORT(groups, members.count, largest_first);
	for (size_t i = 0; i < members.count; i++)
		has_joined |= join(e, groups[i], kind);
	free(groups);
	free(members.list);
	return has_joined;
}

void join_incidents(const struct evidence *e, struct incidents *all)
{
	static const enum part kinds[] = { PART_SWITCH, PART_HOST,
					   PART_MODULE };

	/* A group that has lost a member to another may still be one. */
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		while (join_at(e, all, kinds[i]))
			;
}
