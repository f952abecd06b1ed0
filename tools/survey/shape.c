// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "shape.h"

#include <stdlib.h>

void shape_init(struct shape *shape, const struct fabric *fabric,
		const struct switch_graph *graph, struct node **hosts)
{
	*shape = (struct shape){ 0 };
	rail_map_init(&shape->rails, fabric, hosts);
	find_short_hosts(shape, fabric);
	find_crossed_rails(shape);
	find_short_switches(shape, graph);
	find_slow_links(shape, graph);
	find_odd_firmware(shape, fabric);
}

void adopt_stand_ins(const struct shape *shape, struct node **hosts)
{
	for (size_t i = 0; i < shape->n_stand_ins; i++) {
		const struct stand_in *s = &shape->stand_ins[i];

		if (hosts[s->adapter->index] != s->adapter)
			continue;
		hosts[s->adapter->index] = hosts[s->sibling->index];
		hosts[s->sibling->index] = s->adapter;
	}
}

void shape_free(struct shape *shape)
{
	for (size_t i = 0; i < shape->n_short_hosts; i++)
		free(shape->short_hosts[i].gaps);
	for (size_t i = 0; i < shape->n_short_switches; i++)
		free(shape->short_switches[i].unreached);
	for (size_t i = 0; i < shape->n_slow; i++)
		free(shape->slow[i].ports);
	for (size_t i = 0; i < shape->n_firmware; i++)
		free(shape->firmware[i].nodes);
	free(shape->short_hosts);
	free(shape->stand_ins);
	free(shape->crossed);
	free(shape->short_switches);
	free(shape->slow);
	free(shape->firmware);
	rail_map_free(&shape->rails);
}
