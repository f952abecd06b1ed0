/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A plan as a fabric, whose nodes have the GUIDs of those that they stand for. */
#ifndef IBWATCH_LAYOUT_H
#define IBWATCH_LAYOUT_H

#include "plan.h"

/* A port that is `listed` and has no peer is to be free. */
struct layout {
	struct fabric fabric;
	bool is_whole;
	struct texts
		faults; /* a sentence for each of the first lines that are left out */
	size_t n_faults;
	struct texts locations; /* holds the texts of planned_location() */
};

/*
 * Finds the plan's nodes in a fabric. If that `is_sketch`, it comes from a plan
 * itself, and its nodes may have more ports than it knows.
 */
void lay_out(struct layout *layout, const struct plan *plan,
	     const struct fabric *fabric, bool is_sketch);
void layout_free(struct layout *layout);

/*
 * Where the plan says that a port of the live fabric is, or NULL. The port may be
 * NULL and the layout zeroed. The text lasts as long as the layout.
 */
const char *planned_location(const struct layout *layout,
			     const struct port *port);

/* Whether the plan knows a node of the layout only by its name. */
bool is_planned_by_name(const struct node *node);

/* port_json(), with null for the GUID of a node that nobody has seen. */
json_t *planned_port_json(const struct port *port);
/* node_text(), with the GUID if there is one. */
char *node_with_guid(const struct node *node);

#endif
