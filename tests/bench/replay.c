// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Plays a fabric's readings to the plugin's thread, in
 * OpenSM's place, and prints the nanoseconds of CPU time per port and sweep.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugin/worker.h"
#include "tools/util/fail.h"

#define RADIX 40 /* half of a switch's ports have hosts, half a twin switch */
#define SWEEPS 10

static size_t n_nodes;

static uint64_t guid_of(size_t i)
{
	return 0x0002c90300000000 + 16 * i;
}

static bool is_switch(size_t i)
{
	return i % (RADIX / 2 + 1) == 0;
}

static struct topology_port cable(size_t i, uint8_t num)
{
	size_t group = RADIX / 2 + 1, place = i % group;
	struct topology_port port = {
		.info = { .port_state = PORT_ACTIVE,
			  .width = WIDTH_4X,
			  .speed = SPEED_HDR },
		.num = num,
		.peer_guid = guid_of(i - place),
		.peer_num = (uint8_t)place,
	};

	if (!place) {
		port.peer_guid = guid_of(num < group ? i + num :
						       (i / group ^ 1) * group);
		port.peer_num = num < group ? 1 : num;
	}
	return port;
}

struct topology *sm_fetch_topology(struct osm_opensm *osm, bool need_ports,
				   struct routes_memory *routes)
{
	struct topology *s = must(calloc(
		1, sizeof(*s) + n_nodes * (sizeof(*s->nodes) +
					   3 * sizeof(struct topology_port))));
	struct topology_port *ports = (void *)(s->nodes + n_nodes);

	s->time = now_ns();
	s->has_ports = need_ports;
	for (size_t i = 0; i < n_nodes; i++) {
		struct topology_node *node = &s->nodes[s->n_nodes++];

		node->info.guid = guid_of(i);
		node->info.kind = is_switch(i) ? SWITCH : HOST;
		node->info.last_port = is_switch(i) ? RADIX : 1;
		node->name = node->description = "cn0001 mlx5_0";
		node->ports = ports;
		while (need_ports && node->n_ports < node->info.last_port)
			*ports++ = cable(i, (uint8_t)++node->n_ports);
	}
	return s;
}

struct host_state sm_state(const struct osm_opensm *osm)
{
	return (struct host_state){ .sweeping_on = true, .sweep_time = 30 };
}

bool sm_is_querying(const struct osm_opensm *osm)
{
	return true;
}

unsigned int sm_role(const struct osm_opensm *osm)
{
	return 0;
}

bool sm_look_at_managers(struct osm_opensm *osm, struct manager_memory *memory)
{
	return false;
}

void sm_log(struct osm_opensm *osm, const char *line)
{
}

/* One port in a hundred takes an error, and all have traffic. */
static size_t play_sweep(struct worker *w, uint64_t sweep)
{
	size_t ports = 0;

	for (size_t i = 0; i < n_nodes; i++) {
		for (int num = is_switch(i) ? RADIX : 1; num; num--) {
			struct reading r = { guid_of(i), now_ns(),
					     BANK_COUNTERS(ERROR_BANK),
					     .num = (uint8_t)num };

			r.value[0] = ports++ % 100 ? 0 : sweep;
			queue_add_reading(w->queue, &r);
			r.bank = DATA_BANK;
			r.counters = BANK_COUNTERS(DATA_BANK);
			r.value[XMIT_BYTES] = r.value[RCV_BYTES] = sweep << 30;
			queue_add_reading(w->queue, &r);
			/* No faster than 200,000 ports a second. */
			if (ports % 1000 == 0)
				usleep(5000);
		}
	}
	return ports;
}

int main(int argc, char **argv)
{
	size_t ports = 0;
	struct worker *w;
	uint64_t dropped;
	int64_t start;

	if (argc != 3)
		die("usage: replay PORTS SETTINGS");
	n_nodes = strtoul(argv[1], NULL, 10) / (3 * RADIX) * (RADIX + 2);
	w = must(worker_create(NULL, argv[2]));
	queue_add_topology(w->queue, sm_fetch_topology(NULL, true, NULL));
	sleep(1);
	play_sweep(w, 0);
	play_sweep(w, 1);
	sleep(1);
	dropped = queue_dropped(w->queue); /* while the table was built */
	start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	for (uint64_t sweep = 2; sweep < 2 + SWEEPS; sweep++)
		ports += play_sweep(w, sweep);
	if (queue_dropped(w->queue) > dropped)
		die("readings were dropped");
	printf("%.1f\n", (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) /
				 (double)ports);
	worker_destroy(w);
	return 0;
}
