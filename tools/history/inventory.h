/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Every node and cable that has been seen, so that no restart forgets one. */
#ifndef IBWATCH_INVENTORY_H
#define IBWATCH_INVENTORY_H

#include "database.h"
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

/* A cable by its ends, the lower first. A whole node has only the first GUID. */
struct place {
	uint64_t guid[2];
	uint8_t num[2];
};

struct known_cable {
	struct place place;
	struct rate best;
	struct sightings seen;
	uint32_t slot; /* see series.h */
};

/* A zeroed inventory is empty. Its lists are sorted. */
struct inventory {
	struct known_node *nodes;
	struct known_cable *cables;
	struct known_module *modules; /* see modules.h */
	size_t n_nodes, n_cables, n_modules, n_slots;
	int64_t looked; /* when the fabric was last seen */
	uint64_t changes;
};

struct place place_of_ends(struct end a, struct end b);
/* The cable at a port; for port 0, the switch. */
struct place place_of(const struct port *port);
int place_order(const struct place *a, const struct place *b);

/* From four columns, and as four parameters of the types "gigi". */
struct place column_place(sqlite3_stmt *row, int column);
#define PLACE_VALUES(p) \
	(p).guid[0], (int64_t)(p).num[0], (p).guid[1], (int64_t)(p).num[1]

/* The port at one end of a known cable, if it is still cabled so; or NULL. */
struct port *cable_end(const struct fabric *fabric,
		       const struct known_cable *cable, int end);

struct known_node *inventory_node(const struct inventory *inv, uint64_t guid);
struct known_cable *inventory_cable(const struct inventory *inv,
				    const struct port *port);

/* Takes in a snapshot of the whole fabric, and gives its nodes lost names back. */
void inventory_learn(struct inventory *inv, const struct snapshot *snapshot);
/* Ends an entry, unless it has ended already. */
void inventory_end(struct inventory *inv, struct sightings *seen);

void inventory_copy(struct inventory *to, const struct inventory *from);
void inventory_free(struct inventory *inv);

/* What was known at a time. */
void inventory_load(struct inventory *inv, struct database *db, int64_t as_of);
/* Saves the entries from this change on. */
void inventory_save(const struct inventory *inv, struct database *db,
		    uint64_t first_change);

#endif
