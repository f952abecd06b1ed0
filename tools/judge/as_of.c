// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "explain.h"

#include "tools/ingest/whole_fabric.h"
#include "tools/util/spread.h"

struct setter {
	struct snapshot *snapshot;
	const struct scope *scope;
	const struct marks *marks;
	bool differs; /* in some link's state from what the collector showed */
};

static const struct time_span *
span_of(const struct setter *s, struct place place, enum condition condition)
{
	return span_at(&facts_at(s->scope->timeline, place)->spans[condition],
		       s->scope->until);
}

/* What has come back since it was retired is retired no more. */
static bool is_retired(const struct setter *s, const struct known_cable *c)
{
	const struct mark *m =
		retirement_of(s->marks, c->place, s->scope->until);
	const struct time_span *gone;

	if (!m)
		return false;
	gone = span_of(s, c->place, IS_DOWN);
	gone = gone ? gone : span_of(s, c->place, IS_HIDDEN);
	return gone && gone->from.time <= m->time;
}

static bool is_accepted(const struct setter *s, struct place place,
			struct rate rate)
{
	struct rate least = accepted_rate(s->marks, place, s->scope->until);

	return least.width && rate_bps(rate) >= rate_bps(least);
}

/* A cable that has ended since gets its ports back, if it had them then. */
static void put_back(const struct setter *s, const struct known_cable *c)
{
	struct port *a = port_at_place(&s->snapshot->fabric, &c->place, 0);
	struct port *b = port_at_place(&s->snapshot->fabric, &c->place, 1);
	bool was_up = !span_of(s, c->place, IS_DOWN) &&
		      !span_of(s, c->place, IS_HIDDEN);

	if (a && b && (was_up || (!port_is_cabled(a) && !port_is_cabled(b)))) {
		a->peer = b;
		b->peer = a;
		a->info.width = b->info.width = 0;
	}
}

static void set_rate(const struct setter *s, const struct known_cable *c,
		     const struct time_span *slow, struct port *port)
{
	struct rate rate = port_rate(port);

	if (slow && !(port->rate_check.reason &&
		      rate_equal(rate, slow->rate_check.rate))) {
		port->rate_check = slow->rate_check;
		rate = slow->rate_check.rate;
	} else if (!slow && (port->rate_check.reason || !rate.width)) {
		port->rate_check = (struct rate_check){ SOUND };
		rate = c->best;
	}
	if (port->rate_check.reason && is_accepted(s, c->place, rate))
		port->rate_check = (struct rate_check){ SOUND };
	port->info.width = rate.width;
	port->info.speed = rate.speed;
}

static void set_state(struct setter *s, const struct known_cable *c,
		      struct port *port)
{
	const struct spans *spans =
		facts_at(s->scope->timeline, c->place)->spans;
	int64_t until = s->scope->until;
	const struct time_span *hidden = span_at(&spans[IS_HIDDEN], until);
	const struct time_span *span = hidden ? hidden :
						span_at(&spans[IS_DOWN], until);
	uint8_t state = hidden ? LINK_UNREACHABLE : span ? LINK_DOWN : LINK_UP;

	for (int end = 0; end < 2; end++, port = port->peer) {
		s->differs |= state != port->state;
		port->state = state;
		port->state_time =
			span && span->onset == WATCHED ? span->from.time : 0;
		if (state == LINK_UP)
			set_rate(s, c, span_at(&spans[IS_SLOW], until), port);
	}
}

static bool is_own_port(const struct setter *s, const struct port *port)
{
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (s->snapshot->sources[i] &&
		    port->info.guid == s->snapshot->sources[i]->own_port)
			return true;
	return port->info.guid == s->scope->status->own_port;
}

/* A node was in sight if links that were up led to it from a collector's host. */
static void set_sight(const struct setter *s)
{
	const struct fabric *fabric = &s->snapshot->fabric;
	struct spread sight = spread_create(fabric->count);

	for_each_node(node, fabric)
		for_each_port(port, node)
			if (port->info.guid && is_own_port(s, port))
				spread_from(&sight, node->index);
	while (spread_next(&sight))
		for_each_port(port, node_at(fabric, sight.at))
			if (port_is_cabled(port) && port->state == LINK_UP)
				spread_to(&sight, port->peer->node->index);
	for (size_t i = 0; sight.count && i < fabric->count; i++) {
		struct node *node = node_at(fabric, i);

		node->present = is_reached(&sight, i);
		for_each_port(port, node)
			if (port_is_cabled(port) && !node->present &&
			    !is_reached(&sight, port->peer->node->index))
				port->state = LINK_UNREACHABLE;
	}
	spread_free(&sight);
}

/* The timeline does not keep these, so they are known only of their own time. */
static void forget_later_readings(const struct setter *s, struct port *port)
{
	int64_t until = s->scope->until;

	if (port->phy && port->phy->time > until) {
		free(port->phy);
		port->phy = NULL;
	}
	if (s->snapshot->now <= until || s->snapshot->fabric.without_counters)
		return;
	port->meter->last[XMIT_WAIT] = port->meter->total[XMIT_WAIT] = 0;
	port->info.physical_state = 0;
	if (port_is_inactive(&port->info))
		port->info.port_state = PORT_ACTIVE;
}

void set_fabric_as_of(struct snapshot *snapshot, const struct scope *scope,
		      const struct marks *marks)
{
	struct setter s = { snapshot, scope, marks };
	struct fabric *fabric = &snapshot->fabric;
	int64_t until = scope->until;
	size_t n_nodes = fabric->count;

	for_each_in(c, &scope->inventory->cables)
		if (c->seen.first > until ||
		    (marks->count && is_retired(&s, c)))
			uncable(fabric, &c->place);
	for_each_in(c, &scope->inventory->cables)
		if (c->seen.first <= until && c->seen.ended > until &&
		    !is_retired(&s, c))
			put_back(&s, c);
	for_each_in(c, &scope->inventory->cables) {
		struct port *port = cable_end(fabric, c, 0);

		s.differs |= c->seen.first > until;
		if (port)
			set_state(&s, c, port);
	}
	if (s.differs)
		set_sight(&s);
	for_each_node(node, fabric)
		for_each_port(port, node)
			forget_later_readings(&s, port);
	fabric_remove(fabric, node_is_gone);
	if (s.differs || fabric->count < n_nodes)
		snapshot_choose_all(snapshot);
}
