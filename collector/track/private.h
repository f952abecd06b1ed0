/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the tracker's files share, and nobody else sees. */
#ifndef IBWATCH_TRACK_PRIVATE_H
#define IBWATCH_TRACK_PRIVATE_H

#include "tracker.h"

struct tracked_port {
	struct meter_memory meter;
	uint32_t sweep[N_BANKS]; /* in which each bank was last read */
	bool linked; /* the latest topology has its peer */
	bool seen; /* in the topology that is being copied */
	bool was_down; /* seen down, and not connected since */
	bool stayed_up; /* since its device's uptime was read */
	uint8_t moved; /* the banks not read since its peer changed */
	struct rate best; /* with this peer */
};

struct tracked_node {
	int64_t seen; /* monotonic */
	uint16_t rule; /* the first [expect] rule that matches */
	bool to_remove, has_routes;
	struct tracked_port ports[];
};

struct tracker {
	const struct settings *settings;
	struct tracker_output output;
	struct fabric fabric;
	struct tracker_status status;
	int64_t first_reading, latest_reading; /* of this sweep */
	bool rules_changed; /* or a name or an address, since they were applied */
	size_t last_read; /* the index of that node, unless the table has changed */
	size_t peak_ports;
};

static inline struct tracked_node *tracked_node(const struct node *node)
{
	return node->own;
}

static inline struct tracked_port *tracked(const struct port *port)
{
	return &tracked_node(port->node)->ports[port - port->node->ports];
}

/* For whatever alters a `node` record, other than its traffic and intervals. */
static inline void note_change(struct tracker *t, bool changed)
{
	t->status.changes += changed;
}

/* nodes.c: which nodes the table holds, and what they are called. */

/* Adds and renames the nodes of a topology. False if memory ran out. */
bool nodes_update(struct tracker *t, const struct topology *topology);
/* The same for their forwarding tables. A node that it lacks is left with none. */
bool nodes_take_routes(struct tracker *t, const struct topology *topology);
/* Past the limit, forgets the nodes that have been absent longest. */
void nodes_forget(struct tracker *t);

/* rules.c: gives each node its [expect] rule, if `rules_changed`. */
void rules_apply(struct tracker *t);

/* signal.c: what the registers say of a port. */

void signal_forget(struct port *port);
void signal_forget_if_old(struct tracker *t, struct port *port);

/* device.c: what a device says of itself. */

/* Withdraws the boot time once all of the node's links have dropped. */
void device_note_drop(struct tracker *t, struct port *port);

/* cabling.c: follows the cables from one topology to the next. */

/* The topology's nodes must be in the table. */
void cabling_update(struct tracker *t, const struct topology *topology);
/* Runs the link check again, after a change of settings or names. */
void cabling_recheck(struct tracker *t);

#endif
