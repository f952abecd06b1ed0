// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A switch passes a spoiled packet on, marked as bad, and each port on its way
 * counts it. Those ports are listed under the nearest bad cable.
 */
#include <stdlib.h>

#include "rules.h"

/* For each node, the finding that is fewest switches away, or NULL. */
static struct finding **find_nearest(const struct evidence *e,
				     const struct findings *findings)
{
	size_t nodes = e->snapshot->fabric.count, n = 0;
	struct finding **nearest = must(calloc(nodes + 1, sizeof(*nearest)));
	const struct port **queue = NULL;

	for (size_t i = 0; i < findings->count; i++) {
		struct finding *f = &findings->list[i];

		if (f->cause != CAUSE_PHYSICAL || f->severity == INFO)
			continue;
		nearest[f->port->node->index] = f;
		*APPEND(queue, n) = f->port;
	}
	for (size_t i = 0; i < n; i++) {
		struct node *node = queue[i]->node;

		for_each_port(port, node) {
			size_t next = port_is_cabled(port) ?
					      port->peer->node->index :
					      node->index;

			if (nearest[next])
				continue;
			nearest[next] = nearest[node->index];
			*APPEND(queue, n) = port->peer;
		}
	}
	free(queue);
	return nearest;
}

void find_spoiled_packets(const struct evidence *e, struct findings *findings)
{
	struct finding **nearest = find_nearest(e, findings);

	/* A part of the fabric does not show which bad cable is the nearest. */
	for (size_t i = 0; !e->scoped && i < e->n_cables; i++) {
		const struct cable *cable = &e->cables[i];

		for (int end = 0;
		     cable->n_incidents && cable->ends[1] && end < 2; end++) {
			const struct port *port = cable->ends[end];
			struct finding *f = nearest[port->peer->node->index];

			if (f && cable_at(e, f->port) != cable &&
			    tally_at(cable, port, COUNTER(RCV_REMOTE_ERRORS))
				    .sum)
				finding_affects(f, port);
		}
	}
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *f = &findings->list[i];

		if (f->cause == CAUSE_PHYSICAL && f->n_affected)
			say(f,
			    "; %zu other port%s received packets that were "
			    "probably spoiled here",
			    f->n_affected, plural(f->n_affected));
	}
	free(nearest);
}
