/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric for time-series databases. */
#ifndef IBWATCH_EXPORT_H
#define IBWATCH_EXPORT_H

#include "analysis.h"
#include "tools/client/snapshot.h"

#define EXPORT_GROUP_LIMIT 32

/* What to write. Start it with export_init(). */
struct export_plan {
	struct group groups[EXPORT_GROUP_LIMIT];
	size_t n_groups;
	counter_set counters;
	uint8_t kind; /* of the nodes, or 0 for all */
	bool sparse; /* leave out counters that are 0 */
};

void export_init(struct export_plan *plan);
/* Applies "group", "counters", "ports" or "sparse"; ignores other keys. */
bool export_option(struct export_plan *plan, const char *key, const char *value,
		   bool paths, struct fault *fault);
void export_free(struct export_plan *plan);

/* Ports that never had a cable or an error have no series. */
bool export_has_port(const struct export_plan *plan, const struct port *port);
bool export_has_counter(const struct export_plan *plan, const struct port *port,
			int counter);

/* What the registers give, under the name that both formats use. */
struct phy_gauge {
	const char *name, *help;
	float value;
};

#define N_PHY_GAUGES 5

struct phy_gauge phy_gauge(const struct phy *phy, int which);

/* snapshot is NULL when the plugin cannot be reached. */
void write_prometheus(FILE *out, const struct export_plan *plan,
		      const struct snapshot *snapshot);
void write_influx(FILE *out, const struct export_plan *plan,
		  const struct snapshot *snapshot);

/* The two parts of write_prometheus(). `status` may be NULL. */
void write_prometheus_health(FILE *out, const struct status *status);
void write_prometheus_ports(FILE *out, const struct export_plan *plan,
			    const struct snapshot *snapshot);
/* For other series: a family's heading, a family of one, and a cable's labels. */
void prometheus_family(FILE *out, const char *name, const char *type,
		       const char *help);
void prometheus_value(FILE *out, const char *name, const char *help,
		      double value);
void prometheus_cable_labels(FILE *out, struct end port, struct end peer);

#endif
