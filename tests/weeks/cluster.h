/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A small cluster as it really is: devices with power, cables, and counters. */
#ifndef IBWATCH_CLUSTER_H
#define IBWATCH_CLUSTER_H

#include "rate.h"
#include "tools/util/fail.h"

#define SPINES 2
#define LEAVES 3
#define SWITCHES (SPINES + LEAVES)
#define SWITCH_PORTS 10
#define RAILS \
	4 /* of the first two hosts after the manager's; the others have one */
#define HOSTS 7
#define DEVICES (SWITCHES + HOSTS + 2 * (RAILS - 1))
#define MANAGER SWITCHES /* the adapter of host 0, on the first leaf */
#define CABLE_LIMIT 32

struct port_counts {
	uint64_t symbol_errors, receive_errors, drops;
};

struct true_port {
	struct device *device;
	struct cable *cable; /* or NULL */
	uint8_t num;
	struct port_counts counters; /* they fill up, and can be cleared */
	uint64_t bytes; /* sent, and as many received */
	int64_t vacated; /* when a cable was last moved away from it, or 0 */
};

struct device {
	uint64_t guid;
	char name[40];
	int host; /* or -1 for a switch */
	bool is_on, is_in_sight;
	int64_t started; /* Unix time in ms */
	int silent_sweeps; /* for which it will not answer yet */
	struct true_port ports[SWITCH_PORTS + 1]; /* by number */
};

struct cable {
	struct true_port *ends[2]; /* a host's is the second */
	bool is_in, is_up, is_narrow;
	/* By end. Light is in dBm, and its loss on the way to that end in dB. */
	struct true_module {
		unsigned int serial;
		double light_sent, light_lost;
	} modules[2];
	struct port_counts ever[2]; /* all that each end has counted */
};

struct cluster {
	struct device devices[DEVICES];
	struct cable cables[CABLE_LIMIT];
	size_t n_cables;
	enum speed speed;
	int most_noise; /* symbol errors that a port counts as it loses its peer */
	uint64_t next_guid;
	unsigned int next_serial;
	unsigned short random[3];
};

#define for_each_device(d, c) \
	for (struct device *d = (c)->devices; d < (c)->devices + DEVICES; d++)
#define for_each_cable(k, c)                                                 \
	for (struct cable *k = (c)->cables; k < (c)->cables + (c)->n_cables; \
	     k++)

static inline unsigned int last_port(const struct device *d)
{
	return d->host < 0 ? SWITCH_PORTS : 1;
}

static inline struct true_port *far_end(const struct true_port *port)
{
	return port->cable->ends[port->cable->ends[0] == port];
}

/* The host at its second end, or -1 for a trunk. */
static inline int host_of(const struct cable *cable)
{
	return cable->ends[1]->device->host;
}

void cluster_init(struct cluster *c, enum speed speed, int most_noise);
/* A number from `low` to `high`, from the cluster's own stream. */
int roll(struct cluster *c, int low, int high);

/* A cable between a free port of each, which is not yet plugged in; or NULL. */
struct cable *add_cable(struct cluster *c, struct device *a, struct device *b);
/* To the free port of its switch that has been free the longest. It must be down. */
void move_cable(struct cable *cable);
void count_at(struct true_port *port, struct port_counts more);
void clear_counters(struct cable *cable);

/* Switching a device off wipes its counters. Links follow at cluster_settle(). */
void set_power(struct device *d, bool on);
/* Brings links up and down, lets their ends count that, and finds what is in sight. */
void cluster_settle(struct cluster *c);

#endif
