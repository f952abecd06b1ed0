// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

static void print(const struct answer *answer, enum form form)
{
	const char *const paints[] = { paint(BOLD), paint(YELLOW), paint(RED),
				       paint(PLAIN) };

	if (form == TEXT_FORM)
		report_text(stdout, answer, paints);
	else if (form == REPORT_FORM)
		emit(report_json(answer));
	else
		(form == CSV_FORM ? report_csv : report_lines)(stdout, answer);
	note_doubts(answer, form);
}

static int run(struct call *call)
{
	enum form form = chosen_form(call);
	struct inquiry q = { option(call, "since"), option(call, "until") };
	struct selection selection;
	struct answer answer;
	struct fault fault;
	int status;

	if (selection_parse(&selection, call->operands, call->n_operands,
			    &fault)) {
		need_judgement(call, &q);
	} else {
		selection.n_words = 0;
		judgement_fail(&q.judgement, &fault);
	}
	answer_init(&answer, &q.judgement, &selection, NULL);
	print(&answer, form);
	status = answer.status;
	answer_free(&answer);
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
		{ "format", 0, "FORMAT", "text (the default), json, report or csv" },
	},
	.run = run,
};
