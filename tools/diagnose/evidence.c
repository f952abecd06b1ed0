// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "evidence.h"

#include <stdlib.h>

#include "marked.h"
#include "protocol.h"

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

const struct rises *rises_at(const struct evidence *e, const struct port *port)
{
	const struct cable *cable = cable_at(e, port);

	return &cable->rises[port != cable->ends[0]];
}

const struct port *signal_port(const struct cable *cable,
			       const struct signal *s)
{
	const struct place *p = &cable->past->place;

	return cable->ends[cable->ends[0]->node->info.guid != p->guid[s->end] ||
			   cable->ends[0]->num != p->num[s->end]];
}

bool cable_has_host(const struct cable *cable)
{
	return cable->ends[1] && is_adapter(cable->ends[1]->node);
}

static void list_drops(const struct evidence *e, struct cable *cable)
{
	struct drops *seen = &cable->drops[LINK_EVENTS];

	for (int end = 0; end < 2; end++) {
		struct drops *counted = &cable->drops[end];

		if (!(cable->rises[end].counters & COUNTER(LINK_DOWNED)))
			continue;
		for_each_rise(r, &cable->rises[end])
			if (r->counter == LINK_DOWNED && !r->excused)
				*APPEND(counted->list, counted->count) =
					(struct drop){ r->time - r->interval_ms,
						       r->time, r->amount, r };
	}
	for_each_spell(s, &cable->past->outages)
		if (s->from >= e->since && s->from <= e->until && !s->excused)
			*APPEND(seen->list, seen->count) = (struct drop){
				s->from, s->to > s->from ? s->to : s->from, 1
			};
}

static void add_past(const struct evidence *e, struct cable *cable)
{
	for (int end = 0; end < 2 && cable->ends[end]; end++) {
		cable->rises[end] = past_rises(cable->past, cable->ends[end],
					       e->since, e->until);
		for_each_rise(r, &cable->rises[end])
			r->excused = false;
	}
	for_each_spell(s, &cable->past->outages)
		s->excused = false;
	for_each_spell(s, &cable->past->slow)
		s->excused = false;
	for_each_signal(s, &cable->past->signals)
		s->excused = false;
	excuse_marked_times(e, cable);
	list_drops(e, cable);
}

/* A host can be in sight through another subnet than the one that this port is in. */
bool switch_is_frontier(const struct evidence *e, struct node *node)
{
	if (node->present || node->info.kind != SWITCH || manager_is_cut_off(e))
		return false;
	for_each_port(port, node)
		if (port_is_cabled(port) && port->peer->node->present &&
		    (port->peer->node->info.kind == SWITCH ||
		     port->peer->info.port_state != PORT_UNSEEN))
			return true;
	return false;
}

static void find_dead(struct evidence *e)
{
	struct node **queue = NULL;
	size_t n = 0;

	e->dead = NEW_ARRAY(bool, e->snapshot->fabric.count);
	for_each_node(node, &e->snapshot->fabric)
		if ((e->dead[node->index] = switch_is_frontier(e, node)))
			*APPEND(queue, n) = node;
	for (size_t i = 0; i < n; i++) {
		struct node *node = queue[i];

		for_each_port(port, node) {
			struct node *next =
				port_is_cabled(port) ? port->peer->node : node;

			if (next->present || next->info.kind != SWITCH ||
			    e->dead[next->index])
				continue;
			e->dead[next->index] = true;
			*APPEND(queue, n) = next;
		}
	}
	free(queue);
}

void evidence_init(struct evidence *e, const struct snapshot *s,
		   const struct memory *memory, const struct past *past,
		   int64_t since, int64_t until)
{
	*e = (struct evidence){ s,
				memory,
				s->limit,
				since,
				until,
				group_hosts(&s->fabric),
				&past->digest };
	find_dead(e);
	e->first_cable = NEW_ARRAY(size_t, s->fabric.count);
	for_each_node(node, &s->fabric) {
		e->first_cable[node->index] = e->n_cables;
		e->n_cables += node_ports(node);
	}
	e->cables = NEW_ARRAY(struct cable, e->n_cables);
	for_each_node(node, &s->fabric) {
		for_each_port(port, node) {
			struct cable *cable = &e->cables[port_index(e, port)];

			if (leading_end(port) != port)
				continue;
			cable->ends[0] = port;
			cable->ends[1] = port_is_cabled(port) ? port->peer :
								NULL;
			cable->past = past_at(past, port);
			if (cable->past)
				add_past(e, cable);
		}
	}
}

void evidence_free(struct evidence *e)
{
	for_each_cable(cable, e) {
		for (int witness = 0; witness < N_WITNESSES; witness++)
			free(cable->drops[witness].list);
	}
	free(e->cables);
	free(e->first_cable);
	free(e->hosts);
	free(e->dead);
}

struct drops drops_from(const struct drops *drops, int64_t time)
{
	size_t low = 0, high = drops->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (drops->list[middle].to < time)
			low = middle + 1;
		else
			high = middle;
	}
	return (struct drops){ low < drops->count ? drops->list + low : NULL,
			       drops->count - low };
}

bool dropped_during(const struct cable *cable, int64_t from, int64_t to)
{
	for (int witness = 0; witness < N_WITNESSES; witness++) {
		const struct drop *d =
			drops_from(&cable->drops[witness], from).list;

		if (d && d->from <= to)
			return true;
	}
	return false;
}

static bool counts(const struct rise *r, counter_set set)
{
	return (set & COUNTER(r->counter)) && !r->excused;
}

struct tally tally_of(const struct rises *rises, counter_set set)
{
	struct tally tally = { 0 };

	if (!(rises->counters & set))
		return tally;
	for_each_rise(r, rises) {
		if (!counts(r, set))
			continue;
		tally.sum += r->amount;
		tally.first = tally.first ? tally.first : r->time;
		tally.last = r->time;
		tally.flags |= r->flags;
	}
	return tally;
}

/* Of a reading that covers more than the span, only its share is certain. */
static double share(const struct rise *r, counter_set set, int64_t span)
{
	if (!counts(r, set))
		return 0;
	return r->interval_ms <= span ?
		       r->amount :
		       r->amount * (double)span / r->interval_ms;
}

double peak_of(const struct rises *rises, counter_set set, int64_t span)
{
	const struct rise *oldest = rises->list;
	double sum = 0, most = 0;

	if (!(rises->counters & set))
		return 0;
	for_each_rise(r, rises) {
		sum += share(r, set, span);
		while (oldest < r && oldest->time <= r->time - span)
			sum -= share(oldest++, set, span);
		most = sum > most ? sum : most;
	}
	return most;
}

bool is_watched(const struct port *port)
{
	return port->meter->known && port->missed < MISSES_TO_REPORT;
}

bool manager_is_cut_off(const struct evidence *e)
{
	return get_count(e->snapshot->status, "nodes") == 1;
}
