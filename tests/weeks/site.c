// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "site.h"

#include <glob.h>
#include <poll.h>
#include <unistd.h>

#include "tools/judge/judgement.h"
#include "tools/ibwatchd/daemon.h"

#define START_OF_TIME (1800000000 * SECOND)
/* OpenSM clears a port's error counters once one of them is this high. */
#define ERRORS_TO_CLEAR 49152
#define DROPS_TO_CLEAR 192
#define PACKET_SIZE 2048
/* The limits that each module gives for its light, in dBm. */
#define LEAST_LIGHT_SENT (-5)
#define LEAST_LIGHT_RECEIVED (-8)
#define MOST_LIGHT 5

static int64_t clock_now;
static struct site *served;

/* The linker sends all calls of the product here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_clock_gettime(clockid_t clock, struct timespec *t);
int __wrap_poll(struct pollfd *fds, nfds_t n, int timeout_ms);
int __real_poll(struct pollfd *fds, nfds_t n, int timeout_ms);

int __wrap_clock_gettime(clockid_t clock, struct timespec *t)
{
	int64_t now = clock_now + (clock == CLOCK_REALTIME ? START_OF_TIME : 0);

	*t = (struct timespec){ now / SECOND, now % SECOND };
	return 0;
}

int __wrap_poll(struct pollfd *fds, nfds_t n, int timeout_ms)
{
	static bool is_serving;
	int ready = __real_poll(fds, n, 0);

	if (is_serving || !timeout_ms || !served || !served->collector)
		return ready;
	is_serving = true;
	for (int turn = 0; !ready && turn < 8; turn++) {
		collector_serve(served->collector, -1, 0);
		ready = __real_poll(fds, n, 0);
	}
	is_serving = false;
	return ready;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void silence_daemon(void)
{
	if (!getenv("IBWATCH_WEEKS_LOG"))
		must(freopen("/dev/null", "w", stderr));
}

void reset_clock(void)
{
	clock_now = 1000 * SECOND;
}

int64_t read_clock(void)
{
	return unix_ms();
}

void advance_clock(int64_t time)
{
	clock_now = later(clock_now, time * MS - START_OF_TIME);
}

static uint64_t port_guid(const struct true_port *port)
{
	return port->device->guid + (port->device->host >= 0);
}

static struct host_state host_state(void *context)
{
	const struct site *site = context;
	const struct setup *s = &site->setup;

	return (struct host_state){
		port_guid(&site->cluster.devices[MANAGER].ports[1]),
		true,
		s->sweep_time,
		s->skips_hosts,
		true,
		.facts = { { "collector", s->is_poller ? "poller" : "plugin" },
			   { "sm_state", s->is_poller ? "" : "master" },
			   { "perfmgr", .yes = true },
			   { "perfmgr_ignore_cas", .yes = s->skips_hosts } }
	};
}

static void ignore_line(void *context, const char *line)
{
}

static struct topology_port port_as_seen(const struct true_port *port,
					 enum speed speed)
{
	bool is_up = port->cable && port->cable->is_up;
	struct topology_port seen = {
		{ port_guid(port),
		  .port_state = is_up ? PORT_ACTIVE : PORT_DOWN,
		  .width = is_up && port->cable->is_narrow ? WIDTH_1X :
							     WIDTH_4X,
		  .speed = (uint8_t)speed },
		.num = port->num
	};

	if (is_up) {
		seen.peer_guid = far_end(port)->device->guid;
		seen.peer_num = far_end(port)->num;
	}
	return seen;
}

void show_topology(struct site *site)
{
	static struct topology_port ports[DEVICES][SWITCH_PORTS];
	struct topology *t =
		must(calloc(1, sizeof(*t) + DEVICES * sizeof(*t->nodes)));

	t->time = clock_now += MS;
	t->has_ports = true;
	for_each_device(d, &site->cluster) {
		if (!d->is_in_sight)
			continue;
		for (unsigned int num = 1; num <= last_port(d); num++)
			ports[t->n_nodes][num - 1] = port_as_seen(
				&d->ports[num], site->cluster.speed);
		t->nodes[t->n_nodes] = (struct topology_node){
			{ d->guid, d->guid, .kind = d->host < 0 ? SWITCH : HOST,
			  .last_port = (uint8_t)last_port(d) },
			d->name,
			d->name,
			ports[t->n_nodes],
			last_port(d)
		};
		t->n_nodes++;
	}
	collector_take_topology(site->collector, t);
	free(t);
}

static void read_errors(struct site *site, struct true_port *port)
{
	struct port_counts *c = &port->counters;
	struct reading r = { port->device->guid, clock_now,
			     BANK_COUNTERS(ERROR_BANK), .num = port->num,
			     .bank = ERROR_BANK };

	r.value[SYMBOL_ERRORS] = c->symbol_errors;
	r.value[RCV_ERRORS] = c->receive_errors;
	r.value[LINK_DOWNED] = c->drops;
	if (!site->setup.is_poller && (c->symbol_errors >= ERRORS_TO_CLEAR ||
				       c->receive_errors >= ERRORS_TO_CLEAR ||
				       c->drops >= DROPS_TO_CLEAR)) {
		r.cleared = r.counters;
		*c = (struct port_counts){ 0 };
	}
	collector_take_reading(site->collector, &r);
}

static void read_traffic(struct site *site, const struct true_port *port)
{
	struct reading r = { port->device->guid, clock_now,
			     COUNTER_RANGE(XMIT_BYTES, RCV_PACKETS),
			     .num = port->num, .bank = DATA_BANK };

	r.value[XMIT_BYTES] = r.value[RCV_BYTES] =
		port->bytes / counters[XMIT_BYTES].scale;
	r.value[XMIT_PACKETS] = r.value[RCV_PACKETS] =
		port->bytes / PACKET_SIZE;
	collector_take_reading(site->collector, &r);
}

/* The registers give the module and its light here, and no error rates. */
static void read_module(struct site *site, const struct true_port *port)
{
	int end = port == port->cable->ends[1];
	const struct true_module *own = &port->cable->modules[end],
				 *far = &port->cable->modules[!end];
	struct phy_reading r = { port->device->guid, port->num,
				 .chip = site->cluster.speed == SPEED_NDR ? 7 :
									    16,
				 .fec = site->cluster.speed == SPEED_EDR ?
						RS_528 :
						RS_544_RESEND,
				 .module = blank_module() };
	struct module *m = &r.module;

	m->label = (struct module_label){ "Model", "M-1", "", TRANSCEIVER, 10 };
	sprintf(m->label.serial, "S%u", own->serial);
	m->tx_limits[LOW] = LEAST_LIGHT_SENT;
	m->rx_limits[LOW] = LEAST_LIGHT_RECEIVED;
	m->rx_limits[HIGH] = m->tx_limits[HIGH] = MOST_LIGHT;
	for (int lane = 0; lane < 4; lane++) {
		m->tx_power[lane] = (float)own->light_sent;
		m->rx_power[lane] = (float)(far->light_sent - own->light_lost);
	}
	collector_take_phy(site->collector, &r);
}

static void read_port(struct site *site, struct true_port *port)
{
	read_errors(site, port);
	if (!port->cable || !port->cable->is_up)
		return;
	if (site->setup.tells_traffic)
		read_traffic(site, port);
	if (site->setup.tells_modules)
		read_module(site, port);
}

static void read_device(struct site *site, struct device *d)
{
	clock_now += MS;
	if (!d->is_in_sight || (d->host >= 0 && site->setup.skips_hosts))
		return;
	if (d->silent_sweeps) {
		d->silent_sweeps--;
		return;
	}
	for (unsigned int num = 1; num <= last_port(d); num++)
		read_port(site, &d->ports[num]);
	if (site->setup.tells_uptimes)
		collector_take_device(
			site->collector, d->guid, NULL, NULL,
			(uint32_t)later(1, (unix_ms() - d->started) / 1000));
}

void read_ports(struct site *site)
{
	collector_begin_sweep(site->collector, clock_now += MS);
	for_each_device(d, &site->cluster)
		read_device(site, d);
	collector_end_sweep(site->collector);
}

void let_daemon_record(struct site *site)
{
	recorder_flush(site->recorder);
}

void let_daemon_judge(struct site *site)
{
	clock_now += MS;
	if (site->watcher) {
		watcher_step(site->watcher);
		site->judged(site->context, &site->daemon.latest->judgement);
	}
	clock_now += MS;
}

static void sweep(struct site *site)
{
	if (site->before_sweep)
		site->before_sweep(site->context);
	if (!site->collector)
		return;
	if (site->setup.is_poller)
		show_topology(site);
	read_ports(site);
	let_daemon_judge(site);
}

void pass_seconds(struct site *site, double seconds)
{
	int64_t end = unix_ms() + (int64_t)(1000 * seconds);

	while (site->next_sweep <= end) {
		clock_now += later(0, site->next_sweep - unix_ms()) * MS;
		site->next_sweep = unix_ms() + 1000LL * site->setup.sweep_time;
		sweep(site);
	}
	clock_now += later(1, end - unix_ms()) * MS;
}

void pass_sweeps(struct site *site, int sweeps)
{
	pass_seconds(site, (double)sweeps * site->setup.sweep_time);
}

void leap(struct site *site, int64_t ms)
{
	clock_now += ms * MS;
	pass_sweeps(site, 1);
}

void site_changed(struct site *site, bool is_brief)
{
	cluster_settle(&site->cluster);
	if (is_brief || site->setup.is_poller || !site->collector)
		return;
	show_topology(site);
	let_daemon_judge(site);
}

void start_collector(struct site *site)
{
	const struct collector_host host = { "the model", "model", site,
					     host_state, ignore_line };

	clock_now += MS;
	site->collector = must(collector_create(&host, site->settings));
	show_topology(site);
	let_daemon_judge(site);
}

void stop_collector(struct site *site)
{
	collector_destroy(site->collector);
	site->collector = NULL;
	let_daemon_judge(site);
}

void start_daemon(struct site *site)
{
	site->daemon = (struct daemon){ .sockets = { site->socket },
					.n_sockets = 1,
					.db = site->db,
					.keep = { 400 * DAY_MS, 14 * DAY_MS } };
	daemon_init(&site->daemon);
	site->recorder = recorder_create(&site->daemon);
	/* The recorder has no thread here, so the model tells of edits. */
	site->watcher = watcher_create(&site->daemon);
	site->judged(site->context, &site->daemon.latest->judgement);
}

void stop_daemon(struct site *site)
{
	watcher_destroy(site->watcher);
	site->watcher = NULL;
	recorder_destroy(site->recorder);
	daemon_free(&site->daemon);
}

void site_start(struct site *site)
{
	FILE *settings;

	served = site;
	/* In memory, so that nothing waits for a disk. */
	snprintf(site->folder, sizeof(site->folder), "%s/ibwatch-week-XXXXXX",
		 access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm");
	must(mkdtemp(site->folder));
	sprintf(site->socket, "%s/socket", site->folder);
	sprintf(site->settings, "%s/settings", site->folder);
	sprintf(site->db, "%s/history.db", site->folder);
	settings = must(fopen(site->settings, "w"));
	fprintf(settings, "[log]\nto = none\n[socket]\npath = %s\n",
		site->socket);
	if (site->setup.tells_modules)
		fputs("[phy]\nread = on\n", settings);
	fclose(settings);
	site->next_sweep = unix_ms();
	start_collector(site);
	pass_sweeps(site, 2);
	start_daemon(site);
}

void site_stop(struct site *site)
{
	char *all = format("%s/*", site->folder);
	glob_t files = { 0 };

	stop_daemon(site);
	collector_destroy(site->collector);
	glob(all, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		unlink(files.gl_pathv[i]);
	rmdir(site->folder);
	globfree(&files);
	free(all);
}

void ask_command(struct site *site, struct inquiry *q, int64_t until)
{
	static struct client client;
	static char text[32];

	if (site->watcher)
		let_daemon_record(site);
	sprintf(text, "@%.3f", (double)until / 1000);
	*q = (struct inquiry){ .until = until ? text : NULL, .db = site->db };
	/* It is asked a moment later, when more may have left the window. */
	if (site->watcher && !until) {
		sprintf(text, "@%.3f",
			(double)(site->daemon.latest->judgement.time - DAY_MS) /
				1000);
		q->since = text;
	}
	client_connect(&client, site->socket);
	inquiry_init(q, &client, 1);
	inquire(q);
	client_close(&client);
}

static void store_mark(struct site *site, const struct judgement *j,
		       enum mark_kind kind, struct place place,
		       int64_t length_ms)
{
	static char nothing[] = "";
	struct mark mark = { .kind = kind,
			     .who = nothing,
			     .message = nothing,
			     .place_text = nothing };
	struct database db;

	stamp_mark(&mark, j, length_ms);
	place_mark(&mark, j, place);
	if (!database_open(&db, site->db, WRITER))
		die("%s", db.fault.text);
	mark.id = mark_next_id(&db);
	mark_store(&db, &mark);
	database_close(&db);
	recorder_flush(site->recorder);
}

void make_mark(struct site *site, enum mark_kind kind, struct place place,
	       int64_t length_ms)
{
	struct inquiry q;

	ask_command(site, &q, 0);
	store_mark(site, &q.judgement, kind, place, length_ms);
	inquiry_free(&q);
	let_daemon_judge(site);
}

void make_quick_mark(struct site *site, enum mark_kind kind, struct place place,
		     int64_t length_ms)
{
	watcher_step(site->watcher);
	clock_now += MS;
	store_mark(site, &site->daemon.latest->judgement, kind, place,
		   length_ms);
}

struct place place_of_cable(const struct cable *c)
{
	return place_of_ends((struct end){ c->ends[0]->device->guid,
					   .num = c->ends[0]->num },
			     (struct end){ c->ends[1]->device->guid,
					   .num = c->ends[1]->num });
}
