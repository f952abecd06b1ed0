/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Looks for another local port while the poller sees nothing through its own. */
#ifndef IBWATCH_PORT_CHOICE_H
#define IBWATCH_PORT_CHOICE_H

#include "map.h"

struct port_choice {
	struct local_port port; /* that the wire has */
	/*
	 * The switches that were last in sight. A host's ports can lead to different
	 * fabrics, and once we have seen one, we stay with it.
	 */
	uint64_t *switches;
	size_t n_switches;
};

/* After a walk that has seen the fabric. */
void port_choice_remember(struct port_choice *c, const struct map *map);
/* After one that has not. Returns whether it has moved the wire to another port. */
bool port_choice_revise(struct port_choice *c, struct wire *wire,
			const struct poller_settings *settings);
void port_choice_free(struct port_choice *c);

#endif
