/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Pairs of switches with a cable between all their ports, and a socket's user. */
#ifndef IBWATCH_PAIR_H
#define IBWATCH_PAIR_H

#include <stdio.h>
#include <unistd.h>

#include "tools/util/fail.h"
#include "topology.h"
#include "unit.h"

#define RADIX 40

/* The switches have the GUIDs 1 to n. The caller frees it. */
static inline struct topology *pairs(size_t n)
{
	struct topology *t = must(calloc(
		1, sizeof(*t) + n * (sizeof(*t->nodes) +
				     RADIX * sizeof(struct topology_port))));
	struct topology_port *port = (void *)(t->nodes + n);

	*t = (struct topology){ now_ns(), .has_ports = true, .n_nodes = n };
	for (size_t i = 0; i < n; i++) {
		t->nodes[i] = (struct topology_node){ { i + 1, .kind = SWITCH,
							.last_port = RADIX },
						      i % 2 ? "right" : "left",
						      "a switch",
						      port,
						      RADIX };
		for (uint8_t num = 1; num <= RADIX; num++)
			*port++ = (struct topology_port){
				{ .port_state = PORT_ACTIVE,
				  .width = WIDTH_4X,
				  .speed = SPEED_HDR },
				(i ^ 1) + 1,
				num,
				num
			};
	}
	return t;
}

/* A directory with a settings file, which names a socket beside it. */
struct scratch {
	char directory[32], settings[64], socket[64];
};

static inline void scratch_make(struct scratch *s, const char *more_settings)
{
	FILE *file;

	stpcpy(s->directory, "/tmp/ibwatch-XXXXXX");
	assert_non_null(mkdtemp(s->directory));
	sprintf(s->settings, "%s/settings", s->directory);
	sprintf(s->socket, "%s/socket", s->directory);
	file = must(fopen(s->settings, "w"));
	fprintf(file, "[socket]\npath = %s\n%s", s->socket, more_settings);
	fclose(file);
}

static inline void scratch_remove(const struct scratch *s)
{
	char *lock = format("%s.lock", s->socket);

	unlink(lock);
	free(lock);
	unlink(s->settings);
	assert_int_equal(rmdir(s->directory), 0);
}

#endif
