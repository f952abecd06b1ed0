// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "nodes.h"

#include <stdio.h>
#include <stdlib.h>

#include <jansson.h>

#include "text.h"

/* OpenSM's word for a node that has not told its name yet. */
#define NO_NAME "<unknown>"

/* A failure leaves the node as it was. */
static bool rename_node(struct watch *w, struct node *node,
			const struct snapshot_node *from)
{
	char name[NAME_LIMIT + 1], description[65];
	char *copy, *description_copy, *json_name;
	json_t *json;

	/* A node that returns keeps its name until it tells another. */
	if (node->name && !from->name)
		return true;
	stpcpy(name, from->name ? from->name : NO_NAME);
	stpcpy(description, from->name ? from->description : NO_NAME);
	text_clean(name);
	text_clean(description);
	if (node->name && !strcmp(node->name, name) &&
	    !strcmp(node->description, description))
		return true;

	json = json_string(name);
	json_name = json ? json_dumps(json, JSON_ENCODE_ANY) : NULL;
	json_decref(json);
	copy = strdup(name);
	description_copy = strdup(description);
	if (!json_name || !copy || !description_copy) {
		free(json_name);
		free(copy);
		free(description_copy);
		return false;
	}
	free(node->json_name);
	free(node->name);
	free(node->description);
	node->json_name = json_name;
	node->name = copy;
	node->description = description_copy;
	node->rule = settings_find_rule(&w->settings, name);
	w->topology.rules_changed = true;
	return true;
}

/* Splitting a switch's ports changes their number, and what each one means. */
static void remove_reshaped(struct fabric *fabric,
			    const struct snapshot *snapshot)
{
	bool any = false;

	for (size_t i = 0; i < snapshot->n_nodes; i++) {
		const struct node_info *info = &snapshot->nodes[i].info;
		struct node *node = fabric_find(fabric, info->guid);

		if (node && (node->info.kind != info->kind ||
			     node->info.last_port != info->last_port))
			any = node->marked = true;
	}
	if (any)
		fabric_remove_marked(fabric);
}

bool nodes_update(struct watch *w, const struct snapshot *snapshot)
{
	bool complete = true;

	remove_reshaped(&w->fabric, snapshot);
	for (size_t i = 0; i < snapshot->n_nodes; i++) {
		const struct snapshot_node *from = &snapshot->nodes[i];
		struct node *node = fabric_find(&w->fabric, from->info.guid);

		if (!node)
			node = fabric_add(&w->fabric, &from->info);
		if (node && rename_node(w, node, from)) {
			node->info = from->info;
			continue;
		}
		complete = false;
		if (node)
			node->marked = !node->name;
	}
	fabric_sort(&w->fabric);
	if (!complete)
		fabric_remove_marked(&w->fabric);
	return complete;
}

void nodes_match_rules(struct watch *w)
{
	for_each_node(node, &w->fabric)
		node->rule = settings_find_rule(&w->settings, node->name);
}

/*
 * Marks the absent nodes that were last seen by a time, and returns their
 * ports. One that a port in sight remembers as its peer is spared.
 */
static size_t mark_absent(struct fabric *fabric, int64_t seen_by)
{
	size_t ports = 0;

	for_each_node(node, fabric)
		node->marked = !node->present && node->seen <= seen_by;
	for_each_node(node, fabric)
		for_each_port(port, node)
			if (node->present && port->peer)
				port->peer->node->marked = false;
	for_each_node(node, fabric)
		ports += node->marked ? node_ports(node) : 0;
	return ports;
}

void nodes_forget(struct watch *w)
{
	size_t present = 0, absent = 0, before = w->fabric.count, limit;
	int64_t early = -1, late = w->topology.time;

	for_each_node(node, &w->fabric)
		*(node->present ? &present : &absent) += node_ports(node);
	if (present > w->topology.peak_ports)
		w->topology.peak_ports = present;
	limit = w->topology.peak_ports > ABSENT_PORTS_FLOOR ?
			w->topology.peak_ports :
			ABSENT_PORTS_FLOOR;
	if (absent <= limit)
		return;

	/* Bisect for the earliest time that frees a quarter of the limit. */
	absent = mark_absent(&w->fabric, late);
	if (absent <= limit)
		late = -1;
	while (late - early > 1) {
		int64_t middle = early + (late - early) / 2;

		if (absent - mark_absent(&w->fabric, middle) > limit / 4 * 3)
			early = middle;
		else
			late = middle;
	}
	mark_absent(&w->fabric, late);
	fabric_remove_marked(&w->fabric);
	w->topology.nodes_forgotten += before - w->fabric.count;
}
