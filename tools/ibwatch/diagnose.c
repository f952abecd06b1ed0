// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <unistd.h>

#include "command.h"
#include "tools/diagnose/inquiry.h"
#include "tools/diagnose/report.h"

enum form { TEXT, JSON, CSV };

static void print(const struct answer *answer, enum form form)
{
	const char *const paints[] = { paint(BOLD), paint(YELLOW), paint(RED),
				       paint(PLAIN) };

	if (form == TEXT) {
		report_text(stdout, answer, paints);
	} else {
		(form == CSV ? report_csv : report_lines)(stdout, answer);
		note_all(answer->caveats);
	}
	/* Nagios reads only standard output, and a script's user only the other. */
	if (answer->status == EXIT_UNKNOWN &&
	    (form != TEXT || !isatty(STDOUT_FILENO)))
		note("%s", answer->why.text);
}

static int run(struct call *call)
{
	static const char *const forms[] = { "text", "json", "csv" };
	const char *name = option(call, "format");
	int form = name ? FIND_WORD(forms, name) : call->json, status;
	struct inquiry q = { option(call, "since"), option(call, "until") };
	static struct client clients[SOURCE_LIMIT];
	struct selection selection;
	struct answer answer;
	struct fault fault;

	if (form < 0 || (call->json && form != JSON))
		die("give one format, of text, json and csv");
	q.db = usual_db(call, &q.db_is_optional);
	if (selection_parse(&selection, call->operands, call->n_operands,
			    &fault)) {
		inquire(&q, clients, open_clients(call, clients));
	} else {
		selection.n_words = 0;
		judge_from_memory(&q.judgement, &q.memory, &fault);
	}
	answer_init(&answer, &q.judgement, &selection, NULL);
	print(&answer, (enum form)form);
	status = answer.status;
	answer_free(&answer);
	selection_free(&selection);
	inquiry_free(&q);
	return status;
}

const struct command diagnose_command = {
	.name = "diagnose",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "Which cables need attention?",
	.example = "diagnose --since 7d --format csv",
	.options = {
		{ "since", 0, "WHEN", "such as 90m, 7d or 2026-03-01; a day by default" },
		{ "until", 0, "WHEN", "judge the fabric as it was then" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
		{ "format", 0, "FORMAT", "text (the default), json or csv" },
	},
	.run = run,
};
