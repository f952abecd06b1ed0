// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "evidence.h"

#include <stdlib.h>

static const struct port *leading_end(const struct port *port)
{
	return port_is_cabled(port) && !port_leads(port, port->peer) ?
		       port->peer :
		       port;
}

size_t port_index(const struct evidence *e, const struct port *port)
{
	return e->first_cable[port->node->index] +
	       (size_t)(port - port->node->ports);
}

struct cable *cable_at(const struct evidence *e, const struct port *port)
{
	return &e->cables[port_index(e, leading_end(port))];
}

void evidence_init(struct evidence *e, const struct snapshot *snapshot)
{
	size_t n_nodes = 0;

	*e = (struct evidence){ .snapshot = snapshot,
				.limit = snapshot->limit };
	for_each_node(node, &snapshot->fabric) {
		*APPEND(e->first_cable, n_nodes) = e->n_cables;
		for_each_port(port, node) {
			struct cable *cable = APPEND(e->cables, e->n_cables);

			if (leading_end(port) != port)
				continue;
			cable->ends[0] = port;
			cable->ends[1] = port_is_cabled(port) ? port->peer :
								NULL;
		}
	}
}

void evidence_free(struct evidence *e)
{
	while (e->n_cables)
		free(e->cables[--e->n_cables].incidents);
	free(e->cables);
	free(e->first_cable);
}

static const struct port *find_end(const struct evidence *e, struct end end)
{
	return node_port(fabric_find(&e->snapshot->fabric, end.guid), end.num);
}

/* Keeps the incidents in order, though a clock may have been set back. */
static struct incident *add_incident(struct cable *cable, int64_t time)
{
	struct incident *i = APPEND(cable->incidents, cable->n_incidents);

	for (; i > cable->incidents && i[-1].to > time; i--)
		i[0] = i[-1];
	*i = (struct incident){ time, time };
	return i;
}

static void add_errors(struct cable *cable, const struct port *port,
		       const struct event *event)
{
	struct incident *i = add_incident(cable, event->time);

	i->from -= event->interval_ms;
	i->end = port != cable->ends[0];
	i->flags = event->flags;
	for_each_counter(c, ERROR_COUNTERS)
		i->amount[c] = (uint32_t)event->amount[c];
}

static void add_link_event(struct cable *cable, const struct event *event)
{
	size_t n = cable->n_incidents;

	if (event->change == WENT_DOWN) {
		add_incident(cable, event->time)->outage = true;
	} else if (event->change == CAME_UP) {
		while (n && !cable->incidents[n - 1].outage)
			n--;
		if (n &&
		    cable->incidents[n - 1].to == cable->incidents[n - 1].from)
			cable->incidents[n - 1].to = event->time;
	}
}

void evidence_add(const struct event *event, void *evidence)
{
	const struct port *port = find_end(evidence, event->port);

	/* What happened with another peer says nothing of today's cable. */
	if (!port || (event->flags & BIT(FLAG_PEER_CHANGED)) ||
	    (port->peer && port->peer != find_end(evidence, event->peer)) ||
	    (port->peer && !port_is_cabled(port)))
		return;
	if (event->type == EVENT_ERRORS)
		add_errors(cable_at(evidence, port), port, event);
	else
		add_link_event(cable_at(evidence, port), event);
}

bool node_is_chosen(const struct evidence *e, const struct node *node)
{
	return e->snapshot->chosen[node->index];
}

bool cable_is_chosen(const struct evidence *e, const struct cable *cable)
{
	return (cable->ends[0] && node_is_chosen(e, cable->ends[0]->node)) ||
	       (cable->ends[1] && node_is_chosen(e, cable->ends[1]->node));
}

bool cable_has_host(const struct cable *cable)
{
	return cable->ends[1] && cable->ends[1]->node->info.kind == HOST;
}

uint64_t incident_sum(const struct incident *incident, counter_set set)
{
	uint64_t sum = 0;

	for_each_counter(c, set & ERROR_COUNTERS)
		sum += incident->amount[c];
	return sum;
}

void tally_add(struct tally *tally, const struct incident *incident,
	       uint64_t amount)
{
	if (!amount)
		return;
	tally->sum += amount;
	tally->last = incident->to;
	tally->flags |= incident->flags;
}

struct tally tally_at(const struct cable *cable, const struct port *port,
		      counter_set set)
{
	struct tally tally = { 0 };

	for_each_incident(i, cable)
		if (cable->ends[i->end] == port)
			tally_add(&tally, i, incident_sum(i, set));
	return tally;
}

struct drops drops_of(const struct cable *cable)
{
	struct drops d = { 0 };

	for_each_incident(i, cable) {
		uint64_t *witness = i->outage ? &d.events : &d.counted[i->end];
		uint32_t n =
			(i->outage ? 1 : i->amount[LINK_DOWNED]) - i->restart;

		*witness += n;
		if (*witness > d.most)
			d.most = *witness;
		if (n)
			d.last = i->outage ? i->from : i->to;
	}
	return d;
}
