/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A copy of OpenSM's topology, in one allocation and in our own types. */
#ifndef IBWATCH_SNAPSHOT_H
#define IBWATCH_SNAPSHOT_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fabric.h"

struct snapshot_port {
	struct port_info info;
	uint64_t peer_guid; /* 0 if OpenSM knows of no peer */
	uint8_t num, peer_num;
};

struct snapshot_node {
	struct node_info info;
	const char *name, *description; /* untrusted; NULL until fetched */
	const struct snapshot_port *ports;
	size_t n_ports;
};

struct snapshot {
	int64_t time; /* monotonic */
	int64_t lock_time; /* how long the copy held OpenSM's lock */
	bool has_ports; /* or else it only brings names up to date */
	size_t size, n_nodes;
	struct snapshot_node nodes[];
};

/* Gives the pages back too, or each of OpenSM's threads would keep a copy. */
static inline void snapshot_free(struct snapshot *snapshot)
{
	size_t page = (size_t)getpagesize();
	size_t skip = page - (uintptr_t)snapshot % page;

	if (snapshot->size > skip + page)
		madvise((char *)snapshot + skip,
			(snapshot->size - skip) / page * page, MADV_DONTNEED);
	free(snapshot);
}

#endif
