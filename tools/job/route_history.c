// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "route_history.h"

static size_t size_of(const struct routing *r)
{
	size_t size = 0;

	for (size_t i = 0; i < r->count; i++)
		size += sizeof(*r->tables[i]) + r->tables[i]->count;
	return size;
}

struct routing routes_back(struct route_history *h, size_t n)
{
	struct routing r;

	if (n < h->kept.count)
		return h->kept.list[n];
	routing_free(&h->passing[n % 2]);
	if (!n)
		r = routing_with_stored(h->present, h->db);
	else
		r = routing_before(n == h->kept.count ?
					   &h->kept.list[n - 1] :
					   &h->passing[(n - 1) % 2],
				   h->db);
	if (n > h->kept.count || size_of(&r) > h->room)
		return h->passing[n % 2] = r;
	h->room -= size_of(&r);
	return *PUSH(&h->kept) = r;
}

void route_history_free(struct route_history *h)
{
	for_each_in(r, &h->kept)
		routing_free(r);
	free(h->kept.list);
	routing_free(&h->passing[0]);
	routing_free(&h->passing[1]);
}
