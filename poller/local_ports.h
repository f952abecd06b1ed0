/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* This host's InfiniBand ports, and which of them suit the poller best. */
#ifndef IBWATCH_LOCAL_PORTS_H
#define IBWATCH_LOCAL_PORTS_H

#include "collector/settings/settings.h"

#define DEVICE_NAME_SIZE 20
#define LOCAL_PORT_LIMIT 64

struct device_port {
	char device[DEVICE_NAME_SIZE];
	int num;
};

/*
 * A way into the fabric. An XDR adapter has one device for SMPs, with a port for
 * each plane, and another device for all other packets.
 */
struct local_port {
	struct device_port smi, gsi;
	uint64_t guid; /* which the two share */
	bool has_link;
	int rank; /* the higher, the better */
};

struct local_ports {
	struct local_port list[LOCAL_PORT_LIMIT]; /* the best first */
	size_t count;
};

/*
 * Lists the ports that have the GUID `liked` or, if there is none, those that
 * the settings allow. Returns NULL, or why the list is empty.
 */
const char *local_ports_find(struct local_ports *ports,
			     const struct poller_settings *settings,
			     uint64_t liked);

bool local_port_equal(const struct local_port *a, const struct local_port *b);

/* How a port belongs to the default partition, in which counters are read. */
struct membership {
	int p_key_index;
	bool is_limited; /* so that only full members answer it */
};

/* The subnet manager may change this at any time. */
struct membership local_port_membership(const struct local_port *port);

#endif
