// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "inventory.h"

#include "search.h"
#include "text.h"

int by_stay(const void *x, const void *y)
{
	const struct known_module *a = x, *b = y;

	if (a->guid != b->guid)
		return COMPARE(a->guid, b->guid);
	if (a->num != b->num)
		return COMPARE(a->num, b->num);
	return COMPARE(a->seen.first, b->seen.first);
}

struct modules modules_at(const struct inventory *inv, const struct port *port,
			  int64_t time)
{
	const struct modules *all = &inv->modules;
	struct known_module key = { port->node->info.guid, port->num };
	size_t first = LOWER_BOUND(&key, all->list, all->count, by_stay), end;

	key.seen.first = time + 1;
	end = LOWER_BOUND(&key, all->list, all->count, by_stay);
	return (struct modules){ end > first ? all->list + first : NULL,
				 end - first };
}

static void set_last(struct inventory *inv, struct known_module *m,
		     int64_t time)
{
	if (!m || !m->seen.last == !time)
		return;
	m->seen.last = time;
	m->seen.change = inv->changes;
}

/* Returns when a new module came, or 0. */
static int64_t learn(struct inventory *inv, const struct port *port)
{
	struct known_module *m = last_module(modules_at(inv, port, PRESENT));
	const struct module_label *label = &port->phy->module.label;
	int64_t since = port->phy->module_since;

	if (label->medium == UNPLUGGED)
		set_last(inv, m, since);
	if (!*label->serial)
		return 0;
	if (m && is_same_module(&m->label, label)) {
		set_last(inv, m, 0);
		return 0;
	}
	set_last(inv, m, since);
	/* Whatever the clock says, it came after the one before. */
	return m && since <= m->seen.first ? m->seen.first + 1 : since;
}

void modules_learn(struct inventory *inv, const struct fabric *fabric)
{
	size_t n = inv->modules.count;

	for_each_node(node, fabric) {
		for_each_port(port, node) {
			int64_t came = port->phy ? learn(inv, port) : 0;

			if (came)
				*APPEND(inv->modules.list, n) =
					(struct known_module){
						node->info.guid,
						port->num,
						port->phy->module.label,
						{ came, .change = inv->changes }
					};
		}
	}
	if (n > inv->modules.count)
		SORT(inv->modules.list, n, by_stay);
	inv->modules.count = n;
}

void modules_leave(struct inventory *inv, struct node *node)
{
	for_each_port(port, node)
		set_last(inv, last_module(modules_at(inv, port, PRESENT)),
			 inventory_node(inv, node->info.guid)->seen.last);
}
