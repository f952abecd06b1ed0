// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "site.h"

#include <glob.h>
#include <poll.h>
#include <unistd.h>

#include "tools/judge/judgement.h"
#include "tools/ibwatchd/daemon.h"

#define START_OF_TIME (1800000000 * SECOND)
/* OpenSM clears a port's error counters once one of them is this high. */
#define SYMBOL_ERRORS_TO_CLEAR 49152
#define DROPS_TO_CLEAR 192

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

void reset_clock(void)
{
	clock_now = 1000 * SECOND;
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

static struct topology_port port_as_seen(const struct true_port *port)
{
	bool is_up = port->cable && port->cable->is_up;
	struct topology_port seen = {
		{ port_guid(port),
		  .port_state = is_up ? PORT_ACTIVE : PORT_DOWN,
		  .width = is_up && port->cable->is_narrow ? WIDTH_1X :
							     WIDTH_4X,
		  .speed = SPEED_EDR },
		.num = port->num
	};

	if (is_up) {
		seen.peer_guid = far_end(port)->device->guid;
		seen.peer_num = far_end(port)->num;
	}
	return seen;
}

static void offer_topology(struct site *site)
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
			ports[t->n_nodes][num - 1] =
				port_as_seen(&d->ports[num]);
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

static void read_port(struct site *site, struct true_port *port)
{
	struct reading r = { port->device->guid, clock_now,
			     BANK_COUNTERS(ERROR_BANK), .num = port->num,
			     .bank = ERROR_BANK };

	r.value[SYMBOL_ERRORS] = port->symbol_errors;
	r.value[LINK_DOWNED] = port->drops;
	if (!site->setup.is_poller &&
	    (port->symbol_errors >= SYMBOL_ERRORS_TO_CLEAR ||
	     port->drops >= DROPS_TO_CLEAR)) {
		r.cleared = r.counters;
		port->symbol_errors = port->drops = 0;
	}
	collector_take_reading(site->collector, &r);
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

static void let_daemon_judge(struct site *site)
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
	site->before_sweep(site->context);
	if (!site->collector)
		return;
	if (site->setup.is_poller)
		offer_topology(site);
	collector_begin_sweep(site->collector, clock_now += MS);
	for_each_device(d, &site->cluster)
		read_device(site, d);
	collector_end_sweep(site->collector);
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
	offer_topology(site);
	let_daemon_judge(site);
}

void start_collector(struct site *site)
{
	const struct collector_host host = { "the model", "model", site,
					     host_state, ignore_line };

	clock_now += MS;
	site->collector = must(collector_create(&host, site->settings));
	offer_topology(site);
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
		recorder_flush(site->recorder);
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

void make_mark(struct site *site, enum mark_kind kind, struct place place,
	       int64_t length_ms)
{
	static char nothing[] = "";
	struct mark mark = { .kind = kind,
			     .who = nothing,
			     .message = nothing,
			     .place_text = nothing };
	struct database db;
	struct inquiry q;

	ask_command(site, &q, 0);
	stamp_mark(&mark, &q.judgement, length_ms);
	place_mark(&mark, &q.judgement, place);
	if (!database_open(&db, site->db, WRITER))
		die("%s", db.fault.text);
	mark.id = mark_next_id(&db);
	mark_store(&db, &mark);
	database_close(&db);
	recorder_flush(site->recorder);
	inquiry_free(&q);
	let_daemon_judge(site);
}
