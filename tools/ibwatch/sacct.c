// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_LIMIT (64 << 20)

static bool run_sacct(const char *id, struct buf *output, struct fault *fault)
{
	const char *words[] = { "sacct", "-j", id,
				"-X",	 "-D", "-n",
				"-P",	 "-o", "NodeList,Start,End,Submit",
				NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], error, status = 0;
	pid_t child;

	setenv("SLURM_TIME_FORMAT", "%s", true);
	if (pipe2(ends, O_CLOEXEC))
		return fail(fault, "cannot run sacct: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	error = posix_spawnp(&child, *words, &actions, NULL, (char **)words,
			     environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!error && !buf_read(output, ends[0], OUTPUT_LIMIT))
		error = errno;
	close(ends[0]);
	if (error)
		return fail(fault, "cannot run sacct: %s", strerror(error));
	waitpid(child, &status, 0);
	return !status ||
	       fail(fault,
		    "sacct has failed; give the hosts, --since and --until instead");
}

/* In seconds, or 0 for "Unknown" and "None". */
static long long seconds_of(const char *text)
{
	int64_t ms = 0;

	if (text && !text[strspn(text, "0123456789")])
		return strtoll(text, NULL, 10);
	return text && parse_time(text, 0, &ms) ? ms / 1000 : 0;
}

bool ask_sacct(const char *id, struct slurm_job *job, struct fault *fault)
{
	static struct buf output; /* which the lists point into */
	long long first = 0, last = 0;
	struct lines lines = { 0 };
	bool runs = false;
	char *line;

	if (*id < '0' || *id > '9' || id[strspn(id, "0123456789_+.")])
		return fail(fault, "\"%.100s\" is not the id of a job", id);
	if (!run_sacct(id, &output, fault))
		return false;
	lines.rest = buf_text(&output);
	while ((line = lines_next(&lines))) {
		char *hosts = strsep(&line, "|");
		long long start = seconds_of(strsep(&line, "|"));
		long long end = seconds_of(strsep(&line, "|"));

		if (!start || !strcmp(hosts, "None assigned"))
			continue;
		*APPEND(job->lists, job->n_lists) = hosts;
		first = first && first < start ? first : start;
		last = end > last ? end : last;
		runs |= !end;
	}
	if (!job->n_lists)
		return fail(fault,
			    output.len ? "job %s has not started" :
					 "sacct knows no job %s",
			    id);
	if (job->n_lists > 1)
		note("job %s has %zu runs or parts, which are taken together",
		     id, job->n_lists);
	sprintf(job->since.s, "@%lld", first);
	if (!runs)
		sprintf(job->until.s, "@%lld", last + 1);
	return true;
}
