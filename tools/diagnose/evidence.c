// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "evidence.h"

static const struct port *leading_end(const struct port *port)
{
	return port_is_cabled(port) && !port_leads(port, port->peer) ?
		       port->peer :
		       port;
}

size_t node_index(const struct evidence *e, const struct node *node)
{
	return fabric_seek(&e->view->fabric, node->info.guid);
}

size_t port_index(const struct evidence *e, const struct port *port)
{
	return e->first_cable[node_index(e, port->node)] +
	       (size_t)(port - port->node->ports);
}

struct cable *cable_at(const struct evidence *e, const struct port *port)
{
	return &e->cables[port_index(e, leading_end(port))];
}

static void read_limits(struct evidence *e)
{
	const json_t *limits = json_object_get(
		json_object_get(e->view->status, "settings"), "diagnose");

	for (int i = 0; i < N_TOLERANCES; i++) {
		double limit = get_real(limits, tolerances[i].name);

		e->limit[i] = limit > 0 ? limit : tolerances[i].standard;
	}
}

void evidence_init(struct evidence *e, const struct view *view)
{
	size_t n_nodes = 0;

	*e = (struct evidence){ .view = view };
	read_limits(e);
	for_each_node(node, &view->fabric) {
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

static const struct port *find_end(const struct evidence *e,
				   const json_t *event, const char *key)
{
	const json_t *end = json_object_get(event, key);

	return node_port(fabric_find(&e->view->fabric, get_guid(end, "guid")),
			 (unsigned int)get_count(end, "num"));
}

static void add_errors(struct cable *cable, const struct port *port,
		       const json_t *event)
{
	struct incident *i = APPEND(cable->incidents, cable->n_incidents);
	uint64_t delta[N_COUNTERS];

	i->to = get_ms(event, "time");
	i->from = i->to - get_ms(event, "interval");
	i->end = port != cable->ends[0];
	i->flags = (uint8_t)get_flags(event, "flags");
	get_counters(event, "delta", delta);
	for_each_counter(c, ERROR_COUNTERS)
		i->amount[c] = (uint32_t)delta[c];
}

static void add_link_event(struct cable *cable, const json_t *event)
{
	const char *what = get_text(event, "event");
	int64_t time = get_ms(event, "time");
	size_t n = cable->n_incidents;

	if (!strcmp(what, "down")) {
		*APPEND(cable->incidents, cable->n_incidents) =
			(struct incident){ time, time, .outage = true };
	} else if (!strcmp(what, "up")) {
		while (n && !cable->incidents[n - 1].outage)
			n--;
		if (n &&
		    cable->incidents[n - 1].to == cable->incidents[n - 1].from)
			cable->incidents[n - 1].to = time;
	}
}

void evidence_add(json_t *event, void *evidence)
{
	const struct port *port = find_end(evidence, event, "port");

	/* What happened with another peer says nothing of today's cable. */
	if (!port || (get_flags(event, "flags") & BIT(FLAG_PEER_CHANGED)) ||
	    (port->peer && port->peer != find_end(evidence, event, "peer")) ||
	    (port->peer && !port_is_cabled(port)))
		return;
	if (is_type(event, "errors"))
		add_errors(cable_at(evidence, port), port, event);
	else
		add_link_event(cable_at(evidence, port), event);
}

bool cable_is_chosen(const struct cable *cable)
{
	return (cable->ends[0] && cable->ends[0]->node->marked) ||
	       (cable->ends[1] && cable->ends[1]->node->marked);
}

bool cable_has_host(const struct cable *cable)
{
	return cable->ends[1] && cable->ends[1]->node->info.kind == HOST;
}

uint64_t incident_sum(const struct incident *incident, uint32_t set)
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
		      uint32_t set)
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
