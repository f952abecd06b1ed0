// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"
#include "health.h"
#include "table.h"

struct row {
	const struct port *port;
	uint64_t baseline[N_COUNTERS];
	uint64_t sum, baseline_sum;
};

static int worst_first(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	if (x->sum != y->sum)
		return COMPARE(y->sum, x->sum);
	if (x->baseline_sum != y->baseline_sum)
		return COMPARE(y->baseline_sum, x->baseline_sum);
	return port_order(x->port, y->port);
}

static void emit_row(const struct row *row)
{
	const struct port *port = row->port;
	const uint64_t *total = port->meter.total;

	emit(json_pack(
		"{ss so so ss so so so so}", "type", "port", "port",
		port_json(port), "peer", port_json(port->peer), "state",
		state_names[port->state], "total",
		counters_json(total, counters_nonzero(total, ERROR_COUNTERS)),
		"baseline",
		counters_json(row->baseline,
			      counters_nonzero(row->baseline, ERROR_COUNTERS)),
		"last_error", time_json(port->error_time), "flags",
		flags_json(port->meter.total_flags)));
}

static void add_row(struct libscols_table *table, const struct row *row)
{
	const struct port *port = row->port;
	struct buf errors = { 0 };

	put_amounts(&errors, port->meter.total, ERROR_COUNTERS);
	put_tags(&errors,
		 port->meter.total_flags |
			 (port->state == LINK_DOWN ? BIT(FLAG_LINK_DOWN) : 0));
	if (row->baseline_sum) {
		buf_str(&errors, errors.len ? "; baseline: " : "baseline: ");
		put_amounts(&errors, row->baseline, ERROR_COUNTERS);
	}
	table_add(table,
		  CELLS(port_text(port).s, port_text(port->peer).s,
			row->sum ? time_text(port->error_time).s : "unknown",
			text_trim(buf_text(&errors))));
	buf_free(&errors);
}

static void print_rows(const struct row *rows, size_t n)
{
	struct libscols_table *table;

	if (!n)
		return;
	table = table_create(CELLS("PORT", "PEER", "LAST ROSE", "ERRORS"));
	for (size_t i = 0; i < n; i++)
		add_row(table, &rows[i]);
	table_print(table);
}

static int run(struct call *call)
{
	const struct query query = { call->operands, call->n_operands,
				     .only = "errors", .counters = "errors" };
	struct view *view = need_view(call, &query);
	bool all = option(call, "all");
	struct row *rows = NULL;
	size_t n = 0;
	int status;

	for_each_chosen_port(port, view) {
		struct row row = { .port = port };

		for_each_counter(c, ERROR_COUNTERS) {
			row.baseline[c] = all ? port->meter.baseline[c] : 0;
			row.baseline_sum += row.baseline[c];
			row.sum += port->meter.total[c];
		}
		if (row.sum || row.baseline_sum)
			*APPEND(rows, n) = row;
	}
	SORT(rows, n, worst_first);
	for (size_t i = 0; call->json && i < n; i++)
		emit_row(&rows[i]);
	if (!call->json)
		print_rows(rows, n);
	free(rows);
	status = listing_status(call, counters_are_current);
	if (!n && !call->json && status == EXIT_FINE)
		puts("No errors.");
	return status;
}

const struct command errors_command = {
	.name = "errors",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "Which ports have had errors?",
	.example = "errors 'cn[001-064]' 'leaf*'",
	.options = {
		{ "all", 'a', NULL, "add the errors from before OpenSM started" },
	},
	.run = run,
};
