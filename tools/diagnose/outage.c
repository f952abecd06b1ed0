// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A switch that is out of reach: one finding, with the hosts behind it. */
#include <stdlib.h>

#include "rules.h"

bool manager_is_cut_off(const struct evidence *e)
{
	return get_count(e->snapshot->status, "nodes") == 1;
}

bool switch_is_dead(const struct evidence *e, const struct node *node)
{
	size_t cabled = 0, moved = 0;

	if (node->present || node->info.kind != SWITCH || manager_is_cut_off(e))
		return false;
	for (unsigned int i = 0; i < node_ports(node); i++) {
		const struct port *port = &node->ports[i];

		cabled += port_is_cabled(port);
		moved += port->peer && port->peer->peer &&
			 !port_is_cabled(port);
	}
	return cabled > moved;
}

/* The dead switches to report are those next to what is in sight or asked for. */
static bool is_frontier(const struct evidence *e, struct node *node)
{
	if (!switch_is_dead(e, node))
		return false;
	if (e->scoped && node_is_chosen(e, node))
		return true;
	for_each_port(port, node) {
		const struct node *next =
			port_is_cabled(port) ? port->peer->node : node;

		if (node_is_chosen(e, next) &&
		    (next->present || (e->scoped && next->info.kind == HOST)))
			return true;
	}
	return false;
}

/* Lists the hosts behind a switch, and returns how many switches are too. */
static size_t walk_behind(const struct evidence *e, struct finding *f,
			  bool *claimed)
{
	struct node **queue = NULL;
	size_t n = 0;

	*APPEND(queue, n) = f->port->node;
	for (size_t i = 0; i < n; i++) {
		struct node *node = queue[i];

		for_each_port(port, node) {
			struct node *next =
				port_is_cabled(port) ? port->peer->node : node;

			if (next->present || claimed[next->index])
				continue;
			claimed[next->index] = true;
			if (next->info.kind == SWITCH)
				*APPEND(queue, n) = next;
			else
				finding_affects(f, port->peer);
		}
	}
	free(queue);
	return n - 1;
}

static void say_links(struct finding *f)
{
	const struct port *seen = NULL;
	size_t down = 0;

	for_each_port(port, f->port->node) {
		if (port_is_cabled(port) && port->state == LINK_DOWN &&
		    port->peer->node->present) {
			seen = port->peer;
			down++;
		}
		if (port_is_cabled(port) && port->state_time > f->time)
			f->time = port->state_time;
	}
	say(f, "the switch is unreachable");
	if (down > 1)
		say(f, ", and %zu links to it are down", down);
	else if (seen)
		say(f, ", and its link to %s is down", port_text(seen).s);
}

static void report(const struct evidence *e, struct node *node, bool *claimed,
		   struct findings *findings)
{
	struct finding *f = finding_add(
		findings, CAUSE_SWITCH_DOWN, CRITICAL, node_port(node, 0),
		"Check the switch's power, then its uplinks.");
	size_t switches = walk_behind(e, f, claimed);

	f->weight = (double)f->n_affected;
	say_links(f);
	if (f->n_affected)
		say(f, "; it cuts off %s%zu host%s",
		    e->scoped ? "at least " : "", f->n_affected,
		    plural(f->n_affected));
	if (switches)
		say(f, "; %zu more behind it %s out of sight", switches,
		    switches > 1 ? "are" : "is");
}

void find_dead_switches(const struct evidence *e, struct findings *findings)
{
	const struct fabric *fabric = &e->snapshot->fabric;
	bool *claimed = must(calloc(fabric->count + 1, sizeof(*claimed)));

	for (size_t i = 0; i < fabric->count; i++)
		claimed[i] = is_frontier(e, fabric->entries[i].node);
	for_each_node(node, fabric)
		if (is_frontier(e, node))
			report(e, node, claimed, findings);
	free(claimed);
}
