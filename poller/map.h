/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the poller knows of the fabric, so that it need only look for changes. */
#ifndef IBWATCH_MAP_H
#define IBWATCH_MAP_H

#include <stdlib.h>

#include "port_info.h"
#include "registers.h"
#include "forwarding.h"
#include "topology.h"
#include "wire.h"

#define DESCRIPTION_SIZE 64
#define NVIDIA 0x2c9

static inline bool is_unicast(uint16_t lid)
{
	return lid && lid < LID_LIMIT;
}

/* How the reading of a port's registers goes. These three are inspector.c's. */
enum outcome {
	WAITING,
	ANSWERING,
	OTHER_VENDOR,
	UNSUPPORTED,
	REFUSING,
	SLOW,
	N_OUTCOMES
};

/* Times are monotonic. */
struct port_visits {
	int64_t due, refused_at;
	uint64_t news;
	uint8_t refused, answered; /* sets of pages */
	uint8_t outcome;
	bool is_urgent;
};

struct device_visits {
	int64_t wake, rests_until, pause;
	struct abilities abilities;
	uint8_t trouble; /* the outcome for all its ports, unless it is WAITING */
	bool is_known, is_visited;
};

/* What answers at one LID: an adapter's port, or a whole switch. */
struct endpoint {
	uint64_t guid;
	struct port_address address;
	struct agent_address agent;
	bool knows_agent; /* and so its abilities */
	uint16_t abilities;
	bool has_wide_errors;
};

struct map_port {
	struct map_node *node;
	struct topology_port
		seen; /* its peer is 0 if there is none, or it is silent */
	struct endpoint
		*endpoint; /* NULL until an adapter's port has been reached */
	/* The last walks to deal with its cable, to try it, and to get across. */
	uint32_t handled, probed, joined;
	/* What is behind it was silent, or had the GUID of another port's peer. */
	bool has_stranger;
	struct target stranger;
	bool suspect; /* the next walk must look at its cable */
	/* Hashes of all its error counters, and of the cable's, at the last reading. */
	uint64_t errors, cable_errors;
	struct port_visits visits;
};

struct map_node {
	struct node_info info;
	char description[DESCRIPTION_SIZE + 1];
	bool is_described;
	uint32_t claimed,
		reached; /* the last walks to send for it, and to get there */
	uint32_t serial;
	struct path *path; /* of a switch, and of our own node */
	struct target target;
	struct device_visits visits;
	struct routes *routes,
		*new_routes; /* the second while it is being read */
	bool lacks_routing_info, is_adaptive;
	struct map_node *next_in_bucket;
	struct map_port ports[]; /* by number, from 0 */
};

struct map {
	struct map_node **buckets, **nodes;
	size_t count, size;
	uint32_t serial;
	struct map_port *own; /* NULL if the last walk had no answer from it */
	uint32_t walk; /* the number of the latest */
};

#define for_each_map_port(p, n)               \
	for (struct map_port *p = (n)->ports; \
	     p <= (n)->ports + (n)->info.last_port; p++)

/* Ends the program if memory has run out. */
void *must(void *allocated) __attribute__((returns_nonnull));

struct map_node *map_find(const struct map *map, uint64_t guid);
struct map_node *map_add(struct map *map, const struct node_info *info);
struct map_port *map_peer(const struct map *map, const struct map_port *port);
/* Forgets the nodes that the latest walk did not reach. */
void map_prune(struct map *map);
void map_free(struct map *map);

/* Whether the latest walk has found the port to be there. */
bool map_port_is_seen(const struct map *map, const struct map_port *port);

typedef const char *rename_fn(void *context, uint64_t guid);
/* The caller frees it. Its names stay in the map, or wherever `rename` has them. */
struct topology *map_topology(const struct map *map, rename_fn *rename,
			      void *context);

#endif
