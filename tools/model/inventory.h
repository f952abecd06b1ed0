/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Every node and cable that has been seen, so that no restart forgets one. */
#ifndef IBWATCH_INVENTORY_H
#define IBWATCH_INVENTORY_H

#include "timeline.h"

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
	/* Set at each look, and not stored. */
	bool is_adapter;
	uint64_t next_of_host; /* the GUID of its host's next adapter, in a circle */
};

struct known_cable {
	struct place place;
	uint64_t port_guid[2];
	struct rate best;
	struct sightings seen;
	uint32_t slot; /* see series.h */
};

/* One stay of a module in a port. `seen.last` is 0 while it lasts. */
struct known_module {
	uint64_t guid;
	uint8_t num;
	struct module_label label;
	struct sightings seen;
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
		struct known_module *list;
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
struct known_cable *inventory_cable_at(const struct inventory *inv,
				       struct place place);
struct known_cable *inventory_cable(const struct inventory *inv,
				    const struct port *port);

/*
 * Takes in the whole fabric as it is now, and gives its nodes lost names back.
 * The timeline, which starts at `begin`, tells since when a new cable is there.
 */
void inventory_learn(struct inventory *inv, const struct fabric *fabric,
		     const struct timeline *timeline, int64_t begin,
		     int64_t now);
/* What a new link has of an old one. The first that is found counts. */
enum kinship { NO_KIN, SAME_ADAPTER, SAME_NAME, SAME_PORT, SAME_MODULE };

struct successor {
	enum kinship kinship;
	const struct port *port; /* of the new link */
	int end; /* of the old one, for which that port stands */
};

/* The link that has taken the place of one which is no longer up. */
struct successor find_successor(const struct inventory *inv,
				const struct fabric *fabric, struct place old);

/* Ends an entry, unless it has ended already. */
void inventory_end(struct inventory *inv, struct sightings *seen);

/* Forgets what ended before a time. */
void inventory_forget(struct inventory *inv, int64_t before);

void inventory_copy(struct inventory *to, const struct inventory *from);
void inventory_free(struct inventory *inv);

/* Puts its lists in order, after they were loaded. */
void inventory_sort(struct inventory *inv);

/* modules.c: which cable or transceiver has been in which port, by its serial. */

/* For sorting them: by port, then by time. */
int by_stay(const void *a, const void *b);
/* Those that had come to a port by a time, oldest first. They stay in the inventory. */
struct modules modules_at(const struct inventory *inv, const struct port *port,
			  int64_t time);
/* The one that was last seen in a port, even if it has been pulled; or NULL. */
static inline struct known_module *last_module(struct modules modules)
{
	return modules.count ? &modules.list[modules.count - 1] : NULL;
}

void modules_learn(struct inventory *inv, const struct fabric *fabric);
/* Ends the stays in a node that is gone, as of when that was last seen. */
void modules_leave(struct inventory *inv, struct node *node);

#endif
