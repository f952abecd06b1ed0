// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inspector.h"

#include "text.h"
#include "walk.h"

/* A device is left alone for so many times as long as a visit took. */
#define REST 4
/* In intervals: until what was refused is asked for again, and the longest pause. */
#define REFUSAL_LASTS 16
#define LONGEST_PAUSE 8
#define CENSUS_PERIOD (200 * MS)
#define NEVER INT64_MAX

const char *const outcome_facts[N_OUTCOMES] = {
	"phy_waiting",	   "phy_answering", "phy_other_vendor",
	"phy_unsupported", "phy_refusing",  "phy_slow",
};

static reply_fn take_page;

static bool is_inside_switch(const struct map_node *node)
{
	return node->info.kind == HOST &&
	       names_aggregation_node(node->description);
}

static bool has_cage(const struct map *map, const struct map_port *port)
{
	const struct map_port *peer = map_peer(map, port);

	return port->seen.num && map_port_is_seen(map, port) &&
	       !is_inside_switch(port->node) &&
	       !(peer && is_inside_switch(peer->node));
}

static void end_visit(struct visit *v, int64_t pause)
{
	struct device_visits *d = &v->port->node->visits;
	int64_t now = now_ns(), rest = REST * (now - v->start);

	d->wake = d->rests_until = now + (pause > rest ? pause : rest);
	d->is_visited = false;
	v->port = NULL;
	v->inspector->visiting--;
}

static void back_off(struct visit *v)
{
	struct device_visits *d = &v->port->node->visits;
	int64_t interval = v->inspector->interval;

	d->pause = d->pause ? 2 * d->pause : interval / LONGEST_PAUSE + SECOND;
	if (d->pause > LONGEST_PAUSE * interval)
		d->pause = LONGEST_PAUSE * interval;
	d->trouble = SLOW;
	/* Its other ports come first, in case only this one hangs. */
	v->port->visits.is_urgent = false;
	v->port->visits.due = now_ns() + d->pause;
	end_visit(v, d->pause);
}

static void finish(struct visit *v)
{
	const unsigned int both = BIT(COUNTS) | BIT(MODULE);
	struct device_visits *d = &v->port->node->visits;
	struct port_visits *p = &v->port->visits;
	const struct port_info *info = &v->port->seen.info;
	struct inspector *in = v->inspector;
	int64_t now = now_ns();

	d->pause = 0;
	d->trouble = WAITING;
	if (!page_is_offered(CHIP, &d->abilities)) {
		d->trouble = UNSUPPORTED;
		end_visit(v, REFUSAL_LASTS * in->interval);
		return;
	}
	d->is_known = true;
	p->outcome = (p->answered & both) ? ANSWERING : REFUSING;
	p->is_urgent = false;
	if (p->due <= now)
		p->due = now + in->interval - (now - p->due) % in->interval;
	v->reading.chip = d->abilities.chip;
	keep_lanes(&v->reading.module,
		   info->port_state > PORT_DOWN ?
			   rate_lanes((struct rate){ (uint8_t)info->width }) :
			   0);
	if (p->outcome == ANSWERING)
		in->take(in->context, &v->reading);
	end_visit(v, 0);
}

static bool is_wanted(const struct visit *v)
{
	const struct map_port *port = v->port;

	return page_is_offered(v->page, &port->node->visits.abilities) &&
	       !(port->visits.refused & BIT(v->page)) &&
	       !(v->page == COUNTS && port->seen.info.port_state == PORT_DOWN);
}

static void ask_page(struct visit *v)
{
	struct map_node *node = v->port->node;
	struct register_request r;
	struct query q;

	while (v->page < N_PAGES && !is_wanted(v))
		v->page++;
	if (v->page == N_PAGES) {
		finish(v);
		return;
	}
	if (v->inspector->paused) {
		end_visit(v, 0);
		return;
	}
	r = page_request(v->page, &node->visits.abilities,
			 node->info.kind == SWITCH ? v->port->seen.num : 0);
	q = (struct query){ TO_VENDOR,	       r.attribute,
			    .modifier = r.id,  .address = &v->address,
			    .done = take_page, .owner = v };
	memcpy(q.request, r.start, sizeof(q.request));
	wire_ask(v->inspector->wire, &node->target, q);
}

static void take_page(const struct query *q, const uint8_t *data)
{
	struct visit *v = q->owner;
	struct port_visits *p = &v->port->visits;
	struct inspector *in = v->inspector;

	if (in->trace)
		in->trace(in->context, v->page, q, data);
	if (!data && !q->refused) {
		back_off(v);
		return;
	}
	if (data) {
		page_decode(v->page, data, &v->port->node->visits.abilities,
			    &v->reading);
		p->answered |= (uint8_t)BIT(v->page);
	} else if (v->page >= COUNTS) {
		p->refused |= (uint8_t)BIT(v->page);
		p->refused_at = now_ns();
	}
	v->page++;
	ask_page(v);
}

/* A register does not say whose it is, and a LID can pass to another node. */
static void take_identity(const struct query *q, const uint8_t *data)
{
	struct visit *v = q->owner;

	if (data && identity_decode(data).port_guid == v->port->endpoint->guid)
		ask_page(v);
	else
		back_off(v);
}

void inspector_visit(struct inspector *in, struct map_port *port)
{
	struct map_node *node = port->node;
	struct visit *v = in->visits;

	while (v->port)
		v++;
	in->visiting++;
	*v = (struct visit){ in,
			     port,
			     { port->endpoint->address.lid },
			     node->visits.is_known ? COUNTS : GENERAL_INFO,
			     now_ns(),
			     { node->info.guid, port->seen.num,
			       .module = blank_module() } };
	node->visits.is_visited = true;
	port->visits.answered = 0;
	if (v->start - port->visits.refused_at > REFUSAL_LASTS * in->interval)
		port->visits.refused = 0;
	wire_ask(in->wire, &node->target,
		 (struct query){ BY_LID, NODE_INFO, .address = &v->address,
				 .done = take_identity, .owner = v });
}

static bool can_be_asked(const struct map *map, const struct map_port *port)
{
	return port->node->info.vendor == NVIDIA && has_cage(map, port) &&
	       is_unicast(port->endpoint->address.lid);
}

/* Changes when the link does, or when either end counts an error of the cable. */
static uint64_t news_of(const struct map *map, const struct map_port *port)
{
	const struct map_port *peer = map_peer(map, port);

	return (port->cable_errors * 31 + (peer ? peer->cable_errors : 0)) *
		       31 +
	       port->seen.peer_guid + (port->seen.info.port_state > PORT_DOWN);
}

void inspector_plan(struct inspector *in, int64_t interval)
{
	/* Steps of the golden ratio spread any run of ports evenly. */
	const double golden = 0.6180339887498949;
	int64_t now = now_ns();
	double share = 0;

	for (size_t i = 0; i < in->map->count; i++) {
		struct map_node *node = in->map->nodes[i];

		if (interval != in->interval)
			node->visits.rests_until = node->visits.pause = 0;
		node->visits.wake = node->visits.rests_until;
		for_each_map_port(port, node) {
			struct port_visits *p = &port->visits;
			uint64_t news = news_of(in->map, port);

			if (!can_be_asked(in->map, port))
				continue;
			/* A port that is new on a running fabric has just come up. */
			p->is_urgent |= in->interval &&
					(!p->due || news != p->news);
			p->news = news;
			share = fmod(share + golden, 1);
			if (!p->due || interval != in->interval)
				p->due = now +
					 (int64_t)(share * (double)interval);
		}
	}
	in->interval = interval;
	in->counted = 0;
}

static int64_t due_time(const struct map_port *port)
{
	return port->visits.is_urgent ? 0 : port->visits.due;
}

static void wake_up(struct inspector *in, struct map_node *node, int64_t now)
{
	struct map_port *first = NULL;

	for_each_map_port(port, node)
		if (can_be_asked(in->map, port) &&
		    (!first || due_time(port) < due_time(first)))
			first = port;
	node->visits.wake = first ? due_time(first) : NEVER;
	if (first && node->visits.wake <= now)
		inspector_visit(in, first);
}

static void take_census(struct inspector *in)
{
	memset(in->ports, 0, sizeof(in->ports));
	for (size_t i = 0; i < in->map->count; i++) {
		struct map_node *node = in->map->nodes[i];
		uint8_t trouble = node->info.vendor == NVIDIA ?
					  node->visits.trouble :
					  OTHER_VENDOR;

		for_each_map_port(port, node)
			if (has_cage(in->map, port) && map_peer(in->map, port))
				in->ports[trouble ? trouble :
						    port->visits.outcome]++;
	}
}

int64_t inspector_go_on(struct inspector *in)
{
	int64_t now = now_ns(), next = NEVER;

	for (size_t n = in->map->count; n-- && in->visiting < VISIT_LIMIT;) {
		struct map_node *node =
			in->map->nodes[in->next_node++ % in->map->count];

		if (!node->visits.is_visited && node->visits.wake <= now)
			wake_up(in, node, now);
		if (node->visits.wake < next)
			next = node->visits.wake;
	}
	if (now - in->counted > CENSUS_PERIOD) {
		take_census(in);
		in->counted = now;
	}
	return in->visiting ? now : next;
}
