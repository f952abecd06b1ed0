// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Turns successive runs into the events that a collector would have sent. */
#include "sequel.h"

/* From this share of its limit on, a bit error rate is an event. */
#define NOTABLE 0.1
/* A rise keeps its interval in 32 bits of milliseconds. */
#define MOST_DAYS_APART 49

static bool share_a_node(const struct capture *a, const struct capture *b)
{
	for_each_node(node, &a->fabric)
		if (fabric_find(&b->fabric, node->info.guid))
			return true;
	return false;
}

const char *capture_mismatch(const struct capture *c,
			     const struct capture *before)
{
	if (c->format != before->format)
		return "they are of different tools";
	if (c->has_counts != before->has_counts)
		return "only one of them has counters";
	/* A copy's date would put a day's errors into a few seconds. */
	if (c->has_counts && !(c->has_date && before->has_date))
		return "a run must say when it was made";
	if (!share_a_node(c, before))
		return "they have no node in common";
	if (c->time - c->interval_ms <= before->time)
		return "they are of the same time";
	if (c->has_counts &&
	    c->time - before->time > MOST_DAYS_APART * 86400000LL)
		return "they are more than 49 days apart";
	return NULL;
}

/* No file says over what time its rates were taken, so the interval is 0. */
static void tell_rates(struct sequel *s, const struct port *port)
{
	const struct phy *phy = port->phy;
	struct event *event = NULL;

	for (int ber = EFFECTIVE_BER; phy && ber < N_BERS; ber++) {
		if (!(phy->ber[ber] >= NOTABLE * phy->limit[ber]))
			continue;
		event = event ? event : tell(s, EVENT_PHY, port, s->run->time);
		event->ber[ber] = phy->ber[ber];
		event->ber_limit[ber] = phy->limit[ber];
	}
}

static void follow_managers(struct managers *all, const struct managers *before,
			    int64_t time)
{
	for (struct manager *m = all->list; m < all->list + all->count; m++)
		for (size_t i = 0; i < before->count; i++)
			if (before->list[i].guid == m->guid &&
			    before->list[i].state == m->state)
				m->since = before->list[i].since;
	all->takeover = before->takeover;
	if (all->list->state == MANAGER_MASTER &&
	    before->list->state == MANAGER_MASTER &&
	    all->list->guid != before->list->guid)
		all->takeover = (struct takeover){ .time = time,
						   .from = before->list->guid,
						   .to = all->list->guid };
}

/* A complaint stays with its cable. One of a LID holds only for its own run. */
static void follow_complaints(struct sequel *s)
{
	struct complaints *all = &s->run->complaints;

	for_each_in(c, all)
		c->time = c->time ? c->time : s->run->time;
	for_each_in(c, &s->before->complaints) {
		const struct port *port = node_port(
			fabric_find(&s->run->fabric, c->guid), c->num);

		if (port && c->kind != INVALID_LID && !has_new_peer(s, port))
			*PUSH(all) = *c;
	}
	if (all->count <= COMPLAINT_LIMIT)
		return;
	capture_remark(
		s->run,
		"only the latest %d complaints of error rates, FEC blocks and LIDs are judged",
		COMPLAINT_LIMIT);
	all->count = COMPLAINT_LIMIT;
}

static int in_order_of_time(const void *x, const void *y)
{
	const struct event *a = x, *b = y;

	return a->time != b->time ? COMPARE(a->time, b->time) :
				    COMPARE(a->seq, b->seq);
}

void capture_follow(struct capture *c, struct capture *before)
{
	static const struct capture nothing;
	struct sequel s = { .run = c,
			    .before = before ? before : &nothing,
			    .start = c->time - c->interval_ms };
	struct history *h = &c->history;

	if (before) {
		*h = before->history;
		before->history = (struct history){ 0 };
	} else {
		h->begin = s.start;
		h->began_with_clear = c->has_cleared;
	}
	if (before && before->n_remarks) {
		h->runs_with_remarks++;
		h->last_with_remarks = before->time;
	}
	if (before && c->has_cleared)
		*PUSH(&h->unwatched) =
			(struct time_range){ before->time, s.start };
	follow_cabling(&s);
	if (c->has_counts)
		follow_counters(&s);
	for_each_node(node, &c->fabric)
		for_each_port(port, node)
			tell_rates(&s, port);
	follow_managers(&c->managers, &s.before->managers, s.start);
	follow_complaints(&s);

	SORT(s.events.list, s.events.count, in_order_of_time);
	for_each_in(event, &s.events) {
		event->seq = ++h->seq;
		event_write(&h->events, event);
	}
	free(s.events.list);
}
