/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Rebuilds the port table from `node` records. */
#ifndef IBWATCH_NODERECORD_H
#define IBWATCH_NODERECORD_H

#include "fields.h"

/* A port's peer by its numbers, until that node has been loaded too. */
struct loose_end {
	struct port *port;
	uint64_t guid;
	uint8_t num;
};

struct loader {
	struct fabric *fabric;
	struct loose_end *ends;
	size_t n_ends;
};

/* A record_fn. Ports of a node that is in the sorted table are merged into it. */
void load_node(json_t *record, void *loader);
/* Sorts the table, and gives each port its peer if that has been loaded. */
void load_peers(struct loader *loader);

/* A cleaned copy of a name from a record or a file. */
char *copy_name(const char *name);

#endif
