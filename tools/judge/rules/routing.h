/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The rule on the forwarding tables. Following them is slow, so its result is kept. */
#ifndef IBWATCH_RULES_ROUTING_H
#define IBWATCH_RULES_ROUTING_H

#include "tools/judge/symptom.h"
#include "tools/survey/route_check.h"

/* A zeroed one has checked nothing yet. */
struct checked_routes {
	struct route_check check;
	uint64_t key; /* see route_check_key() */
	int64_t rerouted; /* when any table last changed */
	/* Up to when the collector's tables are known to have been right. */
	int64_t confirmed;
	bool is_stale; /* the tables are, so the check may be of another cabling */
};

/* Checks the tables, unless they are stale or nothing has changed. */
void check_routes(struct checked_routes *routes,
		  const struct evidence *evidence,
		  const struct routing *routing);
void checked_routes_free(struct checked_routes *routes);

/* A fault that may yet be part of a reroute is only a caveat. */
void find_bad_routes(const struct evidence *evidence,
		     const struct checked_routes *routes,
		     struct symptoms *symptoms, struct texts *caveats);
/* Lets each symptom on a trunk tell how many pairs are routed across it. */
void count_pairs(const struct evidence *evidence,
		 const struct checked_routes *routes,
		 struct symptoms *symptoms);

#endif
