/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A switch's forwarding table, and its record; see ibwatch-protocol(7). */
#ifndef IBWATCH_FORWARDING_H
#define IBWATCH_FORWARDING_H

#include "json_reader.h"

#define LID_LIMIT 0xc000 /* the first that is not a unicast LID */
#define NO_ROUTE 255

/* One block of memory. */
struct routes {
	uint64_t guid;
	int64_t since; /* when it was first seen so, in Unix ms */
	size_t count;
	bool adaptive; /* packets may take other ports than these */
	uint8_t port[]; /* by LID */
};

/* NULL if memory ran out. `ports` may be NULL for zeros. */
struct routes *routes_create(uint64_t guid, const uint8_t *ports, size_t count,
			     bool adaptive);
bool routes_equal(const struct routes *r, const uint8_t *ports, size_t count,
		  bool adaptive);

static inline uint8_t route_to(const struct routes *r, uint16_t lid)
{
	return lid < r->count ? r->port[lid] : NO_ROUTE;
}

void routes_write(struct buf *b, const struct routes *r, const char *id);
/* NULL if it is no such record. */
struct routes *routes_read(struct json_reader *json, const char *line);

#endif
