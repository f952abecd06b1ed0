// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Usage: score COUNT FIRST_SEED [POLICY...]   the tables, for all policies or for some
 *        score diary SEED POLICY              what happened in one season
 *        score                                a test of the model itself
 */
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "season.h"

#define USAGE \
	"usage: score COUNT FIRST_SEED [POLICY...], or score diary SEED POLICY"
#define USUAL_JOB 64 /* host-hours */
#define SEEDS_TO_NAME 5

static const struct policy *const policies[] = {
	&cron_policy,	&gpud_policy,	&nvsentinel_policy, &ufm_policy,
	&plugin_policy, &poller_policy, &floor_policy
};

/* Of one season, or of many. */
struct account {
	struct losses all, blameless, by_behaviour[N_BEHAVIOURS],
		by_part[N_BAD_PARTS];
};

struct result {
	const struct policy *policy;
	struct account sum;
	struct {
		struct seed_cost {
			double cost;
			unsigned long seed;
		} * list;
		size_t count;
	} seeds;
};

struct results {
	struct result *list;
	size_t count;
};

static bool is_ibwatch(const struct policy *policy)
{
	return policy == &plugin_policy || policy == &poller_policy;
}

static double cost_of(const struct losses *l, double job_size)
{
	return l->hours_lost + job_size * l->jobs_hit;
}

static void add_losses(struct losses *sum, const struct losses *more)
{
	sum->faults += more->faults;
	sum->mended += more->mended;
	sum->jobs_hit += more->jobs_hit;
	sum->hours_lost += more->hours_lost;
	sum->sound_hours_lost += more->sound_hours_lost;
	sum->visits += more->visits;
	sum->sound_parts += more->sound_parts;
}

static struct account play(const struct policy *policy, unsigned long seed,
			   FILE *diary)
{
	static struct season s;
	struct account a;

	play_season(&s, policy, seed, diary);
	a = (struct account){ s.blameless, s.blameless };
	for_each_defect(d, &s) {
		add_losses(&a.all, &d->losses);
		add_losses(&a.by_behaviour[d->behaviour], &d->losses);
		add_losses(&a.by_part[d->part], &d->losses);
		write_down(
			&s, NULL,
			"FAULT %td cost %.0f: %.0f jobs hit, %.0f hours lost, %.0f visits",
			d - s.defects.list, cost_of(&d->losses, USUAL_JOB),
			d->losses.jobs_hit, d->losses.hours_lost,
			d->losses.visits);
	}
	return a;
}

static void add_season(struct result *r, unsigned long seed,
		       const struct account *a)
{
	add_losses(&r->sum.all, &a->all);
	add_losses(&r->sum.blameless, &a->blameless);
	for (int i = 0; i < N_BEHAVIOURS; i++)
		add_losses(&r->sum.by_behaviour[i], &a->by_behaviour[i]);
	for (int i = 0; i < N_BAD_PARTS; i++)
		add_losses(&r->sum.by_part[i], &a->by_part[i]);
	*PUSH(&r->seeds) =
		(struct seed_cost){ cost_of(&a->all, USUAL_JOB), seed };
}

static int count_cores(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 :
							     CPU_COUNT(&cores);
}

/* A process for each core takes the next season, until none is left. */
static void play_all(struct result *r, unsigned long first, size_t count)
{
	struct board {
		atomic_size_t next;
		struct account accounts[];
	} * board;
	size_t size = sizeof(*board) + count * sizeof(*board->accounts), i;
	int status, failures = 0;

	board = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (board == MAP_FAILED)
		die("there is no memory for %zu seasons", count);
	for (int n = count_cores(); n > 0; n--) {
		if (fork())
			continue;
		silence_daemon();
		while ((i = board->next++) < count)
			board->accounts[i] = play(r->policy, first + i, NULL);
		_exit(EXIT_SUCCESS);
	}
	while (wait(&status) > 0)
		failures += status != 0;
	if (failures || board->next < count)
		die("a season with the policy %s has failed; IBWATCH_WEEKS_LOG=1 may show why",
		    r->policy->name);
	for (i = 0; i < count; i++)
		add_season(r, first + i, &board->accounts[i]);
	munmap(board, size);
}

/* The standard error of the mean cost, in percent of it. */
static double error_of(const struct result *r)
{
	double n = (double)r->seeds.count,
	       mean = cost_of(&r->sum.all, USUAL_JOB) / n, squares = 0;

	for_each_in(s, &r->seeds)
		squares += pow(s->cost - mean, 2);
	return n > 1 ? 100 * sqrt(squares / (n - 1) / n) / mean : NAN;
}

static void print_totals(const struct results *results)
{
	printf("%-14s %8s %8s %5s %8s %8s %8s %8s %7s %7s %11s\n",
	       "For each fault", "cost 8", "cost 64", "+-%", "cost 512",
	       "jobs hit", "hours", "on sound", "mended%", "visits",
	       "sound parts");
	for_each_in(r, results) {
		const struct losses *l = &r->sum.all;

		printf("%-14s %8.1f %8.1f %5.0f %8.1f %8.2f %8.1f %8.1f %7.0f %7.2f %11.2f\n",
		       r->policy->name, cost_of(l, 8) / l->faults,
		       cost_of(l, USUAL_JOB) / l->faults, error_of(r),
		       cost_of(l, 512) / l->faults, l->jobs_hit / l->faults,
		       l->hours_lost / l->faults,
		       l->sound_hours_lost / l->faults,
		       100 * l->mended / l->faults, l->visits / l->mended,
		       l->sound_parts / l->mended);
	}
	puts("Visits and sound parts are for each fault that was mended.");
}

static void print_cell(const struct losses *l, double faults)
{
	printf(" %8.0f %4.1f", cost_of(l, USUAL_JOB) / fmax(1, faults),
	       l->visits / fmax(1, faults));
}

static void print_kinds(const struct results *results)
{
	const struct result *first = results->list;

	printf("\n%-20s %6s", "Cost 64, and visits", "faults");
	for_each_in(r, results)
		printf(" %13s", r->policy->name);
	for (int i = 0; i < N_BEHAVIOURS; i++) {
		printf("\n%-20s %6.0f", behaviour_names[i],
		       first->sum.by_behaviour[i].faults);
		for_each_in(r, results)
			print_cell(&r->sum.by_behaviour[i],
				   r->sum.by_behaviour[i].faults);
	}
	putchar('\n');
	for (int i = 0; i < N_BAD_PARTS; i++) {
		printf("\n%-20s %6.0f", bad_part_names[i],
		       first->sum.by_part[i].faults);
		for_each_in(r, results)
			print_cell(&r->sum.by_part[i],
				   r->sum.by_part[i].faults);
	}
	printf("\n\n%-27s", "no fault, for each season");
	for_each_in(r, results)
		print_cell(&r->sum.blameless, (double)r->seeds.count);
	puts("\n");
}

static int costliest_first(const void *a, const void *b)
{
	return COMPARE(((const struct seed_cost *)b)->cost,
		       ((const struct seed_cost *)a)->cost);
}

static void print_costliest(struct result *r)
{
	SORT(r->seeds.list, r->seeds.count, costliest_first);
	printf("The costliest seeds with the %s:", r->policy->name);
	for (size_t i = 0; i < r->seeds.count && i < SEEDS_TO_NAME; i++)
		printf(" %lu (%.0f)", r->seeds.list[i].seed,
		       r->seeds.list[i].cost);
	putchar('\n');
}

static struct results choose_policies(char *const *names, int count)
{
	struct results chosen = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		bool is_named = !count;

		for (int n = 0; n < count; n++)
			is_named |= !strcasecmp(names[n], policies[i]->name);
		if (is_named)
			PUSH(&chosen)->policy = policies[i];
	}
	if (chosen.count < (size_t)count)
		die("the policies are ibqueryerrors, gpud, NVSentinel, UFM, plugin, poller and floor");
	return chosen;
}

static void print_score(struct results *results, unsigned long first,
			size_t count)
{
	for_each_in(r, results)
		play_all(r, first, count);
	printf("Seeds %lu to %lu, with %.0f faults. The cluster is a model of ours, and the\n"
	       "peers' rules are written from their descriptions.\n\n",
	       first, first + count - 1, results->list->sum.all.faults);
	print_totals(results);
	print_kinds(results);
	for_each_in(r, results) {
		if (is_ibwatch(r->policy))
			print_costliest(r);
		free(r->seeds.list);
	}
}

/*
 * Each policy must meet the floor's faults, mend some, and cost no less. The loop is
 * closed only if ibwatch's advice is understood, so that must mend most of them.
 */
static int check_model(void)
{
	struct losses least = play(&floor_policy, 1, NULL).all;
	bool is_sane = least.visits == least.mended && !least.sound_parts;

	silence_daemon();
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		struct losses l = play(policies[i], 1, NULL).all;

		printf("%s: %.0f faults, %.0f mended, cost %.0f\n",
		       policies[i]->name, l.faults, l.mended,
		       cost_of(&l, USUAL_JOB));
		is_sane &= l.faults == least.faults &&
			   l.mended > (is_ibwatch(policies[i]) ? l.faults / 2 :
								 0) &&
			   cost_of(&l, USUAL_JOB) >= cost_of(&least, USUAL_JOB);
	}
	return is_sane ? EXIT_SUCCESS : EXIT_FAILURE;
}

static unsigned long number_in(const char *text, unsigned long least)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (end == text || *end || number < least || number > INT32_MAX)
		die(USAGE);
	return number;
}

int main(int argc, char **argv)
{
	struct results results;

	if (argc == 1)
		return check_model();
	if (argc < 3)
		die(USAGE);
	results = choose_policies(argv + 3, argc - 3);
	if (argc == 4 && !strcmp(argv[1], "diary")) {
		unsigned long seed = number_in(argv[2], 0);

		silence_daemon();
		play(results.list->policy, seed, stdout);
	} else {
		print_score(&results, number_in(argv[2], 0),
			    number_in(argv[1], 1));
	}
	free(results.list);
	return EXIT_SUCCESS;
}
