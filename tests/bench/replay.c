// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Plays a fabric's readings to the plugin's thread, in
 * OpenSM's place, and prints the nanoseconds of CPU time per port and sweep.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base.h"
#include "watch.h"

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

static struct snapshot_port cable(size_t i, uint8_t num)
{
	size_t group = RADIX / 2 + 1, place = i % group;
	struct snapshot_port port = {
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

struct snapshot *sm_survey(struct osm_opensm *osm, bool need_ports)
{
	struct snapshot *s = must(calloc(
		1, sizeof(*s) + n_nodes * (sizeof(*s->nodes) +
					   3 * sizeof(struct snapshot_port))));
	struct snapshot_port *ports = (void *)(s->nodes + n_nodes);

	s->time = now_ns();
	s->has_ports = need_ports;
	for (size_t i = 0; i < n_nodes; i++) {
		struct snapshot_node *node = &s->nodes[s->n_nodes++];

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

struct sm_status sm_status(const struct osm_opensm *osm)
{
	return (struct sm_status){ .perfmgr = true, .querying = true };
}

void sm_log(struct osm_opensm *osm, const char *line)
{
}

/* One port in a hundred takes an error, and all have traffic. */
static size_t play_sweep(struct watch *w, uint64_t sweep)
{
	size_t ports = 0;

	for (size_t i = 0; i < n_nodes; i++) {
		for (int num = is_switch(i) ? RADIX : 1; num; num--) {
			struct reading r = { guid_of(i), now_ns(),
					     ERROR_BANK_COUNTERS,
					     (uint8_t)num };

			r.value[0] = ports++ % 100 ? 0 : sweep;
			intake_add_reading(w->intake, &r);
			r.bank = DATA_BANK;
			r.counters = DATA_BANK_COUNTERS;
			r.value[0] = r.value[1] = sweep << 30;
			intake_add_reading(w->intake, &r);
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
	struct watch *w;
	uint64_t dropped;
	int64_t start;

	if (argc != 3)
		die("usage: replay PORTS SETTINGS");
	n_nodes = strtoul(argv[1], NULL, 10) / (3 * RADIX) * (RADIX + 2);
	w = must(watch_create(NULL, argv[2]));
	intake_add_snapshot(w->intake, sm_survey(NULL, true));
	sleep(1);
	play_sweep(w, 0);
	play_sweep(w, 1);
	sleep(1);
	dropped = intake_dropped(w->intake); /* while the table was built */
	start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	for (uint64_t sweep = 2; sweep < 2 + SWEEPS; sweep++)
		ports += play_sweep(w, sweep);
	if (intake_dropped(w->intake) > dropped)
		die("readings were dropped");
	printf("%.1f\n", (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) /
				 (double)ports);
	watch_destroy(w);
	return 0;
}
