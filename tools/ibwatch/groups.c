// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <math.h>

#include "command.h"
#include "tools/metrics/analysis.h"

static int list(const struct call *call)
{
	struct libscols_table *table =
		call->json ? NULL : table_create(CELLS("GROUP", "SUMMARY"));
	struct catalogue catalogue = catalogue_read();
	int status = EXIT_FINE;

	for (size_t i = 0; i < catalogue.count; i++) {
		struct fault fault;
		struct group g;

		if (!group_load_file(&g, catalogue.groups[i].path, &fault)) {
			note("%s", fault.text);
			status = EXIT_UNKNOWN;
		} else if (table) {
			table_add(table, CELLS(g.name, g.summary));
		} else {
			emit(json_pack("{ss ss ss ss}", "type", "group", "name",
				       g.name, "summary", g.summary, "file",
				       text_clean(g.path)));
		}
		group_free(&g);
	}
	if (table)
		table_print(table);
	catalogue_free(&catalogue);
	return status;
}

/* NAME is a variable, or the event behind a counter. */
static void assign(const struct group *g, double *values, char *assignment)
{
	char *equals = strrchr(assignment, '='), *end;
	size_t distance;
	int variable;

	if (!equals)
		die("expected NAME=VALUE, not \"%s\"", assignment);
	*equals++ = '\0';
	variable = variable_find(&g->variables, text_trim(assignment));
	for (size_t i = 0; variable < 0 && i < g->n_events; i++)
		if (!strcasecmp(g->events[i].name, assignment))
			variable = (int)(N_BUILTINS + i);
	if (variable < 0)
		die("%s has no \"%s\"; the nearest is \"%s\"", g->name,
		    assignment,
		    nearest_name(assignment, g->variables.names,
				 g->variables.count, &distance));
	values[variable] = strtod(equals, &end);
	if (end == equals || *text_trim(end) || !isfinite(values[variable]))
		die("%s: \"%s\" is not a number", assignment, equals);
}

static void explain(struct group *g, const double *values)
{
	struct libscols_table *table = table_create(CELLS("COUNTER", "EVENT"));
	struct fault why;

	printf("%s%s%s: %s\n\n", paint(BOLD), g->name, paint(PLAIN),
	       g->summary);
	for (size_t i = 0; i < g->n_events; i++)
		table_add(table, CELLS(g->variables.names[N_BUILTINS + i],
				       g->events[i].name));
	table_print(table);
	putchar('\n');
	table = table_create(CELLS("METRIC", values ? ">VALUE" : "FORMULA"));
	for (const struct metric *m = g->metrics; m < g->metrics + g->n_metrics;
	     m++) {
		struct phrase value = value_text(
			values ? formula_value(&m->formula, values) : 0);

		table_add(table, CELLS(m->name, values ? value.s : m->source));
	}
	table_print(table);
	if (values)
		return;
	printf("\n%s\n", text_trim(buf_text(&g->explanation)));
	if (!group_bind(g, &why))
		printf("\nThis group is not for ports: %s\n", why.text);
}

static int run(struct call *call)
{
	double values[VARIABLE_LIMIT];
	struct fault fault;
	struct group g;
	size_t at = 0;
	char *list_of_values;

	if (!call->n_operands)
		return list(call);
	if (!group_load(&g, call->operands[0], true, &fault))
		die("%s", fault.text);
	if (g.stray_line)
		note("%s:%u: ignored, because a blank line ends a section",
		     g.path, g.stray_line);
	for (size_t i = 0; i < VARIABLE_LIMIT; i++)
		values[i] = NAN;
	while ((list_of_values = option_next(call, "set", &at)))
		while (list_of_values)
			assign(&g, values, strsep(&list_of_values, ","));
	for (size_t i = 1; i < call->n_operands; i++)
		assign(&g, values, call->operands[i]);
	if (!call->json)
		explain(&g, option(call, "set") || call->n_operands > 1 ?
				    values :
				    NULL);
	for (size_t i = 0; call->json && i < g.n_metrics; i++)
		emit(json_pack("{ss ss ss so}", "type", "metric", "name",
			       g.metrics[i].name, "formula",
			       g.metrics[i].source, "value",
			       value_json(formula_value(&g.metrics[i].formula,
							values))));
	group_free(&g);
	return EXIT_FINE;
}

const struct command group_command = {
	.name = "group",
	.operands = "[FILE]",
	.max_operands = ANY_NUMBER,
	.answers = "What does this metric group compute? Without one, list them",
	.example = "group BANDWIDTH --set TX=5e10 time=10 link_rate=1e11",
	.options = {
		{ "set", 0, "NAME=VALUE", "evaluate with these inputs" },
	},
	.run = run,
};
