// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "fabric.h"

#include <stdlib.h>

#include "search.h"

const char *const kind_names[N_KINDS] = { "unknown", "host", "switch",
					  "router" };
const char *const state_names[N_STATES] = { "unreachable", "down", "up" };
const char *const reason_names[N_REASONS] = { "sound", "expected", "training",
					      "history", "settings" };

static unsigned int first_port(const struct node_info *info)
{
	return info->kind == SWITCH ? 0 : 1;
}

struct port *node_port(struct node *node, unsigned int num)
{
	if (!node || num < first_port(&node->info) ||
	    num > node->info.last_port)
		return NULL;
	return &node->ports[num - first_port(&node->info)];
}

struct node *fabric_add(struct fabric *fabric, const struct node_info *info)
{
	static const struct meter empty;
	unsigned int num = first_port(info), n = info->last_port + 1U - num;
	size_t meters = fabric->without_counters ? 0 : n;
	struct meter *meter;
	struct node *node;

	if (fabric->count == fabric->size) {
		size_t size = fabric->size ? 2 * fabric->size : 64;
		void *entries = realloc(fabric->entries,
					size * sizeof(*fabric->entries));

		if (!entries)
			return NULL;
		fabric->entries = entries;
		fabric->size = size;
	}
	node = calloc(1, sizeof(*node) + n * sizeof(struct port) +
				 meters * sizeof(struct meter));
	if (!node)
		return NULL;
	node->info = *info;
	meter = (void *)(node->ports + n);
	for_each_port(port, node) {
		port->node = node;
		port->meter = meters ? meter++ : (struct meter *)&empty;
		port->num = (uint8_t)num++;
	}
	fabric->n_ports += n;
	fabric->entries[fabric->count++] =
		(struct fabric_entry){ info->guid, node };
	return node;
}

static int by_guid(const void *a, const void *b)
{
	const struct fabric_entry *x = a, *y = b;

	return COMPARE(x->guid, y->guid);
}

void fabric_sort(struct fabric *fabric)
{
	if (fabric->sorted < fabric->count)
		qsort(fabric->entries, fabric->count, sizeof(*fabric->entries),
		      by_guid);
	fabric->sorted = fabric->count;
	for (size_t i = 0; i < fabric->count; i++)
		fabric->entries[i].node->index = i;
}

static int is_above(const void *guid, const void *entry)
{
	return *(const uint64_t *)guid >
	       ((const struct fabric_entry *)entry)->guid;
}

size_t fabric_seek(const struct fabric *fabric, uint64_t guid)
{
	return LOWER_BOUND(&guid, fabric->entries, fabric->sorted, is_above);
}

struct node *fabric_find(const struct fabric *fabric, uint64_t guid)
{
	size_t at = fabric_seek(fabric, guid);

	if (at == fabric->sorted || fabric->entries[at].guid != guid)
		return NULL;
	return fabric->entries[at].node;
}

static void node_free(struct node *node)
{
	free(node->name);
	free(node->description);
	free(node->host);
	free(node->routes);
	free(node->report);
	free(node->own);
	for_each_port(port, node) {
		free(port->meter->baseline);
		free(port->phy);
	}
	free(node);
}

void fabric_remove(struct fabric *fabric, bool (*test)(const struct node *))
{
	const size_t doomed = SIZE_MAX;
	size_t kept = 0;

	for_each_node(node, fabric)
		node->index = test(node) ? doomed : 0;
	for_each_node(node, fabric)
		for_each_port(port, node)
			if (port->peer && port->peer->node->index == doomed)
				port->peer = NULL;
	for (size_t i = 0; i < fabric->count; i++) {
		struct node *node = fabric->entries[i].node;

		if (node->index == doomed) {
			fabric->n_ports -= node_ports(node);
			node_free(node);
		} else {
			fabric->entries[kept++] = fabric->entries[i];
		}
	}
	fabric->count = kept;
	fabric->sorted = 0;
	fabric_sort(fabric);
}

void fabric_free(struct fabric *fabric)
{
	for_each_node(node, fabric)
		node_free(node);
	free(fabric->entries);
	*fabric = (struct fabric){ 0 };
}

struct rate link_rate(const struct port *port)
{
	struct rate a = port_rate(port), b = port_rate(port->peer);

	/* FDR10 looks like QDR on a device that is not asked about it. */
	if (a.speed == SPEED_FDR10 && b.speed == SPEED_QDR)
		b.speed = SPEED_FDR10;
	if (b.speed == SPEED_FDR10 && a.speed == SPEED_QDR)
		a.speed = SPEED_FDR10;
	return rate_equal(a, b) ? a : (struct rate){ 0 };
}

struct rate_check short_of(struct rate rate, struct rate goal,
			   enum reason reason)
{
	struct rate could_be = {
		goal.width > rate.width ? goal.width : 0,
		goal.speed > rate.speed ? goal.speed : 0,
	};

	if (!could_be.width && !could_be.speed)
		return (struct rate_check){ SOUND };
	return (struct rate_check){ (uint8_t)reason, rate, could_be };
}

struct rate port_supported_rate(const struct port *port)
{
	const struct port_info *a = &port->info, *b = &port->peer->info;

	return (struct rate){
		best_of(a->widths_supported & b->widths_supported),
		best_of(a->speeds_supported & b->speeds_supported),
	};
}

/* The 8 bytes are those of Quantum switches, and only a guess for adapters. */
unsigned int wait_tick_bytes(const struct port *port)
{
	enum { SWITCH_X = 0xc738, SWITCH_IB = 0xcb20, SWITCH_IB_2 = 0xcf08 };
	unsigned int device = port->node->info.device;

	if (port->node->info.kind == SWITCH &&
	    (device == SWITCH_X || device == SWITCH_IB ||
	     device == SWITCH_IB_2))
		return 32 * rate_lanes(port_rate(port));
	return 8;
}

double stall_seconds(const struct port *port, uint64_t ticks)
{
	double bps = rate_bps(port_rate(port));

	return bps > 0 ? 8.0 * wait_tick_bytes(port) * (double)ticks / bps : 0;
}

bool port_leads(const struct port *a, const struct port *b)
{
	const struct node_info *x = &a->node->info, *y = &b->node->info;

	if ((x->kind == SWITCH) != (y->kind == SWITCH))
		return x->kind == SWITCH;
	return x->guid != y->guid ? x->guid < y->guid : a->num <= b->num;
}
