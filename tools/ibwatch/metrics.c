// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"
#include "tools/metrics/export.h"
#include "tools/util/files.h"

static int run(struct call *call)
{
	static const char *const formats[] = { "prometheus", "influx" };
	const struct query query = { call->operands, call->n_operands,
				     .counters = "all" };
	const char *name = option(call, "format");
	int influx = name ? FIND_WORD(formats, name) : 0;
	struct export_plan plan;
	struct output out;
	struct fault fault;
	bool answers;

	if (influx < 0 || call->json)
		die("the formats of metrics are prometheus and influx");
	export_init(&plan);
	for (size_t i = 0; i < call->n_options; i++)
		if (!export_option(&plan, call->options[i].name,
				   call->options[i].value, true, &fault))
			die("%s", fault.text);
	/* Collectors drop a command that fails, so no answer is a metric too. */
	answers = try_client(call) &&
		  snapshot_load(&call->snapshot, &call->client, &query);
	if (!answers && (option(call, "from") || call->snapshot.misnamed))
		die("%s", call->client.fault.text);
	if (!answers)
		note("%s", call->client.fault.text);
	if (!output_open(&out, option(call, "output"), &fault))
		die("%s", fault.text);
	(influx ? write_influx : write_prometheus)(
		out.file, &plan, answers ? &call->snapshot : NULL);
	if (!output_close(&out, true, &fault))
		die("%s", fault.text);
	export_free(&plan);
	return EXIT_FINE;
}

const struct command metrics_command = {
	.name = "metrics",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "The fabric for a time-series database",
	.example = "metrics --format prometheus -g BANDWIDTH --output ibwatch.prom",
	.options = {
		{ "format", 0, "FORMAT", "prometheus (the default) or influx" },
		{ "group", 'g', "GROUP", "add this group's metrics; may be repeated" },
		{ "output", 'o', "FILE", "replace this file in one step" },
		{ "ports", 0, "KIND", "all, hosts or switches" },
		{ "counters", 0, "LIST", "of errors, traffic, none and counters' names" },
		{ "sparse", 0, NULL, "leave out counters that are 0" },
	},
	.run = run,
};
