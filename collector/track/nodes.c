// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which nodes the port table holds, and what they are called. */
#include <stdio.h>
#include <stdlib.h>

#include "private.h"
#include "forwarding.h"
#include "text.h"

#define DESCRIPTION_LIMIT 64
/* Absent nodes may have this many ports, or as many as were ever in sight. */
#define ABSENT_PORTS_FLOOR 4096

static void copy_clean(char *to, size_t limit, const char *from)
{
	*(char *)mempcpy(to, from, strnlen(from, limit)) = '\0';
	text_clean(to);
}

/* A failure leaves the node as it was. */
static bool rename_node(struct tracker *t, struct node *node,
			const struct topology_node *from)
{
	char name[NAME_LIMIT + 1], description[DESCRIPTION_LIMIT + 1];
	char *copy, *description_copy;
	bool differs;

	/* A node that returns keeps its name until it tells another. */
	if (node->name && !from->name)
		return true;
	copy_clean(name, NAME_LIMIT, from->name ? from->name : UNKNOWN_NAME);
	copy_clean(description, DESCRIPTION_LIMIT,
		   from->name ? from->description : UNKNOWN_NAME);
	if (node->name && !strcmp(node->name, name) &&
	    !strcmp(node->description ? node->description : node->name,
		    description))
		return true;

	copy = strdup(name);
	differs = strcmp(name, description) != 0;
	description_copy = differs ? strdup(description) : NULL;
	if (!copy || (differs && !description_copy)) {
		free(copy);
		free(description_copy);
		return false;
	}
	free(node->name);
	free(node->description);
	node->name = copy;
	node->description = description_copy;
	t->rules_changed = true;
	note_change(t, true);
	return true;
}

static bool is_to_remove(const struct node *node)
{
	return tracked_node(node)->to_remove;
}

static bool is_half_made(const struct node *node)
{
	return !node->name;
}

static struct node *add_node(struct fabric *fabric,
			     const struct node_info *info)
{
	struct node *node = fabric_add(fabric, info);

	if (node)
		node->own =
			calloc(1, sizeof(struct tracked_node) +
					  node_ports(node) *
						  sizeof(struct tracked_port));
	if (!node || !node->own)
		return NULL;
	tracked_node(node)->rule = EXPECT_LIMIT;
	return node;
}

/* Splitting a switch's ports changes their number, and what each one means. */
static void remove_reshaped(struct tracker *t, const struct topology *topology)
{
	struct fabric *fabric = &t->fabric;
	bool any = false;

	for (size_t i = 0; i < topology->n_nodes; i++) {
		const struct node_info *info = &topology->nodes[i].info;
		struct node *node = fabric_find(fabric, info->guid);

		if (node && (node->info.kind != info->kind ||
			     node->info.last_port != info->last_port))
			any = tracked_node(node)->to_remove = true;
	}
	note_change(t, any);
	if (any)
		fabric_remove(fabric, is_to_remove);
}

static void set_info(struct tracker *t, struct node *node,
		     const struct node_info *info)
{
	const struct node_info *old = &node->info;

	note_change(t, old->system_guid != info->system_guid ||
			       old->vendor != info->vendor ||
			       old->device != info->device ||
			       old->enhanced_port0 != info->enhanced_port0);
	node->info = *info;
}

bool nodes_update(struct tracker *t, const struct topology *topology)
{
	bool complete = true;

	remove_reshaped(t, topology);
	for (size_t i = 0; i < topology->n_nodes; i++) {
		const struct topology_node *from = &topology->nodes[i];
		struct node *node = fabric_find(&t->fabric, from->info.guid);

		if (!node)
			node = add_node(&t->fabric, &from->info);
		if (node && rename_node(t, node, from))
			set_info(t, node, &from->info);
		else
			complete = false;
	}
	fabric_sort(&t->fabric);
	if (!complete)
		fabric_remove(&t->fabric, is_half_made);
	return complete;
}

bool nodes_take_routes(struct tracker *t, const struct topology *topology)
{
	bool changed = !t->status.routings, complete = true;
	int64_t now = unix_ms();

	for (size_t i = 0; i < topology->n_nodes; i++) {
		const struct topology_node *from = &topology->nodes[i];
		struct node *node =
			from->n_routes ?
				fabric_find(&t->fabric, from->info.guid) :
				NULL;

		if (!node)
			continue;
		tracked_node(node)->has_routes = true;
		if (node->routes &&
		    routes_equal(node->routes, from->routes, from->n_routes,
				 from->is_adaptive))
			continue;
		free(node->routes);
		node->routes = routes_create(from->info.guid, from->routes,
					     from->n_routes, from->is_adaptive);
		if (node->routes)
			node->routes->since = now;
		complete &= !!node->routes;
		changed = true;
	}
	for_each_node(node, &t->fabric) {
		if (node->routes && !tracked_node(node)->has_routes) {
			free(node->routes);
			node->routes = NULL;
			changed = true;
		}
		tracked_node(node)->has_routes = false;
	}
	t->status.routes_time = topology->time;
	t->status.routings += changed;
	return complete;
}

/* Marks the absent nodes, except those that a port in sight has as its peer. */
static size_t mark_forgettable(struct fabric *fabric)
{
	size_t ports = 0;

	for_each_node(node, fabric)
		tracked_node(node)->to_remove = !node->present;
	for_each_node(node, fabric)
		for_each_port(port, node)
			if (node->present && port->peer)
				tracked_node(port->peer->node)->to_remove =
					false;
	for_each_node(node, fabric)
		ports += is_to_remove(node) ? node_ports(node) : 0;
	return ports;
}

static int latest_first(const void *a, const void *b)
{
	const struct fabric_entry *x = a, *y = b;

	return COMPARE(tracked_node(y->node)->seen,
		       tracked_node(x->node)->seen);
}

/* Unmarks the nodes that were seen last, up to a number of ports. */
static void spare_latest(struct fabric *fabric, size_t limit)
{
	size_t ports = 0;

	/* fabric_remove() sorts the table by GUID again. */
	qsort(fabric->entries, fabric->count, sizeof(*fabric->entries),
	      latest_first);
	for_each_node(node, fabric) {
		ports += is_to_remove(node) ? node_ports(node) : 0;
		if (ports <= limit)
			tracked_node(node)->to_remove = false;
	}
}

void nodes_forget(struct tracker *t)
{
	size_t present = 0, before = t->fabric.count, limit;

	for_each_node(node, &t->fabric)
		present += node->present ? node_ports(node) : 0;
	if (present > t->peak_ports)
		t->peak_ports = present;
	limit = t->peak_ports > ABSENT_PORTS_FLOOR ? t->peak_ports :
						     ABSENT_PORTS_FLOOR;
	if (t->fabric.n_ports - present <= limit ||
	    mark_forgettable(&t->fabric) <= limit)
		return;
	/* A quarter is left free, so that this is seldom needed. */
	spare_latest(&t->fabric, limit / 4 * 3);
	fabric_remove(&t->fabric, is_to_remove);
	t->status.nodes_forgotten += before - t->fabric.count;
	note_change(t, true);
}
