// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <stdlib.h>

#include "suspects.h"
#include "table.h"
#include "tools/client/health.h"

static uint64_t sum(const uint64_t value[N_COUNTERS])
{
	uint64_t total = 0;

	for_each_counter(c, ERROR_COUNTERS)
		total += value[c];
	return total;
}

static int worst_first(const void *a, const void *b)
{
	const struct suspect *x = a, *y = b;
	int order = COMPARE(sum(y->total), sum(x->total));

	if (!order)
		order = COMPARE(sum(y->baseline), sum(x->baseline));
	if (!order)
		order = natural_order(get_text(x->port, "name"),
				      get_text(y->port, "name"));
	if (!order)
		order = COMPARE(get_guid(x->port, "guid"),
				get_guid(y->port, "guid"));
	return order ? order :
		       COMPARE(get_count(x->port, "num"),
			       get_count(y->port, "num"));
}

static json_t *amounts_json(const uint64_t value[N_COUNTERS])
{
	return counters_json(value, counters_nonzero(value, ERROR_COUNTERS));
}

static void emit_row(const struct suspect *s)
{
	emit(json_pack("{ss sO sO ss? so so so so}", "type", "port", "port",
		       s->port, "peer", s->peer, "state", s->state, "total",
		       amounts_json(s->total), "baseline",
		       amounts_json(s->baseline), "last_error",
		       time_json(s->last_error), "flags",
		       flags_json(s->flags)));
}

static void add_row(struct libscols_table *table, const struct suspect *s)
{
	bool down = s->state == state_names[LINK_DOWN];
	struct buf errors = { 0 };

	add_amounts(&errors, s->total, ERROR_COUNTERS);
	add_flag_tags(&errors, s->flags | (down ? BIT(FLAG_LINK_DOWN) : 0));
	if (sum(s->baseline)) {
		buf_str(&errors, errors.len ? "; baseline: " : "baseline: ");
		add_amounts(&errors, s->baseline, ERROR_COUNTERS);
	}
	table_add(table,
		  CELLS(end_text(get_end(s->port)).s,
			end_text(get_end(s->peer)).s,
			sum(s->total) ? time_text(s->last_error).s : "unknown",
			text_trim(buf_text(&errors))));
	buf_free(&errors);
}

static void print_rows(const struct suspects *all)
{
	struct libscols_table *table =
		table_create(CELLS("PORT", "PEER", "LAST ROSE", "ERRORS"));

	for (size_t i = 0; i < all->count; i++)
		add_row(table, &all->list[i]);
	table_print(table);
}

static int run(struct call *call)
{
	bool window = option(call, "since") || option(call, "db");
	int status = EXIT_FINE;
	struct suspects all;

	if (window && option(call, "all"))
		die("baselines are of unknown age, so --all cannot go with "
		    "--since or --db");
	all = window ? suspects_of_window(call) :
		       suspects_of_run(call, option(call, "all"));
	SORT(all.list, all.count, worst_first);
	for (size_t i = 0; call->json && i < all.count; i++)
		emit_row(&all.list[i]);
	if (!call->json && all.count)
		print_rows(&all);
	if (call->snapshot.status)
		status = exit_status(call, counters_are_current);
	if (!all.count && !call->json && status == EXIT_FINE)
		puts("No errors.");
	suspects_free(&all);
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
		{ "since", 0, "WHEN", "only from then on, such as 90m, 7d or 2026-03-01" },
		{ "db", 0, "FILE", "add the history that ibwatchd keeps" },
	},
	.run = run,
};
