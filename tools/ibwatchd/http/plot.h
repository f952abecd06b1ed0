/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One cable's counts and samples, summed into a fixed number of steps for the page. */
#ifndef IBWATCH_PLOT_H
#define IBWATCH_PLOT_H

#include "tools/judge/finding.h"
#include "tools/model/series.h"
#include "tools/store/store.h"

#define PLOT_STEPS 96

/* Start it with the first four members. Arrays of two are of the port and its peer. */
struct plot {
	const struct port *port;
	int64_t since, until;
	struct repairs repairs;

	struct column {
		uint64_t amount[2][N_COUNTERS];
		uint64_t outages;
		unsigned int flags;
		bool has_events;
		struct traffic_sample traffic[2];
		double ms[2];
		struct phy_sample phy[2];
		float notable[2][N_BERS]; /* the worst that an event told */
	} steps[PLOT_STEPS];
	float worst[2][N_BERS];
	int64_t from; /* where the first step starts */
	const struct facts *facts;
	size_t ends[2]; /* see series.h */
};

/* This comes first, and the facts are only lent. Nothing is known before `begin`. */
void plot_add_facts(struct plot *plot, const struct facts *facts,
		    int64_t begin);
void plot_add_outage(struct plot *plot, const struct outage *outage);
void plot_add_samples(struct plot *plot, struct database *db,
		      const struct inventory *inv);
/* The highest error rates after FEC that an end had, unless they are 0. */
json_t *plot_worst_rates(const struct plot *plot, int end);
/* Adds `from`, `to`, `repairs`, `n_steps`, `steps` and `samples` to an object. */
void plot_members(json_t *object, const struct plot *plot);

#endif
