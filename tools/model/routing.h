/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The forwarding tables of a fabric at one time. */
#ifndef IBWATCH_ROUTING_H
#define IBWATCH_ROUTING_H

#include <stdatomic.h>

#include "forwarding.h"
#include "inventory.h"

/* A zeroed one is empty. In order of GUID. */
struct routing {
	struct routes *
		*tables; /* one with no entries stands for unknown routes */
	size_t count;
};

void routing_sort(struct routing *r);
/* Whether it has a table of this switch, even one of unknown routes. */
bool routing_has(const struct routing *r, uint64_t guid);
/* NULL if the switch's routes are unknown. */
const struct routes *routing_find(const struct routing *r, uint64_t guid);
/* The LID that an adapter's port had then, as far as that is known. */
uint16_t routing_lid(const struct routing *r, const struct inventory *inv,
		     const struct port *port);
/* When the latest of its changes was, or 0. */
int64_t routing_since(const struct routing *r);

/* Adds the LIDs of the inventory's cables, which are then stored like a table. */
void routing_add_lids(struct routing *r, const struct fabric *fabric,
		      const struct inventory *inv, int64_t now);

void routing_free(struct routing *r);

/* Tables that no longer change, for threads to share. */
struct shared_routing {
	struct routing routing;
	uint64_t serial; /* 0 while no collector has told of any */
	atomic_size_t users;
};

/* Both accept NULL. */
struct shared_routing *routing_share(struct shared_routing *r);
void routing_release(struct shared_routing *r);

#endif
