// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>

#include "command.h"
#include "protocol.h"
#include "tolerance.h"
#include "tools/client/health.h"

#define PORTS_TO_NAME 10
#define SCRIPT_LINES 200

PRINTF(2, 3) static void row(const char *label, const char *format, ...)
{
	char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	printf("%-16s%s\n", label, text_clean(text));
}

static void print_registers(const struct status *s)
{
	const struct {
		uint64_t ports;
		const char *why;
	} reasons[] = {
		{ s->phy_waiting, "have not had their turn" },
		{ s->phy_other_vendor, "are not NVIDIA's" },
		{ s->phy_unsupported, "are on devices without them" },
		{ s->phy_refusing, "refuse" },
		{ s->phy_slow, "are on devices that were busy or silent" },
	};

	if (s->phy_answering == NO_COUNT) {
		row("Registers", "not read");
		return;
	}
	row("Registers", "%" PRIu64 " ports answer", s->phy_answering);
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i].ports)
			row("", "%" PRIu64 " %s", reasons[i].ports,
			    reasons[i].why);
}

static void print_poller(const struct status *s)
{
	row("Subnet manager", "%s%s, handovers seen %" PRIu64,
	    *s->master ? "on port " : "none found", s->master, s->handovers);
	row("Local port",
	    "%s, 0x%016" PRIx64 "%s; %" PRIu64 " queries in the last pass",
	    s->local_port, s->own_port,
	    s->limited_member ? ", a limited member of the default partition" :
				"",
	    s->queries);
	print_registers(s);
}

static void print_managers(const struct managers *all)
{
	if (!all->count)
		row("Managers", all->known ? "none" : "not known");
	for (const struct manager *m = all->list; m < all->list + all->count;
	     m++)
		row(m == all->list ? "Managers" : "",
		    "%s on \"%s\" port %u, priority %u, since %s",
		    manager_state_names[m->state], m->name, m->num, m->priority,
		    m->since ? time_text(m->since).s : "an unknown time");
}

static void print_file(const struct status *s)
{
	row("File", "from %s, of %s", s->source, time_text(s->time).s);
	for_each_in(remark, &s->remarks)
		row("", "%s", *remark);
}

static void print_collector(const struct status *s)
{
	row("Host", "%s, kernel %s", s->host, s->kernel);
	if (s->collector == POLLER)
		print_poller(s);
	else
		row("Subnet manager", "%s, %s, on port 0x%016" PRIx64,
		    s->opensm_version, s->sm_state, s->own_port);
	row(s->collector == POLLER ? "Poller" : "Plugin",
	    "ibwatch %s, run %s, up %s, clients %" PRIu64, s->version, s->run,
	    duration_text((double)s->uptime / 1000).s, s->clients);
	if (s->sweeps)
		row("Sweeps",
		    "%" PRIu64 ", every %s; the last read %" PRIu64
		    " ports in %.2f s, %s ago",
		    s->sweeps, duration_text((double)s->sweep_time / 1000).s,
		    s->ports_read, (double)s->sweep_duration / 1000,
		    duration_text((double)s->sweep_age / 1000).s);
	else
		row("Sweeps", "none yet");
}

static void print_system(const struct status *s)
{
	(s->collector == FOREIGN_FILE ? print_file : print_collector)(s);
	print_managers(&s->managers);
	row("Nodes", "%" PRIu64 " in sight, %" PRIu64 " absent", s->nodes,
	    s->nodes_absent);
	row("Ports",
	    "%" PRIu64 " up, %" PRIu64 " down, %" PRIu64 " unreachable",
	    s->ports_up, s->ports_down, s->ports_unreachable);
	row("Degraded links", "%" PRIu64, s->links_degraded);
	if (s->log_lines_waiting)
		row("Log", "%" PRIu64 " lines are waiting for /dev/log",
		    s->log_lines_waiting);
}

static bool is_standard(const char *key, double value)
{
	for (int i = 0; i < N_TOLERANCES; i++)
		if (!strcmp(key, tolerances[i].name))
			return value == tolerances[i].standard;
	return false;
}

static void print_section(const char *section, json_t *settings)
{
	const char *key;
	json_t *value;

	json_object_foreach(json_object_get(settings, section), key, value) {
		if (json_is_string(value))
			row("", "[%s] %s = %s", section, key,
			    json_string_value(value));
		else if (json_number_value(value) >= TOLERANCE_OFF)
			row("", "[%s] %s = off", section, key);
		else if (!is_standard(key, json_number_value(value)))
			row("", "[%s] %s = %.15g", section, key,
			    json_number_value(value));
	}
}

static void print_settings(json_t *s)
{
	const json_t *rules = json_object_get(s, "expect");

	row("Settings", "%s%s", get_text(s, "file"),
	    get_bool(s, "file_read") ? "" :
				       " is not there; the defaults apply");
	row("", "[log] to = %s, facility = %s, max_lines_per_sweep = %" PRIu64,
	    get_text(s, "to"), get_text(s, "facility"),
	    get_count(s, "max_lines_per_sweep"));
	print_section("thresholds", s);
	row("", "[links] check = %s", get_text(s, "check"));
	for (size_t i = 0; i < json_array_size(rules); i++)
		row("", "[expect] %s = %s%s",
		    get_text(json_array_get(rules, i), "glob"),
		    get_text(json_array_get(rules, i), "rate"),
		    get_bool(json_array_get(rules, i), "matches_no_node") ?
			    " (matches no node)" :
			    "");
	print_section("diagnose", s);
	if (get_bool(s, "bit_error_rate_set") &&
	    is_standard("bit_error_rate",
			get_real(json_object_get(s, "diagnose"),
				 "bit_error_rate")))
		row("",
		    "[diagnose] bit_error_rate = 1e-12, in place of NVIDIA's stricter limits");
	if (!strcmp(get_text(json_object_get(s, "phy"), "read"), "on"))
		print_section("phy", s);
	row("", "[socket] path = %s, mode = %s", get_text(s, "socket"),
	    get_text(s, "mode"));
}

static void print_blind_spots(const struct blind_spots *spots,
			      const json_t *unread)
{
	size_t n = json_array_size(unread);

	putchar('\n');
	if (!spots->count)
		printf("%sMonitoring is working.%s That says nothing of the fabric; ask \"ibwatch diagnose\".\n",
		       paint(GREEN), paint(PLAIN));
	for_each_in(spot, spots) {
		fputs(paint(YELLOW), stdout);
		row("Blind spot", "%s", spot->summary.text);
		fputs(paint(PLAIN), stdout);
		row("  remedy", "%s", spot->action);
	}
	for (size_t i = 0; i < n && i < PORTS_TO_NAME; i++)
		row(i ? "" : "Unread ports", "%s",
		    end_text(get_end(json_array_get(unread, i))).s);
	if (n > PORTS_TO_NAME)
		row("", "and %zu more; --json has them all", n - PORTS_TO_NAME);
}

/* Only the poller and other tools leave counters full. */
static struct ports list_full_ports(struct call *call, struct snapshot *all)
{
	const struct status *status = call->snapshot.status;
	struct ports full = { 0 };

	if ((status->collector != PLUGIN || status->ports_full) &&
	    !snapshot_load(all, &call->client,
			   &(struct query){ .counters = "all" }))
		die("%s", call->client.fault.text);
	for_each_chosen_port(port, all) {
		if (port->node->present &&
		    (port->meter->full & BANK_COUNTERS(ERROR_BANK)))
			*PUSH(&full) = port;
	}
	return full;
}

static json_t *full_ports_json(const struct ports *full)
{
	json_t *list = json_array();

	for_each_in(port, full)
		json_array_append_new(
			list, json_pack("{so ss}", "port", port_json(*port),
					"command", clear_command(*port).s));
	return list;
}

/* A name has no line break, so it cannot leave its comment. */
static void print_script(const struct ports *full)
{
	puts("#!/bin/sh");
	for_each_in(port, full)
		printf("%s # %s\n", clear_command(*port).s, port_text(*port).s);
}

static void print_full_ports(const struct ports *full)
{
	size_t n = full->count;

	if (!n)
		return;
	row("Full counters",
	    "at %zu port%s; \"ibwatch status --script\" prints only %s script that clears them",
	    n, plural(n), n > SCRIPT_LINES ? "a" : "this");
	if (n <= SCRIPT_LINES)
		print_script(full);
}

static json_t *spots_json(const struct blind_spots *spots)
{
	json_t *list = json_array();

	for_each_in(spot, spots)
		json_array_append_new(
			list, json_pack("{ss ss ss ss}", "cause", spot->cause,
					"severity",
					spot->is_total ? "unknown" : "warning",
					"summary", spot->summary.text, "action",
					spot->action));
	return list;
}

static int run(struct call *call)
{
	struct snapshot *snapshot = need_snapshot(
		call, &(struct query){ .only = "unread", .counters = "none" });
	struct blind_spots spots = blind_spots(snapshot->status);
	json_t *record = json_loads(snapshot->status->record, 0, NULL);
	struct snapshot all = { 0 };
	struct ports full = list_full_ports(call, &all);
	json_t *unread = json_array();
	int status = spots.count ? EXIT_WARNING : EXIT_FINE;

	for_each_chosen_port(port, snapshot) {
		if (port_is_missed(port))
			json_array_append_new(unread, port_json(port));
	}
	json_object_del(record, "id");
	json_object_set_new(record, "blind_spots", spots_json(&spots));
	json_object_set_new(record, "unread_ports", unread);
	json_object_set_new(record, "full_ports", full_ports_json(&full));
	if (option(call, "script")) {
		print_script(&full);
	} else if (call->json) {
		emit(json_incref(record));
	} else {
		print_system(snapshot->status);
		if (snapshot->status->collector != FOREIGN_FILE)
			print_settings(json_object_get(record, "settings"));
		print_blind_spots(&spots, unread);
		print_full_ports(&full);
	}
	for_each_in(spot, &spots)
		status = spot->is_total ? EXIT_UNKNOWN : status;
	json_decref(record);
	free(spots.list);
	free(full.list);
	snapshot_free(&all);
	return option(call, "script") ? EXIT_FINE : status;
}

const struct command status_command = {
	.name = "status",
	.operands = "",
	.answers = "Is monitoring working? If not, why, and what to change",
	.example = "status",
	.options = {
		{ "script", 0, NULL, "print only a script that clears all full counters" },
	},
	.run = run,
};
