// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <stdlib.h>
#include <unistd.h>

#include "past_meters.h"
#include "ranking.h"
#include "command.h"
#include "tools/client/health.h"

#define DEFAULT_ROWS "20"

/* By its number, its whole name, or a part of just one name. */
static size_t find_metric(const struct group *g, const char *wanted)
{
	size_t found = 0, matches = 0;
	char *end;
	size_t number = strtoul(wanted, &end, 10);

	if (!*end && number >= 1 && number <= g->n_metrics)
		return number - 1;
	for (size_t i = 0; i < g->n_metrics; i++) {
		if (!strcasecmp(g->metrics[i].name, wanted))
			return i;
		if (strcasestr(g->metrics[i].name, wanted)) {
			found = i;
			matches++;
		}
	}
	if (matches != 1)
		die("\"%s\" matches %zu metrics; see \"ibwatch group %s\"",
		    wanted, matches, g->name);
	return found;
}

static void emit_rank(const struct ranking *r, const struct rank *rank,
		      const struct past_meters *past)
{
	json_t *all = json_object(), *record = json_object();
	struct inputs inputs;

	inputs_of_port(&inputs, &r->group, rank->port);
	for (size_t i = 0; i < r->group.n_metrics; i++)
		json_object_set_new(
			all, r->group.metrics[i].name,
			value_json(metric_value(&r->group, i, &inputs).value));
	if (past->ends) {
		struct traffic_sample t = past_traffic(past, rank->port);

		add_traffic_members(record, &t);
	}
	emit(json_pack(
		"{ss so so ss so sb so so}", "type", "rank", "port",
		port_json(rank->port), "peer", port_json(rank->port->peer),
		"name", r->group.metrics[r->metric].name, "value",
		value_json(rank->result.value), "saturated",
		rank->result.saturated, "metrics", all, "history", record));
}

static void print(const struct ranking *r, size_t rows,
		  const struct past_meters *past)
{
	char *heading = format(">%s", r->group.metrics[r->metric].name);
	struct libscols_table *table = table_create(
		CELLS(heading, "PORT", "PEER", "RATE",
		      past->ends ? ">PEAK LOAD" : NULL, ">PEAK STALL"));

	for (const struct rank *k = r->ranks; k < r->ranks + rows; k++) {
		struct traffic_sample t = past_traffic(past, k->port);

		table_add(table,
			  CELLS(result_text(k->result).s, port_text(k->port).s,
				port_text(k->port->peer).s,
				rate_text(port_rate(k->port)).s,
				past->ends ? percent_text(t.rate.width ?
								  t.peak_load :
								  NAN,
							  false)
						     .s :
					     NULL,
				percent_text(t.rate.width && !isnan(t.stall) ?
						     t.peak_stall :
						     NAN,
					     t.at_least)
					.s));
	}
	table_print(table);
	free(heading);
}

static int run(struct call *call)
{
	const char *group = option(call, "group"),
		   *limit = option(call, "rows");
	size_t rows =
		whole_number("--rows", limit ? limit : DEFAULT_ROWS, INT32_MAX);
	struct ranking r = { .lowest_first = option(call, "reverse") };
	bool is_past = option(call, "since") || option(call, "until") ||
		       option(call, "db");
	struct past_meters past = { 0 };
	struct fault fault;

	if (!group_load_for_ports(&r.group, group ? group : "OVERVIEW", true,
				  &fault))
		die("%s", fault.text);
	if (option(call, "metric"))
		r.metric = find_metric(&r.group, option(call, "metric"));
	if (is_past) {
		past_meters_load(&past, call);
		ranking_update(&r, &call->snapshot);
	} else if (!ranking_load(&r, call)) {
		die("%s", call->client.fault.text);
	}
	if (!rows || rows > r.count)
		rows = r.count;
	if (call->json)
		for (size_t i = 0; i < rows; i++)
			emit_rank(&r, &r.ranks[i], &past);
	else if (limit || is_past || !isatty(STDIN_FILENO) ||
		 !isatty(STDOUT_FILENO))
		print(&r, rows, &past);
	else
		ranking_watch(&r, call);
	group_free(&r.group);
	free(r.ranks);
	past_meters_free(&past);
	return is_past ? EXIT_FINE : exit_status(call, counters_are_current);
}

const struct command top_command = {
	.name = "top",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "Which links are busiest, or worst?",
	.example = "top -g ERRORS 'leaf*'",
	.options = {
		{ "group", 'g', "GROUP", "a group's name or file; OVERVIEW by default" },
		{ "metric", 'm', "METRIC", "rank by this: its number, or part of its name" },
		{ "reverse", 'r', NULL, "lowest first" },
		{ "rows", 'n', "NUMBER", "print so many once, or all for 0; 20 in a pipe" },
		{ "since", 0, "WHEN", "rank by the mean from then on, and not the last sweep" },
		{ "until", 0, "WHEN", "the same, until then" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
	},
	.run = run,
};
