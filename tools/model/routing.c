// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "routing.h"

#include "series.h"

/* The GUID of a table of LIDs, which has two bytes for each end_index(), low first. */
#define LIDS 0

static int by_switch(const void *a, const void *b)
{
	return COMPARE((*(struct routes *const *)a)->guid,
		       (*(struct routes *const *)b)->guid);
}

static struct routes **find(const struct routing *r, uint64_t guid)
{
	const struct routes key = { guid }, *pointer = &key;

	return SEARCH(&pointer, r->tables, r->count, by_switch);
}

void routing_sort(struct routing *r)
{
	SORT(r->tables, r->count, by_switch);
}

bool routing_has(const struct routing *r, uint64_t guid)
{
	return find(r, guid);
}

const struct routes *routing_find(const struct routing *r, uint64_t guid)
{
	struct routes **at = find(r, guid);

	return at && (*at)->count ? *at : NULL;
}

uint16_t routing_lid(const struct routing *r, const struct inventory *inv,
		     const struct port *port)
{
	const struct routes *lids = routing_find(r, LIDS);
	size_t end = lids ? port_end_index(inv, port) : NO_END;
	uint16_t lid = lids && end < lids->count / 2 ?
			       (uint16_t)(lids->port[2 * end] |
					  lids->port[2 * end + 1] << 8) :
			       0;

	return lid ? lid : port->info.lid;
}

int64_t routing_since(const struct routing *r)
{
	int64_t latest = 0;

	for (size_t i = 0; i < r->count; i++)
		if (r->tables[i]->since > latest)
			latest = r->tables[i]->since;
	return latest;
}

void routing_add_lids(struct routing *r, const struct fabric *fabric,
		      const struct inventory *inv, int64_t now)
{
	struct routes *lids =
		must(routes_create(LIDS, NULL, 4 * inv->n_slots, false));
	const struct port **ports = ports_of_ends(inv, fabric);

	lids->since = r->count ? routing_since(r) : now;
	for (size_t end = 0; end < 2 * inv->n_slots; end++) {
		if (!ports[end] || ports[end]->node->info.kind == SWITCH)
			continue;
		lids->port[2 * end] = (uint8_t)ports[end]->info.lid;
		lids->port[2 * end + 1] = (uint8_t)(ports[end]->info.lid >> 8);
	}
	free(ports);
	*APPEND(r->tables, r->count) = lids;
	SORT(r->tables, r->count, by_switch);
}

void routing_free(struct routing *r)
{
	while (r->count)
		free(r->tables[--r->count]);
	free(r->tables);
	r->tables = NULL;
}

struct shared_routing *routing_share(struct shared_routing *r)
{
	if (r)
		r->users++;
	return r;
}

void routing_release(struct shared_routing *r)
{
	if (!r || --r->users)
		return;
	routing_free(&r->routing);
	free(r);
}
