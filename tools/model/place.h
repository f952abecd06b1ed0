/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The key under which a link, a port or a node is known, in memory and on disk. */
#ifndef IBWATCH_PLACE_H
#define IBWATCH_PLACE_H

#include "event.h"
#include "tools/util/fail.h"
#include "hash_table.h"

/* A link by its ends, the lower first. A node has only the first GUID. */
struct place {
	uint64_t guid[2];
	uint8_t num[2];
};

struct places {
	struct place *list;
	size_t count;
};

/* For a hash table, whose keys must have no padding. */
#define PLACE_KEY_SIZE (offsetof(struct place, num) + 2)

struct place place_of_ends(struct end a, struct end b);
/*
 * The link at a port, or the port alone if it has no peer. For port 0 it is the
 * switch, and for NULL the whole fabric.
 */
struct place place_of(const struct port *port);

/* A port alone, whatever it is cabled to. It is end 0. */
static inline struct place place_of_port(const struct port *port)
{
	return (struct place){ .guid = { port->node->info.guid },
			       .num = { port->num } };
}

static inline struct place place_of_node(uint64_t guid)
{
	return (struct place){ { guid } };
}

/* Which end of a place this is: 0 or 1. */
static inline int end_of_place(const struct place *place, struct end end)
{
	return end.guid != place->guid[0] || end.num != place->num[0];
}

/* The port at one end, whatever it is cabled to now; or NULL. */
struct port *port_at_place(const struct fabric *fabric,
			   const struct place *place, int end);

/* The port at end 0, if it is still cabled so; or NULL. For a switch it is port 0. */
struct port *link_at_place(const struct fabric *fabric, struct place place);

/* For sorting and searching anything that starts with its place. */
int by_place(const void *a, const void *b);

static inline bool same_place(struct place a, struct place b)
{
	return !by_place(&a, &b);
}

bool has_place(const struct places *places, struct place place);
/* Adds it, unless it is there. */
void add_place(struct places *places, struct place place);

/* The item that starts with a place, in a table of them. A new one is zeroed otherwise. */
void *item_at(struct hash_table *table, struct place place, size_t size);

/* Frees such a table with its items. */
void items_free(struct hash_table *table);

/* The id of the finding at a place, which is the same in every program. */
struct finding_id {
	char s[17];
};

struct finding_id id_of_place(struct place place);

#endif
