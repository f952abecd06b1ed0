// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "poller.h"

#include <errno.h>
#include <inttypes.h>

#include "access.h"
#include "collector/settings/file.h"
#include "readings.h"

#define IDLE_TICK (200 * MS)

static void log_to_stderr(void *context, const char *line)
{
	fprintf(stderr, "ibwatch: %s\n", line);
}

static void complain(void *context, const char *line)
{
	collector_complain(((struct poller *)context)->collector, line);
}

static void take_reading(void *context, const struct reading *reading)
{
	collector_take_reading(((struct poller *)context)->collector, reading);
}

static const struct phy *take_phy(void *context,
				  const struct phy_reading *reading)
{
	return collector_take_phy(((struct poller *)context)->collector,
				  reading);
}

static void take_device(void *context, uint64_t guid,
			const struct general_info *info)
{
	collector_take_device(((struct poller *)context)->collector, guid,
			      info->firmware, info->psid, info->uptime_s);
}

static void adjust_settings(void *context, struct settings *settings)
{
	const struct poller_options *o = &((struct poller *)context)->options;

	if (o->adjust_settings)
		o->adjust_settings(o->context, settings);
}

static void name_local_port(struct poller *p)
{
	const struct device_port *port = &p->choice.port.gsi;

	sprintf(p->local_port, "%s port %d", port->device, port->num);
}

/* Its defaults might poll another fabric, and faster, than was meant. */
static const char *check_settings_file(const char *path)
{
	struct buf text = { 0 };
	const char *fault = NULL;

	if (path && !read_file(path, &text))
		fault = file_fault(path);
	buf_free(&text);
	return fault;
}

static const char *open_port(struct poller *p,
			     const struct poller_settings *settings)
{
	struct local_ports ports;
	const char *fault = local_ports_find(&ports, settings, 0);

	if (fault)
		return fault;
	p->choice.port = ports.list[0];
	name_local_port(p);
	p->wire = wire_create(&p->recording);
	if ((fault = wire_open(p->wire, &p->choice.port)))
		return fault;
	if (p->options.record_path &&
	    !recording_open(&p->recording, p->options.record_path))
		return fault_text("%s: %s", p->options.record_path,
				  strerror(errno));
	return NULL;
}

static void keep_quiet(void *context, const char *line)
{
}

/*
 * Reads the settings by itself, as the socket's path may hold the port's GUID.
 * A collector, if one is to follow, tells of wrong lines. Only the service starts
 * without its keys, since it can wait for them.
 */
static const char *open_wire(struct poller *p, bool is_alone)
{
	const char *fault = check_settings_file(p->options.settings_path);
	struct settings_file file;
	struct settings *s;

	if (fault)
		return fault;
	s = must(malloc(sizeof(*s)));
	settings_init(s, "stderr");
	settings_file_init(&file, p->options.settings_path,
			   is_alone ? log_to_stderr : keep_quiet, NULL);
	settings_file_refresh(&file, s);
	fault = open_port(p, &s->poller);
	if (!fault && (is_alone || p->options.is_scan)) {
		fault = wire_configure(p->wire, &s->poller);
		wire_refresh_p_key(p->wire);
	}
	buf_free(&s->text);
	free(s);
	return fault;
}

const char *poller_open_wire(struct poller *p)
{
	return open_wire(p, true);
}

const char *poller_open(struct poller *p)
{
	const struct collector_host host = {
		"collector",  "stderr",	     p,
		poller_state, log_to_stderr, .adjust_settings = adjust_settings
	};
	const char *fault = open_wire(p, false);

	if (fault)
		return fault;
	p->managers.map = p->tables.map = &p->map;
	p->managers.wire = p->tables.wire = p->wire;
	p->inspector = (struct inspector){ &p->map, p->wire, take_phy, p };
	p->collector = must(collector_create(&host, p->options.settings_path));
	p->settings = &collector_settings(p->collector)->poller;
	return NULL;
}

void poller_close(struct poller *p)
{
	collector_destroy(p->collector);
	wire_destroy(p->wire);
	recording_close(&p->recording);
	port_choice_free(&p->choice);
	map_free(&p->map);
	name_map_free(&p->names);
}

static void serve(struct poller *p, int wait_ms)
{
	collector_serve(p->collector, -1, wait_ms);
	if (p->options.show_progress)
		p->options.show_progress(p->options.context);
}

/* Until all queries are answered. Returns false if we are to stop. */
static bool work(struct poller *p)
{
	while (!p->must_stop && wire_work(p->wire))
		serve(p, 0);
	if (p->must_stop)
		wire_abandon(p->wire);
	return !p->must_stop;
}

static uint64_t count_silent_peers(const struct map *map)
{
	uint64_t n = 0;

	for (size_t i = 0; i < map->count; i++)
		for_each_map_port(port, map->nodes[i])
			n += port->seen.num && map_port_is_seen(map, port) &&
			     port->seen.info.port_state > PORT_DOWN &&
			     !map_peer(map, port);
	return n;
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

static bool gets_no_answer(const struct poller *p)
{
	return !p->map.own || !map_port_is_seen(&p->map, p->map.own) ||
	       (p->map.count == 1 && p->silent_peers);
}

/* Brings the map up to date. Returns false if we are to stop. */
static bool walk(struct poller *p, enum effort effort)
{
	struct walk w = { &p->map, p->wire, effort, p->passes };

	walk_start(&w);
	while (work(p) && walk_go_on(&w))
		;
	if (p->must_stop)
		return false;
	map_prune(&p->map);
	p->silent_peers = count_silent_peers(&p->map);
	if (gets_no_answer(p))
		p->trouble = "no_answer";
	else if (p->map.own->seen.info.port_state <= PORT_DOWN)
		p->trouble = "own_link_down";
	else
		p->trouble = NULL;
	return true;
}

/* That nothing answers says nothing of the fabric, so its last state stands. */
static bool pass_cabling(struct poller *p)
{
	if (gets_no_answer(p))
		return false;
	pass_topology(p, false);
	return true;
}

/* Returns whether there is a fabric to read. */
static bool discover(struct poller *p, enum effort effort)
{
	p->activity = DISCOVERING;
	if (!walk(p, effort))
		return false;
	if (p->trouble &&
	    port_choice_revise(&p->choice, p->wire, p->settings)) {
		name_local_port(p);
		if (!walk(p, effort))
			return false;
	}
	if (p->trouble) {
		*p->master = '\0';
		collector_take_managers(p->collector, NULL, 0);
	} else {
		p->has_seen_fabric = true;
		port_choice_remember(&p->choice, &p->map);
	}
	return pass_cabling(p);
}

/* Returns false if we are to stop. */
static bool read_counters(struct poller *p)
{
	struct readings readings = { &p->map, p->wire,	 take_reading,
				     p,	      p->passes, p->is_limited };

	p->activity = READING_COUNTERS;
	readings_start(&readings);
	if (work(p) && readings.has_suspects && walk(p, SUSPECTS))
		pass_cabling(p);
	readings_finish(&readings);
	p->ports_barred = readings.ports_barred;
	return !p->must_stop;
}

static void find_managers(struct poller *p)
{
	struct manager_search *s = &p->managers;
	struct duplicate duplicates[DUPLICATE_LIMIT];
	bool may_be_hidden;

	manager_search_start(s, p->passes);
	if (work(p))
		manager_search_widen(s);
	if (!work(p))
		return;
	manager_search_finish(s);
	*p->master = '\0';
	if (s->master)
		sprintf(p->master, "0x%016" PRIx64, s->master);
	may_be_hidden = !s->master && p->silent_peers &&
			master_is_out_of_sight(&p->map);
	collector_take_managers(p->collector, may_be_hidden ? NULL : s->found,
				may_be_hidden ? 0 : s->count);
	collector_take_duplicates(p->collector, duplicates,
				  find_duplicates(&p->map, duplicates));
}

static void read_devices(struct poller *p)
{
	/* With [phy] on, such a switch gets queries of this class anyway. */
	struct devices devices = {
		&p->map,     p->wire,
		take_device, p,
		p->passes,   .asks_managing_switch = p->settings->reads_phy
	};

	devices_start(&devices);
	work(p);
}

static void read_routes(struct poller *p, bool everything)
{
	bool has_news;

	p->activity = READING_ROUTES;
	if (p->settings->reads_routes) {
		tables_start(&p->tables, p->passes, p->managers.terms,
			     everything);
		has_news = work(p) && tables_finish(&p->tables);
	} else {
		has_news = tables_forget(&p->tables);
	}
	if (has_news)
		pass_topology(p, true);
}

static void apply_settings(struct poller *p)
{
	const char *fault;

	collector_refresh_settings(p->collector);
	fault = wire_configure(p->wire, p->settings);
	if (fault && strcmp(fault, p->key_fault) != 0)
		complain(p, fault);
	snprintf(p->key_fault, sizeof(p->key_fault), "%s", fault ? fault : "");
	name_map_refresh(&p->names, p->settings->name_map, complain, p);
}

const char *poller_pass(struct poller *p, enum effort effort)
{
	struct backoff *backoff = wire_backoff(p->wire);
	uint64_t sent = wire_sent(p->wire);

	p->pass_began = now_ns();
	apply_settings(p);
	/* Each SMP with a wrong key would raise a trap, and start its port's lease timer. */
	if (wire_lacks_keys(p->wire))
		return NULL;
	recording_begin_pass(&p->recording, ++p->passes);
	backoff->pass = p->passes;
	if (effort == EVERYTHING)
		backoff_forget_all(backoff);
	if (!discover(p, effort))
		return p->map.own || !wire_is_broken(p->wire) ?
			       NULL :
			       fault_text(
				       "%s: the device has gone, or was reset",
				       p->local_port);
	p->is_limited = wire_refresh_p_key(p->wire);
	collector_begin_sweep(p->collector, p->pass_began);
	if (read_counters(p) && !p->trouble) {
		find_managers(p);
		read_devices(p);
	}
	p->queries = wire_sent(p->wire) - sent;
	if (p->must_stop)
		return NULL;
	collector_end_sweep(p->collector);
	read_routes(p, effort == EVERYTHING || p->passes == 1);
	p->queries = wire_sent(p->wire) - sent;
	return NULL;
}

/* Returns whether registers are to be read. */
static bool begin_rest(struct poller *p)
{
	bool inspects = p->settings->reads_phy && !p->trouble &&
			!p->must_stop && !wire_lacks_keys(p->wire);

	p->activity = RESTING;
	if (inspects)
		inspector_plan(&p->inspector,
			       (int64_t)p->settings->phy_interval * SECOND);
	else
		p->inspector.interval = 0;
	p->inspector.paused = false;
	serve(p, 0);
	return inspects;
}

/* Works or waits for a moment, but not past a monotonic time. */
static void idle(struct poller *p, int64_t end)
{
	int64_t wait = end - now_ns();

	if (p->inspector.interval && p->settings->reads_phy) {
		int64_t until_visit = inspector_go_on(&p->inspector) - now_ns();

		wait = until_visit < wait ? until_visit : wait;
	}
	wait = wait < IDLE_TICK ? wait : IDLE_TICK;
	wire_work(p->wire);
	serve(p, wait > 0 ? (int)(wait / MS) + 1 : 0);
}

static void end_rest(struct poller *p)
{
	p->inspector.paused = true;
	work(p);
}

void poller_rest(struct poller *p, int64_t latest)
{
	int64_t now = now_ns();
	/* Passes that take all of their interval must leave the registers some time. */
	int64_t earliest = begin_rest(p) ? now + (now - p->pass_began) / 4 : 0;

	while (!p->must_stop && !p->must_wake) {
		int64_t end =
			p->pass_began + (int64_t)p->settings->interval * SECOND;

		end = end > earliest ? end : earliest;
		end = end < latest ? end : latest;
		if (now_ns() >= end)
			break;
		idle(p, end);
	}
	end_rest(p);
}

void poller_read_all_registers(struct poller *p)
{
	if (!begin_rest(p))
		return;
	inspector_hurry(&p->inspector);
	do
		idle(p, INT64_MAX);
	while (!p->must_stop && inspector_is_behind(&p->inspector));
	end_rest(p);
	inspector_take_census(&p->inspector);
}
