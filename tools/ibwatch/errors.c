// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <stdlib.h>

#include "suspects.h"
#include "command.h"
#include "tools/client/health.h"

static uint64_t sum(const uint64_t value[N_COUNTERS])
{
	uint64_t total = 0;

	for_each_counter(c, ERROR_COUNTERS)
		total += value[c];
	return total;
}

static int by_badness(const void *a, const void *b)
{
	const struct suspect *x = a, *y = b;
	int order = COMPARE(sum(y->total), sum(x->total));

	if (!order)
		order = COMPARE(sum(y->baseline), sum(x->baseline));
	if (!order)
		order = natural_order(x->port.name, y->port.name);
	if (!order)
		order = COMPARE(x->port.guid, y->port.guid);
	return order ? order : COMPARE(x->port.num, y->port.num);
}

static json_t *amounts_json(const uint64_t value[N_COUNTERS])
{
	return counters_json(value, counters_nonzero(value, ERROR_COUNTERS));
}

static void emit_row(const struct suspect *s)
{
	emit(json_pack("{ss so so ss? so so so so}", "type", "port", "port",
		       end_json(s->port), "peer", end_json(s->peer), "state",
		       s->state, "total", amounts_json(s->total), "baseline",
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
	table_add(table, CELLS(end_text(s->port).s, end_text(s->peer).s,
			       sum(s->total) && s->last_error ?
				       time_text(s->last_error).s :
				       "unknown",
			       text_trim(buf_text(&errors))));
	buf_free(&errors);
}

/* What is not listed. */
struct left_out {
	size_t peers, baselines;
	bool has_complaints; /* of a file, on its error rates or FEC blocks */
};

static bool keep(struct suspect *s, const struct call *call,
		 struct left_out *out)
{
	bool old = sum(s->baseline);

	if (old && !option(call, "all")) {
		memset(s->baseline, 0, sizeof(s->baseline));
		out->baselines += !sum(s->total);
	}
	if (s->is_peer && !option(call, "peers")) {
		out->peers++;
		return false;
	}
	return sum(s->total) || sum(s->baseline);
}

static void tell_left_out(struct left_out out, bool alone)
{
	struct texts notes = { 0 };

	if (out.peers)
		texts_add(
			&notes,
			"%zu port%s at the other end of the cable %s errors; --peers shows them",
			out.peers, out.peers > 1 ? "s" : "",
			out.peers > 1 ? "have" : "has");
	if (out.baselines && alone)
		texts_add(
			&notes,
			"%zu port%s had errors already at the first reading; --all shows them",
			out.baselines, out.baselines > 1 ? "s" : "");
	if (out.has_complaints)
		texts_add(
			&notes,
			"error rates and FEC blocks are not listed here; see \"ibwatch diagnose\"");
	if (alone)
		puts(notes.count ? "No new errors here, but:" : "No errors.");
	for (size_t i = 0; alone && i < notes.count; i++)
		printf("  %s.\n", notes.list[i]);
	if (!alone)
		texts_note(&notes);
	texts_free(&notes);
}

static int run(struct call *call)
{
	bool window = option(call, "since") || option(call, "until") ||
		      option(call, "db");
	struct libscols_table *table =
		table_create(CELLS("PORT", "PEER", "LAST ROSE", "ERRORS"));
	struct left_out out = { 0 };
	int status = EXIT_FINE;
	struct suspects all;
	size_t shown = 0;

	if (window && option(call, "all"))
		die("baselines are of unknown age, so --all cannot go with "
		    "--since, --until or --db");
	all = window ? suspects_of_window(call) : suspects_of_run(call);
	SORT(all.list, all.count, by_badness);
	for (size_t i = 0; i < all.count; i++) {
		if (!keep(&all.list[i], call, &out))
			continue;
		shown++;
		if (call->json)
			emit_row(&all.list[i]);
		else
			add_row(table, &all.list[i]);
	}
	table_print(table);
	if (all.damaged)
		status = EXIT_UNKNOWN;
	else if (call->snapshot.status)
		status = exit_status(call, counters_are_current);
	if (call->snapshot.status) {
		texts_note(&call->snapshot.status->remarks);
		for_each_in(c, &call->snapshot.status->complaints)
			out.has_complaints |= c->kind != INVALID_LID;
	}
	tell_left_out(out, !shown && !call->json && status == EXIT_FINE);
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
		{ "all", 'a', NULL, "add the errors from before the collector started" },
		{ "since", 0, "WHEN", "only from then on, such as 90m, 7d or 2026-03-01" },
		{ "until", 0, "WHEN", "only until then" },
		{ "peers", 0, NULL, "add the ports at the other end of their cables" },
		{ "db", 0, "FILE", "add the history that ibwatchd keeps" },
	},
	.run = run,
};
