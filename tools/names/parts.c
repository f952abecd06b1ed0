// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "parts.h"

#include "text.h"
#include "tools/util/fail.h"
#include "tools/util/panel.h"
#include "hosts.h"
#include <stdio.h>

#define XDR_CHIPS 4
#define XDR_FRONT_PORTS 144 /* of each chip */

static const char *serial_of(const struct port *port)
{
	return port->phy ? port->phy->module.label.serial : "";
}

static bool share_module(const struct port *a, const struct port *b)
{
	unsigned int cage;

	/* Both plugs of a cable that loops back may tell one serial. */
	if (*serial_of(a) && *serial_of(b))
		return !strcmp(serial_of(a), serial_of(b)) && a->peer != b;
	cage = panel_place(a).cage;
	return cage && cage == panel_place(b).cage;
}

struct mates module_mates(const struct port *port)
{
	struct mates mates = { 0 };

	for_each_port(other, port->node) {
		if (other == port || !share_module(port, other))
			continue;
		/* So many have it that the serial is a placeholder. */
		if (mates.count == MATES_LIMIT)
			return (struct mates){ 0 };
		mates.list[mates.count++] = other;
	}
	return mates;
}

/* A director's chips are on boards, as in /L06/U2. */
static bool may_be_xdr_chip(const struct node *node)
{
	struct managed_name name;

	if (node->info.kind != SWITCH || !node->info.system_guid)
		return false;
	if (parse_managed_name(node->name, &name) && name.chip.len)
		return name.chip.len == 3 && name.chip.text[1] == 'U';
	return node->info.device == QUANTUM_3;
}

/* The L of /L06/U2, which is on a leaf module, or the S of a spine module; else 0. */
static char board_of(const struct node *node)
{
	struct managed_name name;

	if (!parse_managed_name(node->name, &name) || name.chip.len < 4)
		return 0;
	return name.chip.text[1];
}

struct phrase director_module(const struct node *chip)
{
	struct managed_name name;
	struct phrase text = { "module" };

	if (board_of(chip) && parse_managed_name(chip->name, &name))
		snprintf(text.s, sizeof(text.s), "%s module %lu",
			 board_of(chip) == 'S' ? "spine" : "leaf",
			 strtoul(name.chip.text + 2, NULL, 10));
	return text;
}

enum inner_link inner_link_at(const struct port *port)
{
	const struct node *a = port->node,
			  *b = port_is_cabled(port) ? port->peer->node : a;

	if (is_aggregation_node(a) || is_aggregation_node(b))
		return TO_AGGREGATION_NODE;
	if (a == b || !a->info.system_guid ||
	    a->info.system_guid != b->info.system_guid ||
	    a->info.kind != SWITCH || b->info.kind != SWITCH)
		return A_CABLE;
	if (board_of(a) == 'S' || board_of(b) == 'S')
		return DIRECTOR_BACKPLANE;
	return may_be_xdr_chip(a) && port->num > XDR_FRONT_PORTS ?
		       MANAGEMENT_RING :
		       A_CABLE;
}

static int by_system(const void *a, const void *b)
{
	return COMPARE((*(struct node *const *)a)->info.system_guid,
		       (*(struct node *const *)b)->info.system_guid);
}

struct node **group_chips(const struct fabric *fabric)
{
	struct node **next = NEW_ARRAY(struct node *, fabric->count);
	struct node **chips = NULL;
	size_t n = 0;

	for_each_node(node, fabric) {
		next[node->index] = node;
		if (may_be_xdr_chip(node))
			*APPEND(chips, n) = node;
	}
	SORT(chips, n, by_system);
	for (size_t first = 0, end; first < n; first = end) {
		for (end = first;
		     end < n && !by_system(&chips[first], &chips[end]);)
			end++;
		for (size_t i = first; end - first <= XDR_CHIPS && i < end; i++)
			next[chips[i]->index] =
				chips[i + 1 < end ? i + 1 : first];
	}
	free(chips);
	return next;
}

/* Whether two ports take one plug: on one adapter, or alike on one switch's chips. */
static bool take_one_plug(const struct port *a, const struct port *b,
			  struct node *const *chips)
{
	const struct node *chip = chips[a->node->index];

	if (a->node->info.kind != SWITCH)
		return a->node == b->node;
	while (chip != a->node && chip != b->node)
		chip = chips[chip->index];
	return chip != a->node && a->num == b->num;
}

struct mates cable_mates(const struct port *port, struct node *const *chips)
{
	const struct port *on_chip =
		port->node->info.kind == SWITCH ? port : port->peer;
	struct mates mates = { 0 };

	if (!port_is_cabled(port) || inner_link_at(port))
		return mates;
	for (struct node *chip = chips[on_chip->node->index];
	     chip != on_chip->node; chip = chips[chip->index]) {
		const struct port *mate = node_port(chip, on_chip->num);

		if (mate && port_is_cabled(mate) &&
		    take_one_plug(on_chip->peer, mate->peer, chips))
			mates.list[mates.count++] =
				on_chip == port ? mate : mate->peer;
	}
	return mates;
}
