// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "devices.h"

#include "text.h"

#define AT_ONCE 128
#define TIME_IN_A_PASS (5 * SECOND)
#define LONGEST_PAUSE 256 /* passes */

static reply_fn take_port_info, take_general_info;

static uint64_t link_marks(const struct map *map, struct map_node *node)
{
	uint64_t marks = HASH_SEED;

	for_each_map_port(port, node) {
		uint64_t mark = map_link_mark(map, port);

		marks = hash_bytes(marks, &mark, sizeof(mark));
	}
	return marks;
}

static bool may_be_asked(const struct devices *d, const struct map_port *port)
{
	const struct endpoint *e = port->endpoint;

	return e->is_confirmed && e->knows_agent &&
	       (!endpoint_may_run_manager(e) ||
		(port->node->info.kind == SWITCH && d->asks_managing_switch));
}

/* The port at which to ask a node now, or NULL if it is not to be asked. */
static struct map_port *port_to_ask(const struct devices *d,
				    struct map_node *node)
{
	if (node->info.vendor != NVIDIA || d->pass < node->report.not_before ||
	    names_aggregation_node(node->description) ||
	    node->report.link_marks == link_marks(d->map, node))
		return NULL;
	for_each_map_port(port, node)
		if (map_port_is_addressable(d->map, port) &&
		    may_be_asked(d, port))
			return port;
	return NULL;
}

static void ask(struct devices *d, struct map_port *port, struct mad_query q)
{
	q.address = &port->endpoint->by_lid;
	q.owner = d;
	q.subject = port;
	wire_ask(d->wire, &port->node->target, q);
}

/* PortInfo comes first, as a subnet manager may have started since we last looked. */
static void ask_next(struct devices *d)
{
	struct map_port *port = NULL;

	while (!port && d->next_node < d->map->count && now_ns() < d->deadline)
		port = port_to_ask(d, d->map->nodes[d->next_node++]);
	if (port)
		ask(d, port,
		    (struct mad_query){ BY_LID, IB_ATTR_PORT_INFO,
					port->seen.num,
					.done = take_port_info });
}

static void take_port_info(const struct mad_query *q, const uint8_t *data)
{
	struct map_port *port = q->subject;

	if (data)
		endpoint_update(port->endpoint, data);
	if (data && may_be_asked(q->owner, port))
		ask(q->owner, port,
		    (struct mad_query){ TO_VENDOR, GENERAL_INFO_ATTRIBUTE,
					.done = take_general_info });
	else
		ask_next(q->owner);
}

/* A device that is silent may only be starting, so its pause begins short. */
static void back_off(struct report_schedule *s, uint32_t pass, bool refused)
{
	s->pause = s->pause ? 2 * s->pause : 1;
	if (refused || s->pause > LONGEST_PAUSE)
		s->pause = LONGEST_PAUSE;
	s->not_before = pass + s->pause;
}

static void take_general_info(const struct mad_query *q, const uint8_t *data)
{
	struct map_node *node = ((struct map_port *)q->subject)->node;
	struct devices *d = q->owner;

	if (data) {
		struct general_info info = general_info_decode(data);

		node->report =
			(struct report_schedule){ link_marks(d->map, node) };
		d->take(d->context, node->info.guid, &info);
	} else {
		back_off(&node->report, d->pass, q->refused);
	}
	ask_next(d);
}

void devices_start(struct devices *d)
{
	d->deadline = now_ns() + TIME_IN_A_PASS;
	for (int i = 0; i < AT_ONCE; i++)
		ask_next(d);
}
