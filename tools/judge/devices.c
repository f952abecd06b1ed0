// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "devices.h"

#include "tools/names/hosts.h"

struct devices list_devices(const struct snapshot *s)
{
	struct device_info *list =
		NEW_ARRAY(struct device_info, s->fabric.count);

	for_each_node(node, &s->fabric)
		list[node->index] = (struct device_info){
			node->info.guid, node->info.kind == SWITCH,
			is_adapter(node), &list[s->hosts[node->index]->index]
		};
	return (struct devices){ list, s->fabric.count };
}

const struct device_info *find_device(const struct devices *all, uint64_t guid)
{
	return SEARCH(&guid, all->list, all->count, by_guid);
}
