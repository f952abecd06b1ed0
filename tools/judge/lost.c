// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "lost.h"
#include "tools/util/spread.h"

/* Switches that are all in sight or all out of it, and are joined by cables. */
struct islands {
	size_t *of_node; /* by a switch's index, counted from 1 */
	size_t *sizes; /* by that number: its switches and all else on them */
	size_t count;
};

static void add_island(struct islands *islands, const struct fabric *fabric,
		       struct spread *reach)
{
	size_t number = ++islands->count;

	while (spread_next(reach)) {
		struct node *node = node_at(fabric, reach->at);

		islands->of_node[node->index] = number;
		islands->sizes[number]++;
		for_each_port(port, node) {
			const struct node *next =
				port_is_cabled(port) ? port->peer->node : NULL;

			if (!next || next->present != node->present)
				continue;
			if (next->info.kind == SWITCH)
				spread_to(reach, next->index);
			else
				islands->sizes[number]++;
		}
	}
}

static struct islands find_islands(const struct fabric *fabric)
{
	struct islands islands = { .of_node = NEW_ARRAY(size_t, fabric->count),
				   .sizes = NEW_ARRAY(size_t, fabric->count) };
	struct spread reach = spread_create(fabric->count);

	for_each_node(node, fabric)
		if (node->info.kind == SWITCH &&
		    spread_from(&reach, node->index))
			add_island(&islands, fabric, &reach);
	spread_free(&reach);
	return islands;
}

/* A host is no witness, as it can be in sight through another subnet. */
static void add_border(struct lost_part *part, const struct islands *islands,
		       struct node *absent)
{
	part->size = islands->sizes[islands->of_node[absent->index]];
	for_each_port(port, absent) {
		const struct node *next =
			port_is_cabled(port) ? port->peer->node : absent;

		if (!next->present || next->info.kind != SWITCH)
			continue;
		*PUSH(&part->border) = port->peer;
		part->size_in_sight =
			MAX(part->size_in_sight,
			    islands->sizes[islands->of_node[next->index]]);
	}
}

static enum loss_of_sight loss_of_part(const struct lost_part *part)
{
	if (!part->border.count)
		return NOT_LOST;
	for_each_in(port, &part->border)
		if ((*port)->state != LINK_DOWN)
			return IS_SILENT;
	return part->size_in_sight >= part->size ? IS_DEAD : IS_BEYOND_A_CUT;
}

struct lost_parts find_lost_parts(const struct fabric *fabric)
{
	const struct islands islands = find_islands(fabric);
	struct lost_parts parts = {
		.list = NEW_ARRAY(struct lost_part, islands.count),
		.count = islands.count,
		.of_node = islands.of_node,
	};

	for_each_node(node, fabric)
		if (node->info.kind == SWITCH && !node->present)
			add_border(&parts.list[parts.of_node[node->index] - 1],
				   &islands, node);
	for_each_in(part, &parts)
		part->loss = loss_of_part(part);
	free(islands.sizes);
	return parts;
}

void lost_parts_free(struct lost_parts *parts)
{
	for_each_in(part, parts)
		free(part->border.list);
	free(parts->list);
	free(parts->of_node);
}
