/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Follows the forwarding tables from every switch with hosts to every host.
 * The result depends on the tables, on which links are up and active, and on the
 * hosts' ports. It names nodes by GUID, so it can be kept while those stay.
 *
 * Only a port's base LID is followed. A route is unknown, and nothing is claimed
 * of it, from where it meets a switch whose table is adaptive or not known.
 */
#ifndef IBWATCH_ROUTE_CHECK_H
#define IBWATCH_ROUTE_CHECK_H

#include "switch_graph.h"
#include "tools/model/routing.h"

enum route_end {
	ROUTE_LOOPS, /* the port leads back to a switch that was passed */
	ROUTE_IS_MISSING, /* the table names no port; `at` is port 0 */
	ROUTE_IS_DOWN, /* the port is down */
	ROUTE_STRAYS, /* the port leads to another node that is no switch */
};

/* A host's port that some senders cannot reach, and the first reason found. */
struct route_fault {
	struct place host, at;
	uint16_t lid;
	uint8_t end; /* enum route_end */
	bool is_local; /* only the hosts on the switch `at` cannot reach it */
	uint32_t senders, all_senders; /* ports of hosts */
	/* When a table on the way last changed, or `at` went down, in Unix ms. */
	int64_t since;
};

/* The uplink of a switch that is furthest over its share, if that is far. */
struct lopsided_uplink {
	struct place port;
	/* Of the host pairs that leave by the uplinks, and of their capacity. */
	double carried, share;
};

struct route_check {
	struct route_fault *faults; /* in order of LID */
	size_t n_faults;
	struct lopsided_uplink *lopsided; /* the worst first */
	size_t n_lopsided;
	/* One cycle of ports, each of which waits for credits of the next. */
	struct place *credit_loop;
	size_t credit_loop_length;
	/*
	 * A pair is a sender and a receiver, on two hosts. By outlet, those that cross
	 * its trunk either way; NULL if any route is unknown.
	 */
	uint64_t *pairs, all_pairs;
	bool has_rails; /* some host has several ports */
};

/* `hosts` is from group_hosts(). */
void route_check_init(struct route_check *check,
		      const struct switch_graph *graph, struct node **hosts,
		      const struct routing *routing);
void route_check_free(struct route_check *check);

static inline const char *pairs_unit(bool has_rails)
{
	return has_rails ? "pairs of host ports" : "host pairs";
}

/*
 * Hashes of all that the result depends on: the first of the fabric, and the second of
 * that and the tables, with each table's time for its entries.
 */
uint64_t cabling_key(const struct switch_graph *graph, struct node **hosts);
uint64_t route_check_key(uint64_t cabling, const struct routing *routing);

#endif
