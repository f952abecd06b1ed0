/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the poller knows of the fabric, so that it need only look for changes. */
#ifndef IBWATCH_MAP_H
#define IBWATCH_MAP_H

#include <stdlib.h>

#include "forwarding.h"
#include "hash_table.h"
#include "must.h"
#include "port_counters.h"
#include "registers.h"
#include "topology.h"
#include "wire.h"

#define DESCRIPTION_SIZE 64
#define NVIDIA 0x2c9

static inline bool is_unicast(uint16_t lid)
{
	return lid && lid < LID_LIMIT;
}

/* How the reading of a port's registers goes. These four are inspector.c's. */
enum outcome {
	WAITING,
	ANSWERING,
	OTHER_VENDOR,
	UNSUPPORTED,
	REFUSING,
	SLOW,
	N_OUTCOMES
};

/* Why a port's registers are read in every pass, the more pressing last. */
enum concern { NO_CONCERN, HAS_DROPPED, OVER_A_LIMIT };

/* Times are monotonic. */
struct port_visits {
	int64_t due, refused_at, visited_at;
	uint64_t news, link_mark;
	uint8_t refused, answered; /* sets of pages */
	uint8_t outcome, concern;
	uint8_t chip_port; /* the switch chip's own number for it, or 0 */
	bool is_urgent;
};

struct device_visits {
	int64_t wake, rests_until, pause;
	struct abilities abilities;
	uint8_t trouble; /* the outcome for all its ports, unless it is WAITING */
	uint8_t by_chip_port; /* the pages that it gives only by that number */
	uint8_t chip_ports_asked; /* how many of those numbers have been looked up */
	bool is_known, is_visited;
};

/* When a device is next asked for its uptime and firmware. This is devices.c's. */
struct report_schedule {
	uint64_t link_marks; /* of all its ports, when it last answered */
	uint32_t not_before, pause; /* in passes */
};

/* What answers at one LID: an adapter's port, or a whole switch. */
struct endpoint {
	uint64_t guid;
	struct port_address address;
	struct agent_address by_lid; /* that LID, for queries */
	bool is_confirmed; /* it has answered there in this pass, with its GUID */
	struct agent_address agent; /* its performance agent */
	struct agent_abilities abilities;
	bool knows_agent; /* and so its abilities */
	/* While we are a limited member: it takes only SMPs from us until that pass. */
	uint32_t barred_until;
};

struct map_port {
	struct map_node *node;
	/* Its peer is 0 if there is none, or it is silent. */
	struct topology_port seen;
	struct endpoint *endpoint; /* NULL until an adapter's port is reached */
	/* The last walks to deal with its cable, to try it, and to get across. */
	uint32_t handled, probed, joined;
	uint32_t asked; /* the last walk to ask for its state */
	/* What is behind it was silent, or had the GUID of another port's peer. */
	bool has_stranger;
	struct target stranger;
	/* In the second case: who it claimed to be, and from which walk on. */
	struct claim {
		uint64_t guid;
		uint32_t since;
		uint8_t num;
	} claim;
	bool suspect; /* the next walk must look at its cable */
	/* Hashes of all its error counters, and of the cable's, at the last reading. */
	uint64_t errors, cable_errors;
	uint64_t drops; /* its LinkDownedCounter then */
	struct wide_errors *wide_errors; /* NULL unless it has them */
	struct port_visits visits;
};

struct map_node {
	struct node_info info; /* first, as its GUID is the key */
	char description[DESCRIPTION_SIZE + 1];
	bool is_described;
	/* The last walks to send for it, and to get there. */
	uint32_t claimed, reached;
	uint32_t serial;
	struct directed_route *path; /* of a switch, and of our own node */
	struct target target;
	struct device_visits visits;
	struct report_schedule report;
	struct routes *routes; /* NULL if they are unknown */
	bool reads_whole_table, lacks_routing_info, is_adaptive;
	struct map_port ports[]; /* by number, from 0 */
};

struct map {
	struct hash_table by_guid;
	struct map_node **nodes;
	size_t count, size;
	uint32_t serial;
	struct map_port *own; /* NULL if the last walk had no answer from it */
	uint32_t walk; /* the number of the latest */
};

#define for_each_map_port(p, n)               \
	for (struct map_port *p = (n)->ports; \
	     p <= (n)->ports + (n)->info.last_port; p++)

struct map_node *map_find(const struct map *map, uint64_t guid);
struct map_node *map_add(struct map *map, const struct node_info *info);
struct map_port *map_peer(const struct map *map, const struct map_port *port);
/* Forgets the nodes that the latest walk did not reach. */
void map_prune(struct map *map);
void map_free(struct map *map);

/* Whether the latest walk has found the port to be there. */
bool map_port_is_seen(const struct map *map, const struct map_port *port);

/* Whether it is there and is a switch's port 0 or an adapter's port, which have LIDs. */
bool map_port_is_addressable(const struct map *map,
			     const struct map_port *port);
/* Whether its port says that a subnet manager runs there. */
bool endpoint_runs_manager(const struct endpoint *endpoint);
/*
 * The same, or it has the LID at which it expects the master. A port may forget
 * its IsSM bit while the manager runs on, as the simulator's does when it drops.
 */
bool endpoint_may_run_manager(const struct endpoint *endpoint);
/* Takes what those two need from a new PortInfo. */
void endpoint_update(struct endpoint *endpoint, const uint8_t *port_info);
/* A number that changes whenever the port's link drops, or leads elsewhere. */
uint64_t map_link_mark(const struct map *map, const struct map_port *port);
/* Gives a query the directed route to a port. False if there is none. */
bool map_route(const struct map *map, const struct map_port *port,
	       struct mad_query *query);

typedef const char *rename_fn(void *context, uint64_t guid);
/* The caller frees it. Its names stay in the map, or wherever `rename` has them. */
struct topology *map_topology(const struct map *map, rename_fn *rename,
			      void *context);

#endif
