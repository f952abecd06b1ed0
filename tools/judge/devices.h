/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* All nodes that the inventory knows, also those that have been replaced since. */
#ifndef IBWATCH_DEVICES_H
#define IBWATCH_DEVICES_H

#include "tools/client/snapshot.h"

struct device_info {
	uint64_t guid;
	bool is_switch, is_adapter;
	const struct device_info *next_of_host; /* in a circle */
};

/* In order of GUID. */
struct devices {
	struct device_info *list;
	size_t count;
};

/* The other adapters of a host. */
#define for_each_sibling(other, one)                                \
	for (const struct device_info *other = (one)->next_of_host; \
	     other != (one); other = other->next_of_host)

/* The snapshot must have the whole inventory. The caller frees the list. */
struct devices list_devices(const struct snapshot *snapshot);
const struct device_info *find_device(const struct devices *devices,
				      uint64_t guid);

#endif
