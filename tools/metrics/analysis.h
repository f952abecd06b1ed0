/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A group's metrics for one port, from its latest sweep. */
#ifndef IBWATCH_ANALYSIS_H
#define IBWATCH_ANALYSIS_H

#include "catalogue.h"
#include "tools/model/series.h"
#include "tools/client/snapshot.h"

/* Finds the counter of each event. Fails if one is none of ours. */
bool group_bind(struct group *group, struct fault *fault);
/* group_load(), then group_bind(). */
bool group_load_for_ports(struct group *group, const char *name, bool paths,
			  struct fault *fault);

struct inputs {
	double value[VARIABLE_LIMIT];
	bool saturated[VARIABLE_LIMIT];
};

void inputs_of_port(struct inputs *inputs, const struct group *group,
		    const struct port *port);

struct result {
	double value; /* NaN for none */
	bool saturated; /* a counter in it stood at its maximum */
};

struct result metric_value(const struct group *group, size_t metric,
			   const struct inputs *inputs);

/* The seconds that a port's latest increments cover, or NaN if it has none. */
double port_interval(const struct port *port);
/* What a port sent in its last sweep, as far as it or its peer has counted. */
struct traffic_sample sweep_traffic(const struct port *port);
/* A number, or null for NaN. */
json_t *value_json(double value);

/* Adds the four shares to a record, in percent or null, and `saturated`. */
void add_traffic_members(json_t *record, const struct traffic_sample *s);

#endif
