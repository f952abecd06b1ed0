/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The step from one run to the next, which the files behind capture_follow() share. */
#ifndef IBWATCH_SEQUEL_H
#define IBWATCH_SEQUEL_H

#include "readers.h"

struct sequel {
	struct capture *run;
	const struct capture *before; /* empty for the first run */
	int64_t start; /* of the run: its first reading of the counters */
	struct {
		struct event *list;
		size_t count;
	} events;
};

/* The port of that node and number in another run, or NULL; also for no port. */
static inline struct port *same_port(const struct capture *run,
				     const struct port *port)
{
	return port ? node_port(fabric_find(&run->fabric,
					    port->node->info.guid),
				port->num) :
		      NULL;
}

/* Whether a port's last known peer was another in the run before. */
static inline bool has_new_peer(const struct sequel *s, const struct port *port)
{
	const struct port *was = same_port(s->before, port);

	return was && was->peer && same_port(s->run, was->peer) != port->peer;
}

/* Adds an event, whose address is valid until the next. They may come in any order. */
static inline struct event *tell(struct sequel *s, enum event_type type,
				 const struct port *port, int64_t time)
{
	struct event *event = PUSH(&s->events);

	*event = blank_event(type);
	event->seq = s->events.count;
	event->time = time;
	event->port = port_end(port);
	event->peer = port_end(port->peer);
	return event;
}

/* Adds the nodes and cables that have gone, and tells how the links have changed. */
void follow_cabling(struct sequel *s);
/* Tells what the counters held at first and how they rose, and keeps their totals. */
void follow_counters(struct sequel *s);

#endif
