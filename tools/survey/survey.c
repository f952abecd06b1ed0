// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "survey.h"

#include "route_check.h"
#include "tools/names/hosts.h"
#include "tools/names/parts.h"

void survey_init(struct survey *s, const struct fabric *fabric,
		 struct node **hosts)
{
	s->hosts = NEW_ARRAY(struct node *, fabric->count);
	for (size_t i = 0; i < fabric->count; i++)
		s->hosts[i] = hosts[i];
	s->chips = group_chips(fabric);
	switch_graph_init(&s->graph, fabric);
	shape_init(&s->shape, fabric, &s->graph, s->hosts);
	adopt_stand_ins(&s->shape, s->hosts);
	s->key = cabling_key(&s->graph, s->hosts);
}

void survey_free(struct survey *s)
{
	shape_free(&s->shape);
	switch_graph_free(&s->graph);
	free(s->chips);
	free(s->hosts);
}

const struct node *named_adapter(const struct survey *s, struct node *node)
{
	for_each_adapter(adapter, node, s->hosts)
		if (s->shape.rails.by_node[adapter->index])
			return adapter;
	return node;
}
