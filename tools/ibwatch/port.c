// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Both ends of a cable: each group's counters beside that group's metrics. */
#include <inttypes.h>
#include <math.h>

#include "cables.h"
#include "live.h"
#include "ranking.h"
#include "tools/client/health.h"
#include "tools/names/selection.h"

static const char *const sections[] = { "LINK",	     "BANDWIDTH",  "PACKETS",
					"MULTICAST", "CONGESTION", "ERRORS" };

#define N_SECTIONS ARRAY_SIZE(sections)

static void print_counter(const char *name, bool known, uint64_t value)
{
	if (known)
		printf("  %-28s %13" PRIu64, name, value);
	else
		printf("  %-28s %13s", name, *name ? "not read" : "");
}

static void print_section(const struct group *g, const struct port *port)
{
	struct inputs inputs;

	inputs_of_port(&inputs, g, port);
	printf(" %s\n", g->name);
	for (size_t e = 0, m = 0;; e++, m++) {
		int c;

		while (e < g->n_events && g->events[e].of_peer)
			e++;
		c = e < g->n_events ? g->events[e].counter : -1;
		if (c < 0 && m >= g->n_metrics)
			return;
		if (c < 0)
			print_counter("", false, 0);
		else
			print_counter(counters[c].name,
				      port->meter->known & COUNTER(c),
				      meter_raw(port->meter, c));
		if (m < g->n_metrics)
			printf(" | %-22s %9s\n", g->metrics[m].name,
			       result_text(metric_value(g, m, &inputs)).s);
		else
			puts(" |");
	}
}

static void print_heading(const struct port *port, bool live)
{
	struct buf errors = { 0 };

	printf("%s\"%s\" port %u%s (0x%016" PRIx64 ", LID %u): %s", paint(BOLD),
	       short_name(port->node).s, port->num, paint(PLAIN),
	       port->node->info.guid, port->info.lid, state_names[port->state]);
	if (port_is_up(port))
		printf(", %s", rate_text(port_rate(port)).s);
	if (port->verdict.reason)
		printf("\n %sDegraded (%s): could be %s%s", paint(YELLOW),
		       reason_names[port->verdict.reason],
		       rate_parts(port->verdict.could_be).s, paint(PLAIN));
	printf("\n %s: %s\n", port_is_up(port) ? "Peer" : "Last known peer",
	       port->peer ? port_text(port->peer).s : "none");
	add_amounts(&errors, port->meter->total, ERROR_COUNTERS);
	add_flag_tags(&errors, port->meter->total_flags);
	if (errors.len)
		printf(" Errors since the collector started: %s\n",
		       buf_text(&errors));
	buf_free(&errors);
	printf("%-45s| ",
	       live ? " Counters, read now" : " Counters, as last read");
	if (isnan(port_interval(port)))
		puts("No current rates");
	else
		printf("Analysis over %.1f s\n", port_interval(port));
}

static void print_end(const struct group *groups, const struct port *port,
		      json_t *details)
{
	const char *name;
	json_t *value;

	print_heading(port, details);
	for (size_t i = 0; i < N_SECTIONS; i++)
		print_section(&groups[i], port);
	if (json_object_size(details))
		puts(" DETAILS");
	json_object_foreach(details, name, value) {
		print_counter(name, true, (uint64_t)json_integer_value(value));
		puts(" |");
	}
	print_phy(port);
}

static void emit_end(const struct group *groups, const struct port *port,
		     json_t *details)
{
	const struct meter *m = port->meter;
	json_t *analysis = json_array(), *cable = json_object();
	uint64_t raw[N_COUNTERS];
	struct inputs inputs;

	for_each_counter(c, ALL_COUNTERS)
		raw[c] = meter_raw(m, c);
	for (const struct group *g = groups; g < groups + N_SECTIONS; g++) {
		inputs_of_port(&inputs, g, port);
		for (size_t i = 0; i < g->n_metrics; i++) {
			struct result r = metric_value(g, i, &inputs);

			json_array_append_new(
				analysis,
				json_pack("{ss ss so sb}", "group", g->name,
					  "name", g->metrics[i].name, "value",
					  value_json(r.value), "saturated",
					  r.saturated));
		}
	}
	add_phy_members(cable, port);
	emit(json_pack(
		"{ss so so ss so sb so so so so so so}", "type", "port", "port",
		port_json(port), "peer", port_json(port->peer), "state",
		state_names[port->state], "rate",
		port_is_up(port) ? rate_json(port_rate(port)) : json_null(),
		"live", !!details, "interval", value_json(port_interval(port)),
		"raw", counters_json(raw, m->known), "total",
		counters_json(m->total, m->known), "analysis", analysis,
		"details", details ? json_incref(details) : json_object(),
		"cable", cable));
}

/* The one chosen node, but for those that have left it their name; or NULL. */
static struct node *only_node(const struct snapshot *s)
{
	struct node *node = must(s->nodes[0]);

	for (size_t i = 1; i < s->n_nodes; i++) {
		if (strcmp(s->nodes[i]->name, node->name) != 0 ||
		    name_is_factory_set(node->name) ||
		    (node->present && s->nodes[i]->present))
			return NULL;
		node = s->nodes[i]->present ? s->nodes[i] : node;
	}
	return s->n_nodes == 1 || node->present ? node : NULL;
}

static struct port *find_port(struct call *call)
{
	const struct query query = { call->operands, 1, .counters = "all",
				     .raw = true };
	struct snapshot *snapshot = need_snapshot(call, &query);
	struct fault fault;
	struct port *port;
	struct node *node = only_node(snapshot);

	if (!node)
		die("\"%s\" matches %zu nodes, such as \"%s\" (0x%016" PRIx64
		    "); give one whole name or GUID",
		    call->operands[0], snapshot->n_nodes,
		    snapshot->nodes[0]->name, snapshot->nodes[0]->info.guid);
	port = find_typed_port(node, call->operands[1], &fault);
	if (!port)
		die("%s", fault.text);
	if (!port->listed)
		die("the collector knows no port %u of %s", port->num,
		    node_text(node).s);
	return port;
}

static int run(struct call *call)
{
	bool live = option(call, "live");
	struct port *port = find_port(call), *ends[] = { port, port->peer };
	size_t n = port_is_cabled(port) ? 2 : 1;
	struct group groups[N_SECTIONS];
	json_t *details[2] = { NULL };
	int status = EXIT_FINE;
	struct fault fault;

	if (live && option(call, "from"))
		die("--live needs the fabric, not a dump");
	for (size_t i = 0; i < N_SECTIONS; i++)
		if (!group_load_for_ports(&groups[i], sections[i], false,
					  &fault))
			die("%s", fault.text);
	if (live && !read_live(ends, n, call->snapshot.status, details, &fault))
		die("%s", fault.text);
	for (size_t i = 0; i < n; i++) {
		if (i && !call->json)
			putchar('\n');
		(call->json ? emit_end : print_end)(groups, ends[i],
						    details[i]);
		if (live && !details[i]) {
			note("%s does not answer; these are the collector's last readings",
			     port_text(ends[i]).s);
			status = i ? status : EXIT_UNKNOWN;
		}
		json_decref(details[i]);
	}
	for (size_t i = 0; i < N_SECTIONS; i++)
		group_free(&groups[i]);
	return live ? status : exit_status(call, counters_are_current);
}

const struct command port_command = {
	.name = "port",
	.operands = "NODE NUM",
	.min_operands = 2,
	.max_operands = 2,
	.answers = "One port's counters beside their analysis",
	.example = "port cn001 1 --live",
	.options = {
		{ "live", 0, NULL, "read both ends now, twice; nothing is cleared" },
	},
	.run = run,
};
