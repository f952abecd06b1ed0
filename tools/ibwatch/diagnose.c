// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <unistd.h>

#include "command.h"
#include "tools/diagnose/report.h"

static void print_json(const struct diagnosis *d)
{
	report_lines(stdout, d);
	for (size_t i = 0; i < json_array_size(d->caveats); i++)
		note("%s", json_string_value(json_array_get(d->caveats, i)));
}

static int run(struct call *call)
{
	const char *const paints[] = { paint(BOLD), paint(YELLOW), paint(RED),
				       paint(PLAIN) };
	const struct question question = { call->operands, call->n_operands,
					   option(call, "since"),
					   option(call, "db") };
	const struct query query = question_query(&question);
	struct diagnosis d;
	int status;

	if (try_client(call) &&
	    snapshot_load(&call->snapshot, &call->client, &query))
		diagnose(&d, &question, &call->client, &call->snapshot);
	else
		diagnosis_impossible(&d, &call->client.fault);
	if (call->json)
		print_json(&d);
	else
		report_text(stdout, &d, paints);
	/* Nagios reads only standard output, and a script's user only the other. */
	if (d.status == EXIT_UNKNOWN && (call->json || !isatty(STDOUT_FILENO)))
		note("%s", d.why.text);
	status = d.status;
	diagnosis_free(&d);
	return status;
}

const struct command diagnose_command = {
	.name = "diagnose",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "Which cables need attention?",
	.example = "diagnose --since 7d --db /var/lib/ibwatch/history.db",
	.options = {
		{ "since", 0, "WHEN", "such as 90m, 7d or 2026-03-01; a day by default" },
		{ "db", 0, "FILE", "add the history that ibwatchd keeps" },
	},
	.run = run,
};
