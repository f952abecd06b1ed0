// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* One cable: its verdict, and at each end the groups' counters and metrics. */
#include <inttypes.h>
#include <math.h>

#include "command.h"
#include "ranking.h"
#include "tools/client/health.h"
#include "tools/names/selection.h"

static const char *const sections[] = { "LINK",	     "BANDWIDTH",  "PACKETS",
					"MULTICAST", "CONGESTION", "ERRORS" };

#define N_SECTIONS ARRAY_SIZE(sections)
#define LINE_WIDTH 80

static bool is_on(const struct port *port, const struct port *link)
{
	return port == link || port == peer_of(link);
}

/* Whether it is about this link, or a switch at its end, or makes it suffer. */
static bool concerns(const struct finding *f, const struct port *link)
{
	const struct port *peer = peer_of(link);

	for_each_in(s, &f->symptoms) {
		if (!s->port)
			continue;
		if (is_on(s->port, link) ||
		    s->port == node_port(link->node, 0) ||
		    (peer && s->port == node_port(peer->node, 0)))
			return true;
		for_each_in(port, &s->affected)
			if (is_on(*port, link))
				return true;
	}
	return false;
}

static bool is_among(const struct ports *ports, const struct port *link)
{
	for_each_in(port, ports)
		if (is_on(*port, link))
			return true;
	return false;
}

/* The link is one of the judgement's, or NULL if that does not know it. */
static void answer_for_link(struct answer *a, const struct judgement *j,
			    const struct port *link)
{
	*a = (struct answer){ .judgement = j, .scoped = true };
	for_each_in(f, &j->findings)
		if (link && concerns(f, link))
			PUSH(&a->findings)->view =
				(struct view){ f,
					       link->node->info.kind == HOST };
	answer_conclude(a);
	if (j->sight != SEES_ALL)
		answer_doubt(a, j->why.text);
	else if (!link || is_among(&j->unseen, link))
		answer_doubt(a, "this link is out of sight or unread");
	else if (is_among(&j->not_counting, link))
		answer_doubt(a, "a counter of this link stands full");
	else if (is_among(&j->half_read, link))
		texts_add(&a->caveats, "only one end of this link is read");
}

/* Breaks long lines at blanks, so that the text is no wider than the tables. */
static void print_folded(char *text)
{
	struct lines lines = { 0 };
	const char *line;

	lines.rest = text;
	while ((line = lines_next(&lines))) {
		const char *blank;
		int indent = 0;

		while ((int)strlen(line) > LINE_WIDTH - indent &&
		       (blank = memrchr(line, ' ',
					(size_t)(LINE_WIDTH - indent) + 1))) {
			printf("%*s%.*s\n", indent, "", (int)(blank - line),
			       line);
			line = blank + 1;
			indent = 4;
		}
		printf("%*s%s\n", indent, "", line);
	}
}

/* What `diagnose` says of this one link. */
static void print_verdict(struct call *call, const struct port *port)
{
	struct inquiry q = { 0 };
	struct answer answer;
	struct node *node;
	char *text = NULL;
	size_t len;
	FILE *out = must(open_memstream(&text, &len));

	q.db = usual_db(call, &q.db_is_optional);
	inquiry_init(&q, &call->client, 1);
	inquire(&q);
	node = fabric_find(&q.judgement.snapshot.fabric, port->node->info.guid);
	answer_for_link(&answer, &q.judgement, node_port(node, port->num));
	report_text(out, &answer, NULL);
	fclose(out);
	print_folded(text);
	free(text);
	answer_free(&answer);
	inquiry_free(&q);
}

static struct phrase count_text(const struct meter *m, int counter)
{
	struct phrase w = { "not read" };

	if (m->implausible & COUNTER(counter))
		stpcpy(w.s, "absurd");
	else if (m->known & COUNTER(counter))
		sprintf(w.s, "%" PRIu64, meter_raw(m, counter));
	return w;
}

/* The next of a group's counters to show, or -1. An unread one is not a zero. */
static int next_counter(const struct group *g, size_t *at,
			const struct meter *m, bool zeros)
{
	while (*at < g->n_events) {
		const struct group_event *event = &g->events[(*at)++];

		if (!event->of_peer &&
		    (zeros ||
		     (m->known &&
		      strcmp(count_text(m, event->counter).s, "0") != 0)))
			return event->counter;
	}
	return -1;
}

/* The index of the next metric to show, or -1. */
static int next_metric(const struct group *g, size_t *at,
		       const struct inputs *inputs, bool zeros)
{
	while (*at < g->n_metrics) {
		struct result r = metric_value(g, (*at)++, inputs);

		if (zeros || fabs(r.value) > 0 || r.saturated)
			return (int)*at - 1;
	}
	return -1;
}

/* A long count takes its room from the name. */
static void print_counter(const char *name, const char *count)
{
	printf("  %s %*s |", name, 41 - (int)strlen(name), count);
}

static void print_section(const struct group *g, const struct port *port,
			  bool zeros)
{
	size_t counter_at = 0, metric_at = 0;
	struct inputs inputs;

	inputs_of_port(&inputs, g, port);
	for (bool first = true;; first = false) {
		int c = next_counter(g, &counter_at, port->meter, zeros);
		int m = next_metric(g, &metric_at, &inputs, zeros);

		if (c < 0 && m < 0)
			return;
		if (first)
			printf(" %s\n", g->name);
		print_counter(c < 0 ? "" : counters[c].name,
			      c < 0 ? "" : count_text(port->meter, c).s);
		if (m >= 0)
			printf(" %-22s %9s", g->metrics[m].name,
			       result_text(metric_value(g, (size_t)m, &inputs))
				       .s);
		putchar('\n');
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
	if (port->rate_check.reason)
		printf("\n %sDegraded (%s): could be %s%s", paint(YELLOW),
		       reason_names[port->rate_check.reason],
		       rate_parts(port->rate_check.could_be).s, paint(PLAIN));
	printf("\n %s: %s\n", port_is_up(port) ? "Peer" : "Last known peer",
	       port->peer ? port_text(port->peer).s : "none");
	add_amounts(&errors, port->meter->total, ERROR_COUNTERS);
	add_flag_tags(&errors, port->meter->total_flags);
	if (counters_nonzero(port->meter->total, ERROR_COUNTERS))
		printf(" Errors since the collector started: %s\n",
		       buf_text(&errors));
	buf_free(&errors);
	printf("%-45s| ", !port->meter->known ? " Counters have not been read" :
			  live		      ? " Counters, read now" :
						" Counters, as last read");
	if (isnan(port_interval(port)))
		puts("No current rates");
	else
		printf("Analysis over %.1f s\n", port_interval(port));
}

static void print_end(const struct group *groups, const struct port *port,
		      json_t *details, bool zeros)
{
	const char *name;
	bool any = false;
	json_t *value;

	print_heading(port, details);
	for (size_t i = 0; i < N_SECTIONS; i++)
		print_section(&groups[i], port, zeros);
	json_object_foreach(details, name, value) {
		char count[24];

		if (!zeros && !json_integer_value(value))
			continue;
		if (!any)
			puts(" DETAILS");
		any = true;
		sprintf(count, "%" PRIu64, (uint64_t)json_integer_value(value));
		print_counter(name, count);
		putchar('\n');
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
		"raw", counters_json(raw, m->known & ~m->implausible), "total",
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
		die("--live needs the fabric, not a file");
	for (size_t i = 0; i < N_SECTIONS; i++)
		if (!group_load_for_ports(&groups[i], sections[i], false,
					  &fault))
			die("%s", fault.text);
	if (live && !read_live(ends, n, call->snapshot.status, details, &fault))
		die("%s", fault.text);
	if (!call->json)
		print_verdict(call, port);
	for (size_t i = 0; i < n; i++) {
		if (call->json) {
			emit_end(groups, ends[i], details[i]);
		} else {
			putchar('\n');
			print_end(groups, ends[i], details[i],
				  option(call, "all"));
		}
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
	.answers = "One cable's verdict, and the counters of both its ends",
	.example = "port cn001 1 --live",
	.options = {
		{ "live", 0, NULL, "read both ends now, twice; nothing is cleared" },
		{ "all", 'a', NULL, "also show the counters and metrics that are zero" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
	},
	.run = run,
};
