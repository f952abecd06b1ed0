/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What can be told of a fabric from its cabling alone. It points into the fabric. */
#ifndef IBWATCH_SURVEY_H
#define IBWATCH_SURVEY_H

#include "shape.h"

struct survey {
	/* As from group_hosts(), with each stand-in as an adapter of its host. */
	struct node **hosts;
	struct node **chips; /* see group_chips() */
	struct switch_graph graph;
	struct shape shape;
	uint64_t key; /* see cabling_key() */
};

/* `hosts` is from group_hosts(). */
void survey_init(struct survey *survey, const struct fabric *fabric,
		 struct node **hosts);
void survey_free(struct survey *survey);

/* An adapter of the same host whose name tells that host; or else the node itself. */
const struct node *named_adapter(const struct survey *survey,
				 struct node *node);

#endif
