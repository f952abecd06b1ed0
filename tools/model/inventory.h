/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Every node and cable that has been seen, so that no restart forgets one. */
#ifndef IBWATCH_INVENTORY_H
#define IBWATCH_INVENTORY_H

#include "timeline.h"
#include "tools/client/snapshot.h"

/* Times are Unix time in ms. */
struct sightings {
	int64_t first;
	int64_t last; /* 0 while it is in sight, or for a cable up */
	int64_t ended; /* when something took its place, or 0 */
	uint64_t change; /* the inventory's count of changes at its latest */
};

struct known_node {
	struct node_info info;
	char *name;
	struct sightings seen;
};

struct known_cable {
	struct place place;
	uint64_t port_guid[2];
	struct rate best;
	struct sightings seen;
	uint32_t slot; /* see series.h */
};

/* A zeroed inventory is empty. Its lists are sorted. */
struct inventory {
	struct {
		struct known_node *list;
		size_t count;
	} nodes;
	struct {
		struct known_cable *list;
		size_t count;
	} cables;
	struct modules {
		struct known_module *list; /* see modules.h */
		size_t count;
	} modules;
	size_t n_slots;
	int64_t looked; /* when the fabric was last seen */
	uint64_t changes;
};

/* The port at one end of a known cable, if it is still cabled so; or NULL. */
struct port *cable_end(const struct fabric *fabric,
		       const struct known_cable *cable, int end);

struct known_node *inventory_node(const struct inventory *inv, uint64_t guid);
struct known_cable *inventory_cable(const struct inventory *inv,
				    const struct port *port);

/*
 * Takes in a snapshot of the whole fabric, and gives its nodes lost names back.
 * The timeline, which starts at `begin`, tells since when a new cable is there.
 */
void inventory_learn(struct inventory *inv, const struct snapshot *snapshot,
		     const struct timeline *timeline, int64_t begin);
/* Ends an entry, unless it has ended already. */
void inventory_end(struct inventory *inv, struct sightings *seen);

/* Forgets what ended before a time, in memory or in the database. */
void inventory_forget(struct inventory *inv, int64_t before);
void inventory_prune(struct database *db, int64_t before);

void inventory_copy(struct inventory *to, const struct inventory *from);
void inventory_free(struct inventory *inv);

/* What was known at a time. */
void inventory_load(struct inventory *inv, struct database *db, int64_t as_of);
/* Saves the entries from this change on. */
void inventory_save(const struct inventory *inv, struct database *db,
		    uint64_t first_change);

#endif
