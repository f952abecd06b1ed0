/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A host's view of the fabric at one moment, as it hands it to the collector. */
#ifndef IBWATCH_TOPOLOGY_H
#define IBWATCH_TOPOLOGY_H

#include "fabric.h"

struct topology_port {
	struct port_info info;
	uint64_t peer_guid; /* 0 if no peer is known */
	uint8_t num, peer_num;
};

struct topology_node {
	struct node_info info;
	const char *name, *description; /* untrusted; NULL until fetched */
	const struct topology_port *ports;
	size_t n_ports;
	const uint8_t *routes; /* a switch's port for each LID */
	uint16_t n_routes; /* 0 if they are unknown */
	bool is_adaptive;
};

struct topology {
	int64_t time; /* monotonic */
	int64_t lock_time; /* how long making it held a lock of the host's */
	bool has_ports; /* or else it only brings names up to date */
	bool has_routes; /* or else they are as they were */
	size_t size; /* of its memory, for the host's own use */
	size_t n_nodes;
	struct topology_node nodes[];
};

#endif
