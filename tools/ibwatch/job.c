// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/job/job.h"

#include "command.h"
#include "tools/report/report.h"

static void print(const struct job *job, enum form form)
{
	const char *const paints[] = { paint(BOLD), paint(YELLOW), paint(RED),
				       paint(PLAIN) };

	if (form == TEXT_FORM)
		job_text(stdout, job, paints);
	else if (form == REPORT_FORM)
		emit(job_json(job));
	else
		(form == CSV_FORM ? report_csv : report_lines)(stdout,
							       &job->answer);
	note_doubts(&job->answer, form);
}

static int run(struct call *call)
{
	static struct slurm_job slurm;
	/* These are left to the exit: freeing a busy day takes a fifth of the time. */
	static struct inquiry q = { .is_about_traffic = true,
				    .is_of_a_job = true };
	static struct job job;
	enum form form = chosen_form(call);
	struct job_source source;
	struct selection selection;
	struct fault fault;

	q.since = option(call, "since");
	q.until = option(call, "until");
	if (!option(call, "slurm") == !call->n_operands)
		die("give the job's hosts, or --slurm ID");
	if (option(call, "slurm")) {
		if (!ask_sacct(option(call, "slurm"), &slurm, &fault))
			die("%s", fault.text);
		call->operands = slurm.lists;
		call->n_operands = slurm.n_lists;
		q.since = q.since ? q.since : slurm.since.s;
		q.until = q.until || !*slurm.until.s ? q.until : slurm.until.s;
	}
	if (!selection_parse(&selection, call->operands, call->n_operands,
			     &fault))
		die("%s", fault.text);
	need_judgement(call, &q);
	source = source_of_inquiry(&q);
	source.is_for_text = form == TEXT_FORM;
	job_init(&job, &source, q.asked, &selection);
	job_add_traffic(&job);
	print(&job, form);
	return job.answer.status;
}

const struct command job_command = {
	.name = "job",
	.operands = "NODE...",
	.max_operands = ANY_NUMBER,
	.answers = "Why was this job slow?",
	.example = "job 'cn[001-064]' --since 5h --until 2h",
	.options = {
		{ "slurm", 0, "ID", "take the hosts and times from sacct" },
		{ "since", 0, "WHEN", "when the job began; a day before its end by default" },
		{ "until", 0, "WHEN", "when it ended" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
		{ "format", 0, "FORMAT", "text (the default), json, report or csv" },
	},
	.run = run,
};
