// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* One host that is off is routine. A rack or most of a cluster going dark is not. */
#include "tools/judge/marks_of_link.h"
#include "rules.h"

#define FEWEST_HOSTS 4
#define TOGETHER_MS 600000

struct dark_host {
	int64_t since;
	struct node *adapter; /* any of its own */
};

struct dark_hosts {
	struct dark_host *list;
	size_t count;
};

/* Since when all of a host's links are down; 0 if not, or if that is planned. */
static int64_t dark_since(const struct evidence *e, struct node *one)
{
	int64_t since = 0;

	for_each_adapter(adapter, one, e->hosts) {
		if (adapter->present)
			return 0;
		for_each_port(port, adapter) {
			const struct time_span *down = span_at(
				&link_at(e, port)->facts->spans[IS_DOWN],
				e->scope.until);

			if (!port_is_cabled(port) || port->state != LINK_DOWN ||
			    !port->peer->node->present || !down)
				continue;
			if (maintenance_at(e, port))
				return 0;
			since = later(since, down->from.time);
		}
	}
	return since;
}

/* Returns how many hosts there are in all. */
static size_t list_dark_hosts(const struct evidence *e, struct dark_hosts *dark)
{
	bool *is_counted = NEW_ARRAY(bool, e->snapshot->fabric.count);
	size_t all = 0;

	for_each_node(node, &e->snapshot->fabric) {
		int64_t since;

		if (!is_adapter(node) || is_counted[node->index])
			continue;
		for_each_adapter(adapter, node, e->hosts)
			is_counted[adapter->index] = true;
		if ((since = dark_since(e, node)))
			*PUSH(dark) = (struct dark_host){ since, node };
		all++;
	}
	SORT(dark->list, dark->count, by_number);
	free(is_counted);
	return all;
}

struct leaf_count {
	const struct node *leaf;
	size_t dark, all; /* of its links to hosts */
};

static struct leaf_count count_at(struct node *node, const bool *is_member)
{
	struct leaf_count c = { node };

	for_each_port(port, node) {
		if (node->info.kind != SWITCH || !node->present ||
		    !port_is_cabled(port) || !is_adapter(port->peer->node))
			continue;
		c.all++;
		c.dark += is_member[port->peer->node->index];
	}
	return c;
}

/* The switch of whose hosts the largest share is among these. */
static struct leaf_count darkest_leaf(const struct evidence *e,
				      const bool *is_member)
{
	struct leaf_count most = { .all = 1 };

	for_each_node(node, &e->snapshot->fabric) {
		struct leaf_count c = count_at(node, is_member);

		if (c.dark &&
		    (!most.leaf ||
		     (c.dark >= FEWEST_HOSTS && most.dark < FEWEST_HOSTS) ||
		     (c.dark >= FEWEST_HOSTS &&
		      c.dark * most.all > most.dark * c.all)))
			most = c;
	}
	return most;
}

/* A group's incident stays at its switch while any of its hosts is there, or it would seem to have ended. */
static struct leaf_count leaf_to_name(const struct evidence *e,
				      struct dark_hosts group,
				      const bool *is_member,
				      struct leaf_count darkest)
{
	for_each_in(one, e->incidents) {
		struct node *node =
			fabric_find(&e->snapshot->fabric, one->place.guid[0]);

		if (node && !one->closed &&
		    one->worst.cause == CAUSE_LINK_DOWN &&
		    one->opened >= group.list->since - TOGETHER_MS &&
		    same_place(one->place, place_of_node(node->info.guid)) &&
		    count_at(node, is_member).dark)
			return count_at(node, is_member);
	}
	return darkest;
}

static void report(const struct evidence *e, struct dark_hosts group,
		   size_t all, const bool *is_member, struct leaf_count leaf,
		   struct symptoms *symptoms)
{
	struct symptom *s;

	for_each_in(one, symptoms)
		if (one->cause == CAUSE_LINK_DOWN && one->severity == INFO &&
		    port_is_cabled(one->port) &&
		    is_member[one->port->peer->node->index])
			one->is_folded = true;
	s = symptom_add(
		symptoms, CAUSE_LINK_DOWN, WARNING, leaf.leaf->ports,
		"Leave the cables; check the power of these hosts. If they are "
		"meant to be off, mark them for maintenance.");
	s->is_state = s->touches_only_listed = true;
	s->part = PART_HOST;
	s->drains = false;
	s->began = group.list->since;
	s->time = group.list[group.count - 1].since;
	say(s,
	    "%zu of the fabric's %zu hosts are dark since %s, among them %zu of the %zu on this switch",
	    group.count, all, time_text(s->time).s, leaf.dark, leaf.all);
	for_each_in(host, &group) {
		*PUSH(&s->affected) = host->adapter->ports;
		for_each_adapter(adapter, host->adapter, e->hosts)
			*PUSH(&s->also_touched) = adapter;
	}
}

/* The shares that are too many for routine: of all hosts, and of one switch's. */
struct shares {
	double of_fabric, of_leaf;
};

/* Returns whether the group is large enough to be reported. */
static bool judge_group(const struct evidence *e, struct dark_hosts group,
			size_t all, struct shares limit,
			struct symptoms *symptoms)
{
	bool *is_member = NEW_ARRAY(bool, e->snapshot->fabric.count);
	struct leaf_count leaf;
	bool is_large;

	for_each_in(host, &group)
		for_each_adapter(adapter, host->adapter, e->hosts)
			is_member[adapter->index] = true;
	leaf = darkest_leaf(e, is_member);
	is_large = group.count >= FEWEST_HOSTS &&
		   ((double)group.count > limit.of_fabric * (double)all ||
		    (leaf.dark >= FEWEST_HOSTS &&
		     (double)leaf.dark >= limit.of_leaf * (double)leaf.all));
	if (is_large)
		report(e, group, all, is_member,
		       leaf_to_name(e, group, is_member, leaf), symptoms);
	free(is_member);
	return is_large;
}

/* The most of a group that went dark within one sweep, as when a power feed fails. */
static struct dark_hosts most_at_once(const struct evidence *e,
				      struct dark_hosts group)
{
	int64_t sweep =
		e->scope.status->sweep_time + e->scope.status->sweep_duration;
	struct dark_hosts most = { 0 };
	struct dark_host *first = group.list;

	for_each_in(last, &group) {
		while (last->since - first->since > sweep)
			first++;
		if ((size_t)(last - first) >= most.count)
			most = (struct dark_hosts){
				first, (size_t)(last - first) + 1
			};
	}
	return most;
}

static void judge_series(const struct evidence *e, struct dark_hosts series,
			 size_t all, struct symptoms *symptoms)
{
	static const struct shares in_turn = { .of_fabric = 0.5,
					       .of_leaf = 0.75 };
	static const struct shares at_once = { .of_fabric = 0.25,
					       .of_leaf = 0.4 };

	if (!judge_group(e, series, all, in_turn, symptoms))
		judge_group(e, most_at_once(e, series), all, at_once, symptoms);
}

void add_dark_hosts(const struct evidence *e, struct symptoms *symptoms)
{
	struct dark_hosts dark = { 0 };
	size_t all = list_dark_hosts(e, &dark);

	for (size_t first = 0, end; first < dark.count; first = end) {
		/* Most of a cluster is one matter, however long it took. */
		for (end = first + 1;
		     end < dark.count &&
		     (2 * dark.count > all ||
		      dark.list[end].since - dark.list[end - 1].since <=
			      TOGETHER_MS);)
			end++;
		if (end - first >= FEWEST_HOSTS)
			judge_series(e,
				     (struct dark_hosts){ dark.list + first,
							  end - first },
				     all, symptoms);
	}
	free(dark.list);
}
