// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Runs a pass every interval, and serves the collector meanwhile. One thread. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "collector/collector.h"
#include "collector/settings/file.h"
#include "inspector.h"
#include "name_map.h"
#include "readings.h"
#include "tables.h"
#include "trial.h"
#include "walk.h"

#define CANNOT_WORK 3
#define IDLE_TICK_MS 200
#define CLIENT_PATIENCE (2 * SECOND)
#define IS_MANAGER 0x2 /* of CapabilityMask */

static const char usage[] =
	"Usage: ibwatch-poller [OPTION...]\n"
	"Reads the counters and cabling of a fabric, beside any subnet manager.\n\n"
	"Options:\n"
	"      --config FILE       the settings, in place of the plugin's usual file\n"
	"      --try LID[:PORT]    print one port's registers, raw and decoded, and exit\n"
	"  -h, --help              print this help\n"
	"  -V, --version           print the version";

struct poller {
	struct collector *collector;
	const struct poller_settings *settings;
	struct port_access access;
	struct wire *wire;
	struct map map;
	struct inspector inspector;
	struct tables tables;
	struct name_map names;
	uint64_t m_key; /* the last that could be read */
	uint32_t passes;
	int64_t patience; /* that this pass has left for slow clients */

	/* For `status`. */
	char local_port[DEVICE_NAME_SIZE + 16], key_fault[512];
	const char *trouble; /* that keeps it from seeing, or NULL */
	uint64_t manager_guid,
		managers; /* the last one found, and how many so far */
	char manager[20]; /* that GUID, while it is there */
	uint64_t queries, silent_peers;
};

static volatile sig_atomic_t stop, pass_wanted, look_wanted;

static void on_signal(int number)
{
	if (number == SIGTERM || number == SIGINT)
		stop = true;
	look_wanted |= number == SIGHUP;
	pass_wanted = true;
}

static struct host_state state(void *context)
{
	const struct poller *p = context;
	struct host_state s = {
		.guid = p->access.guid,
		.sweeping_on = true,
		.sweep_time = p->settings ? (unsigned int)p->settings->interval : 0,
		.log_ready = true,
		.facts = {
			{ "collector", "poller" },
			{ "perfmgr", .yes = true },
			{ "local_port", p->local_port },
			{ "trouble", p->trouble ? p->trouble : "" },
			{ "key_error", p->key_fault },
			{ "manager", p->manager },
			{ "handovers", .is_count = true, .count = p->managers - !!p->managers },
			{ "silent_peers", .is_count = true, .count = p->silent_peers },
			{ "queries", .is_count = true, .count = p->queries },
		},
	};
	struct host_fact *fact = s.facts;

	while (fact->name)
		fact++;
	for (int i = 0; p->inspector.interval && i < N_OUTCOMES; i++)
		*fact++ = (struct host_fact){ outcome_facts[i],
					      .is_count = true,
					      .count = p->inspector.ports[i] };
	return s;
}

static void log_to_stderr(void *context, const char *line)
{
	fprintf(stderr, "ibwatch: %s\n", line);
}

static void complain(void *context, const char *line)
{
	collector_complain(((struct poller *)context)->collector, line);
}

/* Until all queries are answered. Returns false if we are to stop. */
static bool work(struct poller *p)
{
	while (!stop && wire_work(p->wire)) {
		collector_serve(p->collector, -1, 0);
		while (p->patience > 0 &&
		       collector_is_backed_up(p->collector)) {
			int64_t start = now_ns();

			collector_serve(p->collector, -1, 5);
			p->patience -= now_ns() - start;
		}
	}
	if (stop)
		wire_abandon(p->wire);
	return !stop;
}

static void count_silent_peers(struct poller *p)
{
	p->silent_peers = 0;
	for (size_t i = 0; i < p->map.count; i++)
		for_each_map_port(port, p->map.nodes[i])
			p->silent_peers += port->seen.num &&
					   map_port_is_seen(&p->map, port) &&
					   port->seen.info.port_state >
						   PORT_DOWN &&
					   !map_peer(&p->map, port);
}

/* The cabling, or else the routes. */
static void pass_topology(struct poller *p, bool routes)
{
	struct topology *topology =
		map_topology(&p->map, name_map_find, &p->names);

	topology->has_ports = !routes;
	topology->has_routes = routes;
	if (!collector_take_topology(p->collector, topology))
		must(NULL);
	free(topology);
}

/* Returns whether there is a fabric to read. */
static bool walk(struct poller *p, enum effort effort)
{
	struct walk w = { &p->map, p->wire, effort, p->passes };
	walk_start(&w);
	while (work(p) && walk_go_on(&w))
		;
	if (stop)
		return false;
	map_prune(&p->map);
	count_silent_peers(p);
	/* That nothing answers says nothing of the fabric, so its last state stands. */
	if (!p->map.own || !map_port_is_seen(&p->map, p->map.own) ||
	    (p->map.count == 1 && p->silent_peers)) {
		p->trouble = "no_answer";
		return false;
	}
	p->trouble = p->map.own->seen.info.port_state <= PORT_DOWN ?
			     "own_link_down" :
			     NULL;
	pass_topology(p, false);
	return true;
}

static void take_manager(const struct query *q, const uint8_t *data)
{
	const struct endpoint *e = q->subject;
	struct poller *p = q->owner;

	*p->manager = '\0';
	if (!data || !(port_address_decode(data).abilities & IS_MANAGER))
		return;
	sprintf(p->manager, "0x%016" PRIx64, e->guid);
	p->managers += e->guid != p->manager_guid;
	p->manager_guid = e->guid;
}

/* Our port knows the master's LID, and that port says whether one is still there. */
static void ask_for_manager(struct poller *p)
{
	uint16_t lid = p->map.own->endpoint->address.manager_lid;

	for (size_t i = 0; lid && i < p->map.count; i++) {
		for_each_map_port(port, p->map.nodes[i]) {
			static struct agent_address address;

			if (!map_port_is_seen(&p->map, port) ||
			    port->endpoint->address.lid != lid)
				continue;
			address.lid = lid;
			wire_ask(p->wire, &port->node->target,
				 (struct query){
					 BY_LID, PORT_INFO, port->seen.num,
					 .address = &address,
					 .done = take_manager, .owner = p,
					 .subject = port->endpoint });
			return;
		}
	}
	*p->manager = '\0';
}

static void take_reading(void *context, const struct reading *reading)
{
	collector_take_reading(((struct poller *)context)->collector, reading);
}

static void take_phy(void *context, const struct phy_reading *reading)
{
	collector_take_phy(((struct poller *)context)->collector, reading);
}

static void apply_settings(struct poller *p)
{
	uint64_t key = 0;
	const char *fault = access_key(&key, p->settings);

	if (!fault)
		p->m_key = key;
	else if (strcmp(fault, p->key_fault) != 0)
		complain(p, fault);
	snprintf(p->key_fault, sizeof(p->key_fault), "%s", fault ? fault : "");
	wire_configure(p->wire, p->m_key, p->settings->queries_per_second);
	name_map_refresh(&p->names, p->settings->name_map, complain, p);
}

static void run_pass(struct poller *p, enum effort effort)
{
	struct readings readings = { &p->map, p->wire, take_reading, p };
	uint64_t sent = wire_sent(p->wire);
	int64_t start = now_ns();

	p->passes++;
	p->patience = CLIENT_PATIENCE;
	collector_refresh_settings(p->collector);
	apply_settings(p);
	if (!walk(p, effort))
		return;
	collector_begin_sweep(p->collector, start);
	ask_for_manager(p);
	readings_start(&readings);
	if (work(p) && readings.has_suspects)
		walk(p, SUSPECTS);
	readings_finish(&readings);
	p->queries = wire_sent(p->wire) - sent;
	if (stop)
		return;
	collector_end_sweep(p->collector);
	tables_start(&p->tables, p->passes, p->managers, effort == EVERYTHING);
	if (work(p) && tables_finish(&p->tables))
		pass_topology(p, true);
	p->queries = wire_sent(p->wire) - sent;
}

/* Reads registers and serves the socket, until the pass after one that began then. */
static void rest(struct poller *p, int64_t began)
{
	struct inspector *in = &p->inspector;
	bool inspects = p->settings->reads_phy && !p->trouble;
	/* Passes that take all of their interval must leave the registers some time. */
	int64_t earliest = inspects ? now_ns() + (now_ns() - began) / 4 : 0;

	if (inspects)
		inspector_plan(in, (int64_t)p->settings->phy_interval * SECOND);
	else
		in->interval = 0;
	in->paused = false;
	collector_serve(p->collector, -1, 0);
	while (!stop && !pass_wanted) {
		int64_t end = began + (int64_t)p->settings->interval * SECOND;
		int64_t wait = (end > earliest ? end : earliest) - now_ns();
		int64_t visit = inspects && p->settings->reads_phy ?
					inspector_go_on(in) - now_ns() :
					wait;

		if (wait <= 0)
			break;
		wait = visit < wait ? visit : wait;
		wire_work(p->wire);
		collector_serve(p->collector, -1,
				wait > IDLE_TICK_MS * MS ? IDLE_TICK_MS :
				wait > 0 ? (int)(wait / MS) + 1 :
					   0);
	}
	in->paused = true;
	work(p);
}

/* Returns false if the local port has gone. */
static bool run(struct poller *p)
{
	p->inspector =
		(struct inspector){ &p->map, p->wire, take_phy, .context = p };
	p->tables = (struct tables){ &p->map, p->wire };
	while (!stop) {
		int64_t began = now_ns();
		bool look = look_wanted;

		pass_wanted = false;
		look_wanted &= !look;
		run_pass(p, look ? EVERYTHING : ROUTINE);
		if (!p->map.own && wire_is_broken(p->wire))
			return false;
		rest(p, began);
	}
	return true;
}

static _Noreturn void give_up(struct poller *p, const char *why,
			      const char *detail)
{
	fprintf(stderr, "ibwatch-poller: %s%s%s\n", why, detail ? ": " : "",
		detail ? detail : "");
	collector_destroy(p->collector);
	exit(CANNOT_WORK);
}

static void open_wire(struct poller *p)
{
	const char *fault = access_find(&p->access, p->settings, 0);

	if (fault)
		give_up(p, fault, NULL);
	sprintf(p->local_port, "%s port %d", p->access.gsi.device,
		p->access.gsi.num);
	if (!(p->wire = wire_open(&p->access)))
		give_up(p,
			"cannot open the port; it needs access to /dev/infiniband/umad*",
			strerror(errno));
}

/* It has no collector, so that it can run beside the service. */
static _Noreturn void run_trial(struct poller *p, const char *path,
				const char *where)
{
	static struct settings settings;
	struct settings_file file;
	char *end;
	unsigned long lid = strtoul(where, &end, 0);
	unsigned long num = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
	const char *fault;

	if (*end || lid > UINT16_MAX || !is_unicast((uint16_t)lid) ||
	    num > UINT8_MAX)
		give_up(p,
			"--try takes a LID and for a switch a port, as in 17:3",
			NULL);
	settings_init(&settings, "stderr");
	settings_file_init(&file, path, log_to_stderr, NULL);
	settings_file_refresh(&file, &settings);
	p->settings = &settings.poller;
	if ((fault = access_key(&p->m_key, p->settings)))
		give_up(p, fault, NULL);
	open_wire(p);
	wire_configure(p->wire, p->m_key, p->settings->queries_per_second);
	fault = try_port(p->wire, (uint16_t)lid, (uint8_t)num);
	wire_close(p->wire);
	if (fault)
		give_up(p, fault, NULL);
	exit(0);
}

static const char *read_options(struct poller *p, int argc, char **argv)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "try", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	const char *path = NULL, *trial = NULL;
	struct buf text = { 0 };
	int key;

	while ((key = getopt_long(argc, argv, "hV", options, NULL)) == 'c' ||
	       key == 't')
		*(key == 'c' ? &path : &trial) = optarg;
	if (key == 'h' || key == 'V') {
		puts(key == 'h' ? usage : "ibwatch-poller " PACKAGE_VERSION);
		exit(0);
	}
	if (key != -1 || optind < argc)
		give_up(p, "see --help", NULL);
	/* Its defaults might poll another fabric, and faster, than was meant. */
	if (path && !read_file(path, &text))
		give_up(p, path,
			errno == EILSEQ ? "not plain text" : strerror(errno));
	buf_free(&text);
	if (trial)
		run_trial(p, path, trial);
	return path;
}

int main(int argc, char **argv)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGHUP, SIGUSR1 };
	static struct poller p;
	const struct collector_host host = { "collector", "stderr", &p, state,
					     log_to_stderr };
	const char *path = read_options(&p, argc, argv);

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], on_signal);
	signal(SIGPIPE, SIG_IGN);
	p.collector = must(collector_create(&host, path));
	p.settings = &collector_settings(p.collector)->poller;
	open_wire(&p);
	if (!run(&p))
		give_up(&p, p.local_port, "the device has gone, or was reset");
	collector_destroy(p.collector);
	wire_close(p.wire);
	map_free(&p.map);
	name_map_free(&p.names);
	return 0;
}
