// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Follows a link through recabling: by its adapter, its serial, its name or its port. */
#include "inventory.h"

struct search {
	const struct inventory *inv;
	const struct fabric *fabric;
	const struct known_cable *old;
};

static bool is_new_link(const struct search *s, const struct port *port)
{
	return port && port_is_cabled(port) && port->state == LINK_UP &&
	       !same_place(place_of(port), s->old->place);
}

static const struct port *same_adapter(const struct search *s, int end)
{
	const struct port *port = port_at_place(s->fabric, &s->old->place, end);

	return port && port->node->info.kind == HOST ? port : NULL;
}

static const struct port *same_module(const struct search *s, int end)
{
	const struct port *port = port_at_place(s->fabric, &s->old->place, end);
	const struct known_module *own =
		port ? last_module(
			       modules_at(s->inv, port, s->old->seen.last)) :
		       NULL;

	if (!own || !own->seen.last)
		return NULL;
	for_each_in(m, &s->inv->modules)
		if (!m->seen.last && m->seen.first >= s->old->seen.last &&
		    is_same_module(&m->label, &own->label))
			return node_port(fabric_find(s->fabric, m->guid),
					 m->num);
	return NULL;
}

static const struct port *same_name(const struct search *s, int end)
{
	const struct known_node *own =
		inventory_node(s->inv, s->old->place.guid[end]);

	if (!own || own->info.kind != HOST || !own->seen.ended)
		return NULL;
	for_each_in(other, &s->inv->nodes)
		if (other->seen.first >= own->seen.last && !other->seen.last &&
		    !strcmp(other->name, own->name))
			return node_port(fabric_find(s->fabric,
						     other->info.guid),
					 s->old->place.num[end]);
	return NULL;
}

/* An adapter that has only been moved here from elsewhere replaces none. */
static const struct port *same_port(const struct search *s, int end)
{
	const struct port *port = port_at_place(s->fabric, &s->old->place, end);
	const struct known_node *far =
		is_new_link(s, port) ?
			inventory_node(s->inv, port->peer->node->info.guid) :
			NULL;

	if (far && far->info.kind == HOST &&
	    far->info.guid != s->old->place.guid[!end] &&
	    far->seen.first < s->old->seen.last)
		return NULL;
	return port;
}

struct successor find_successor(const struct inventory *inv,
				const struct fabric *fabric, struct place old)
{
	static const struct port *(*const ways[])(const struct search *,
						  int) = {
		[SAME_ADAPTER] = same_adapter,
		[SAME_NAME] = same_name,
		[SAME_PORT] = same_port,
		[SAME_MODULE] = same_module,
	};
	const struct search s = { inv, fabric, inventory_cable_at(inv, old) };

	if (!s.old || !s.old->seen.last)
		return (struct successor){ NO_KIN };
	for (enum kinship kinship = SAME_ADAPTER; kinship < ARRAY_SIZE(ways);
	     kinship++) {
		for (int end = 0; end < 2; end++) {
			const struct port *port = ways[kinship](&s, end);

			if (is_new_link(&s, port))
				return (struct successor){ kinship, port, end };
		}
	}
	return (struct successor){ NO_KIN };
}
