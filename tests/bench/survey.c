// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Usage: survey SOCKET. Judges again and again as the daemon does, and prints for
 * each time the findings, and the CPU seconds of the judgement, of the findings'
 * `pull`, and of a check of the routes.
 */
#include "tools/judge/inquiry.h"
#include "tools/judge/pull.h"

#define RUNS 7

/* Since the last call. */
static double lap(void)
{
	static int64_t last;
	int64_t before = last;

	last = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return (double)(last - before) / SECOND;
}

static void measure(struct inquiry *q, struct checked_routes *routes)
{
	const struct question question = { q->window.since, PRESENT, "all",
					   .routes = routes };
	struct judgement j;
	struct evidence e = { .snapshot = &j.snapshot, .survey = &j.survey };
	struct route_check check;

	lap();
	look_and_judge(&j, &q->intake, &question);
	printf("%zu %f", j.findings.count, lap());

	for_each_in(f, &j.findings)
		texts_free(&f->drain_first);
	lap();
	judge_pulls(&e, &j.findings);
	printf(" %f", lap());
	route_check_init(&check, &j.survey.graph, j.survey.hosts,
			 &q->intake.routing->routing);
	printf(" %f\n", lap());

	route_check_free(&check);
	judgement_free(&j);
}

int main(int argc, char **argv)
{
	struct checked_routes routes = { 0 };
	struct client client = { 0 };
	struct inquiry q = { 0 };

	if (argc != 2)
		die("usage: survey SOCKET");
	if (!client_connect(&client, argv[1]))
		die("%s", client.fault.text);
	inquiry_init(&q, &client, 1);
	inquire(&q);
	if (q.judgement.sight == SEES_NOTHING)
		die("%s", q.judgement.why.text);
	for (int i = 0; i < RUNS; i++)
		measure(&q, &routes);
	checked_routes_free(&routes);
	inquiry_free(&q);
	client_close(&client);
	return 0;
}
