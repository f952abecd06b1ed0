// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inspector.h"

#include "text.h"

/* A device is left alone for so many times as long as a visit took. */
#define REST 4
/* In intervals: until what was refused is asked for again, and the longest pause. */
#define REFUSAL_LASTS 16
#define LONGEST_PAUSE 8
#define CENSUS_PERIOD (200 * MS)
#define CHIP_PORT_LIMIT 255
#define NEVER INT64_MAX

const char *const outcome_facts[N_OUTCOMES] = {
	"phy_waiting",	   "phy_answering", "phy_other_vendor",
	"phy_unsupported", "phy_refusing",  "phy_slow",
};

static reply_fn take_page, take_chip_port;

static bool is_inside_switch(const struct map_node *node)
{
	return node->info.kind == HOST &&
	       names_aggregation_node(node->description);
}

/* A query of NVIDIA's class to a subnet manager's port crashes it on ibsim. */
static bool is_spared(const struct map_port *port)
{
	return port->endpoint->barred_until ||
	       (port->node->info.kind != SWITCH &&
		endpoint_may_run_manager(port->endpoint));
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

static bool is_outside(const float *values, size_t n, const float limits[2])
{
	for (size_t i = 0; i < n; i++)
		if (values[i] <= limits[LOW] || values[i] >= limits[HIGH])
			return true;
	return false;
}

/* A rate is unknown until the readings have had enough bits to show its limit. */
static enum concern concern_after(enum concern before, const struct phy *phy,
				  uint8_t counted)
{
	const struct module *m = &phy->module;
	bool is_whole = true;

	for (enum ber ber = 0; ber < N_BERS; ber++) {
		if (phy->ber[ber] >= phy->limit[ber])
			return OVER_A_LIMIT;
		if ((counted & BIT(ber)) && !isnan(phy->limit[ber]))
			is_whole &= !isnan(phy->ber[ber]);
	}
	if (is_outside(&m->temperature, 1, m->temperature_limits) ||
	    is_outside(m->rx_power, LANE_LIMIT, m->rx_limits) ||
	    is_outside(m->tx_power, LANE_LIMIT, m->tx_limits))
		return OVER_A_LIMIT;
	return is_whole ? NO_CONCERN : before;
}

/* Without the map of lanes, a light level may be that of the port beside this one. */
static unsigned int known_lanes(const struct map_port *port)
{
	const struct port_info *info = &port->seen.info;

	if (info->port_state <= PORT_DOWN ||
	    !(port->visits.answered & BIT(LANES)))
		return 0;
	return rate_lanes((struct rate){ (uint8_t)info->width });
}

static void finish(struct visit *v)
{
	const unsigned int both = BIT(COUNTS) | BIT(MODULE);
	struct device_visits *d = &v->port->node->visits;
	struct port_visits *p = &v->port->visits;
	struct inspector *in = v->inspector;
	const struct phy *phy = NULL;
	int64_t now = now_ns();

	d->pause = 0;
	d->trouble = WAITING;
	if (!d->abilities.has_registers) {
		d->trouble = UNSUPPORTED;
		end_visit(v, REFUSAL_LASTS * in->interval);
		return;
	}
	d->is_known = true;
	p->outcome = (p->answered & both) ? ANSWERING : REFUSING;
	p->is_urgent = false;
	p->visited_at = now;
	if (p->due <= now)
		p->due = now + in->interval - (now - p->due) % in->interval;
	v->reading.chip = d->abilities.chip;
	keep_lanes(&v->reading.module, known_lanes(v->port));
	if (p->outcome == ANSWERING)
		phy = in->take(in->context, &v->reading);
	if (!phy)
		p->concern = NO_CONCERN;
	else if (v->port->seen.info.port_state > PORT_DOWN)
		p->concern = (uint8_t)concern_after(p->concern, phy,
						    v->reading.counted);
	end_visit(v, 0);
}

static bool needs_chip_port(const struct visit *v)
{
	const struct map_node *node = v->port->node;

	return node->info.kind == SWITCH &&
	       (v->page == LANES || v->falls_back ||
		(node->visits.by_chip_port & BIT(v->page)));
}

static bool is_wanted(const struct visit *v)
{
	const struct map_port *port = v->port;
	const struct device_visits *d = &port->node->visits;

	if (v->page == COUNTS && port->seen.info.port_state == PORT_DOWN)
		return false;
	if (v->page == LANES && !has_light_levels(&v->reading.module))
		return false;
	return page_is_offered(v->page, &d->abilities) &&
	       !(port->visits.refused & BIT(v->page));
}

static void next_page(struct visit *v)
{
	v->page++;
	v->falls_back = false;
}

static void note_refusal(struct visit *v)
{
	if (v->page < COUNTS)
		return;
	v->port->visits.refused |= (uint8_t)BIT(v->page);
	v->port->visits.refused_at = now_ns();
}

static void ask(struct visit *v, struct mad_query q, reply_fn *done)
{
	q.address = &v->address;
	q.done = done;
	q.owner = v;
	wire_ask(v->inspector->wire, &v->port->node->target, q);
}

static struct register_port register_port(const struct visit *v)
{
	if (v->port->node->info.kind != SWITCH)
		return (struct register_port){ 1, true };
	if (needs_chip_port(v))
		return (struct register_port){ v->port->visits.chip_port,
					       true };
	return (struct register_port){ v->port->seen.num, false };
}

/*
 * A switch maps only from its chip's numbers, so they are tried one by one. It may
 * refuse an unused one with any status, so no refusal ends the search.
 */
static void ask_page(struct visit *v)
{
	const struct device_visits *d = &v->port->node->visits;

	for (; v->page < N_PAGES; next_page(v)) {
		if (!is_wanted(v))
			continue;
		if (register_port(v).num ||
		    d->chip_ports_asked < CHIP_PORT_LIMIT)
			break;
		note_refusal(v);
	}
	if (v->page == N_PAGES)
		finish(v);
	else if (v->inspector->paused)
		end_visit(v, 0);
	else if (!register_port(v).num)
		ask(v, chip_port_query(d->chip_ports_asked + 1),
		    take_chip_port);
	else
		ask(v,
		    page_query(v->page, register_port(v),
			       d->abilities.has_microwatts),
		    take_page);
}

static void take_chip_port(const struct mad_query *q, const uint8_t *data)
{
	struct visit *v = q->owner;
	struct map_node *node = v->port->node;
	unsigned int num = data ? chip_port_decode(data) : 0;

	if (!data && !q->refused) {
		back_off(v);
		return;
	}
	node->visits.chip_ports_asked++;
	if (num && num <= node->info.last_port &&
	    !node->ports[num].visits.chip_port)
		node->ports[num].visits.chip_port =
			node->visits.chip_ports_asked;
	ask_page(v);
}

static void take_page(const struct mad_query *q, const uint8_t *data)
{
	struct visit *v = q->owner;
	struct device_visits *d = &v->port->node->visits;

	if (!data && !q->refused) {
		back_off(v);
		return;
	}
	if (data) {
		page_decode(v->page, data, &d->abilities, &v->reading);
		v->port->visits.answered |= (uint8_t)BIT(v->page);
		if (v->falls_back)
			d->by_chip_port |= (uint8_t)BIT(v->page);
		next_page(v);
	} else if (v->page >= COUNTS && !register_port(v).is_chip_port) {
		v->falls_back = true;
	} else {
		note_refusal(v);
		next_page(v);
	}
	ask_page(v);
}

/* A register does not say whose it is, and a LID can pass to another node. */
static void take_identity(const struct mad_query *q, const uint8_t *data)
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
			     { port->endpoint->address.lid,
			       .guid = port->endpoint->guid },
			     node->visits.is_known ? COUNTS : GENERAL_INFO,
			     .start = now_ns(),
			     .reading = { node->info.guid, port->seen.num,
					  .module = blank_module() } };
	node->visits.is_visited = true;
	port->visits.answered = 0;
	if (v->start - port->visits.refused_at > REFUSAL_LASTS * in->interval)
		port->visits.refused = 0;
	wire_ask(in->wire, &node->target,
		 (struct mad_query){ BY_LID, IB_ATTR_NODE_INFO,
				     .address = &v->address,
				     .done = take_identity, .owner = v });
}

static bool can_be_asked(const struct map *map, const struct map_port *port)
{
	return port->node->info.vendor == NVIDIA && has_cage(map, port) &&
	       is_unicast(port->endpoint->address.lid) && !is_spared(port);
}

/* Changes when the link does, or when either end counts an error of the cable. */
static uint64_t news_of(const struct map *map, const struct map_port *port)
{
	const struct map_port *peer = map_peer(map, port);
	const uint64_t errors[] = { port->cable_errors,
				    peer ? peer->cable_errors : 0 };

	return hash_bytes(map_link_mark(map, port), errors, sizeof(errors));
}

/* A port that is new on a running fabric has just come up, and so has news too. */
static void take_news(const struct inspector *in, struct map_port *port)
{
	struct port_visits *p = &port->visits;
	uint64_t news = news_of(in->map, port);
	uint64_t link_mark = map_link_mark(in->map, port);

	if (in->interval && news != p->news)
		p->is_urgent = true;
	if (in->interval && link_mark != p->link_mark && !p->concern)
		p->concern = HAS_DROPPED;
	p->news = news;
	p->link_mark = link_mark;
}

static int by_concern(const void *x, const void *y)
{
	const struct port_visits *a = *(struct port_visits *const *)x;
	const struct port_visits *b = *(struct port_visits *const *)y;

	return a->concern != b->concern ? COMPARE(b->concern, a->concern) :
					  COMPARE(a->visited_at, b->visited_at);
}

static void hurry_concerns(struct inspector *in)
{
	struct port_visits **list = NULL;
	size_t n = 0;

	for (size_t i = 0; i < in->map->count; i++) {
		for_each_map_port(port, in->map->nodes[i]) {
			if (!port->visits.concern ||
			    !can_be_asked(in->map, port) ||
			    port->seen.info.port_state <= PORT_DOWN)
				continue;
			if (n % CONCERN_LIMIT == 0)
				list = must(reallocarray(list,
							 n + CONCERN_LIMIT,
							 sizeof(*list)));
			list[n++] = &port->visits;
		}
	}
	if (n > CONCERN_LIMIT)
		qsort(list, n, sizeof(*list), by_concern);
	for (size_t i = 0; i < n && i < CONCERN_LIMIT; i++)
		list[i]->is_urgent = true;
	free(list);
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

			if (!can_be_asked(in->map, port))
				continue;
			take_news(in, port);
			share = fmod(share + golden, 1);
			if (!p->due || interval != in->interval)
				p->due = now +
					 (int64_t)(share * (double)interval);
		}
	}
	hurry_concerns(in);
	in->interval = interval;
	in->counted = 0;
}

void inspector_hurry(struct inspector *in)
{
	for (size_t i = 0; i < in->map->count; i++)
		for_each_map_port(port, in->map->nodes[i])
			port->visits.is_urgent = can_be_asked(in->map, port);
}

bool inspector_is_behind(const struct inspector *in)
{
	for (size_t i = 0; i < in->map->count; i++)
		for_each_map_port(port, in->map->nodes[i])
			if (port->visits.is_urgent &&
			    !port->node->visits.trouble &&
			    can_be_asked(in->map, port))
				return true;
	return false;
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

void inspector_take_census(struct inspector *in)
{
	memset(in->ports, 0, sizeof(in->ports));
	for (size_t i = 0; i < in->map->count; i++) {
		struct map_node *node = in->map->nodes[i];
		uint8_t trouble = node->info.vendor == NVIDIA ?
					  node->visits.trouble :
					  OTHER_VENDOR;

		for_each_map_port(port, node)
			if (has_cage(in->map, port) &&
			    map_peer(in->map, port) && !is_spared(port))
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
		inspector_take_census(in);
		in->counted = now;
	}
	return in->visiting ? now : next;
}
