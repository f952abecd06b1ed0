// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "poller.h"

struct search {
	const struct map *map;
	struct duplicate *found;
	size_t count;
	const struct map_node **lid_owners;
};

static void add(struct search *s, enum duplicate_kind kind, uint64_t value,
		const struct map_port *port)
{
	if (s->count < DUPLICATE_LIMIT)
		s->found[s->count++] =
			(struct duplicate){ kind, value, port->node->info.guid,
					    port->seen.num };
}

/* A node that has only been moved does not answer at its old place any more. */
static void check_guid(struct search *s, const struct map_port *port)
{
	const struct claim *claim = &port->claim;
	const struct map_node *node =
		port->has_stranger ? map_find(s->map, claim->guid) : NULL;

	if (node && claim->num <= node->info.last_port &&
	    node->ports[claim->num].joined >= claim->since)
		add(s, DUPLICATE_GUID, claim->guid, port);
}

/*
 * A port that is not Active yet may have a LID left over from before. The
 * planes of an XDR adapter are ports of one node, and share theirs.
 */
static void check_lids(struct search *s, const struct map_port *port)
{
	const struct port_address *a = &port->endpoint->address;

	if (port->seen.num && port->seen.info.port_state != PORT_ACTIVE)
		return;
	for (unsigned int lid = a->lid;
	     a->lid && lid < a->lid + BIT(a->lmc) && lid < LID_LIMIT; lid++) {
		if (s->lid_owners[lid] && s->lid_owners[lid] != port->node) {
			add(s, DUPLICATE_LID, lid, port);
			return;
		}
		s->lid_owners[lid] = port->node;
	}
}

size_t find_duplicates(const struct map *map,
		       struct duplicate found[DUPLICATE_LIMIT])
{
	struct search s = { map, found, 0,
			    must(calloc(LID_LIMIT, sizeof(*s.lid_owners))) };

	for (size_t i = 0; i < map->count; i++) {
		for_each_map_port(port, map->nodes[i]) {
			check_guid(&s, port);
			if (map_port_is_addressable(map, port))
				check_lids(&s, port);
		}
	}
	free(s.lid_owners);
	return s.count;
}
