// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Usage: weeks [COUNT [FIRST_SEED]]
 * Plays so many seeded weeks, and prints the shortest story that breaks a law.
 */
#include <unistd.h>

#include "week.h"

#define USUAL_WEEKS 200
#define STEPS_IN_A_WEEK 8

/* Most work comes in a busy day or two, where it can be confused. */
static int pause_in_minutes(struct cluster *dice)
{
	int has_pause;

	if (!roll(dice, 0, 5))
		return roll(dice, 600, 4000);
	has_pause = roll(dice, 0, 1);
	return has_pause * roll(dice, 0, 300);
}

static struct story make_story(unsigned long seed)
{
	static const unsigned int sweep_times[] = { 10, 30, 60, 180 };
	struct cluster dice = { .random = { 0x330e, (unsigned short)seed,
					    (unsigned short)(seed >> 16) } };
	struct story s = { .n_steps = STEPS_IN_A_WEEK };

	s.setup.sweep_time = sweep_times[roll(&dice, 0, 3)];
	s.setup.is_poller = roll(&dice, 0, 1);
	s.setup.skips_hosts = !s.setup.is_poller && !roll(&dice, 0, 2);
	s.setup.tells_uptimes = s.setup.is_poller && roll(&dice, 0, 1);
	for (struct story_step *step = s.steps; step < s.steps + s.n_steps;
	     step++) {
		int minutes = pause_in_minutes(&dice);

		step->task = (unsigned int)roll(&dice, 0, (int)n_tasks - 1);
		step->seed = (unsigned int)roll(&dice, 0, UINT16_MAX);
		step->pause_ms = minutes * 60000LL;
	}
	return s;
}

/* Returns the week's diary if a law was broken, or else NULL. */
static char *play(const struct story *story, struct counts *counts,
		  struct fault *law)
{
	static struct week w;
	int64_t end;

	reset_clock();
	end = unix_ms() + 7 * DAY_MS;
	w = (struct week){ { story->setup, .before_sweep = let_fault_act,
			     .judged = check_judgement, .context = &w },
			   counts };
	cluster_init(&w.site.cluster, SPEED_EDR, MOST_NOISE);
	site_start(&w.site);
	for (size_t i = 0; i < story->n_steps && !*w.broken_law.text; i++) {
		const struct story_step *step = &story->steps[i];

		memcpy(w.site.cluster.random,
		       (unsigned short[]){ 0x330e, (unsigned short)step->seed,
					   1 },
		       sizeof(w.site.cluster.random));
		leap(&w.site, step->pause_ms);
		w.is_to_remember = true;
		do_task(&w, step->task);
		w.is_to_remember = false;
		check_at_rest(&w);
	}
	leap(&w.site, later(0, end - unix_ms()));
	pass_sweeps(&w.site, SWEEPS_TO_FIND);
	check_at_rest(&w);
	check_past_verdicts(&w);
	site_stop(&w.site);
	*law = w.broken_law;
	if (*law->text)
		return buf_text(&w.diary);
	buf_free(&w.diary);
	return NULL;
}

/* Leaves out each step without which the same law is still broken. */
static char *shortest_story(struct story story, char *diary,
			    const struct fault *law)
{
	for (size_t i = story.n_steps; i--;) {
		struct story shorter = story;
		struct fault broken;
		char *other;

		memmove(&shorter.steps[i], &shorter.steps[i + 1],
			(--shorter.n_steps - i) * sizeof(*shorter.steps));
		other = play(&shorter, &(struct counts){ 0 }, &broken);
		if (other && !strcmp(broken.text, law->text)) {
			story = shorter;
			free(diary);
			diary = other;
		} else {
			free(other);
		}
	}
	return diary;
}

int main(int argc, char **argv)
{
	unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) :
					 USUAL_WEEKS;
	unsigned long first = argc > 2 ? strtoul(argv[2], NULL, 10) : 1,
		      failed = 0;
	struct counts counts = { 0 };

	silence_daemon();
	for (unsigned long seed = first; seed < first + count;
	     seed++, counts.weeks++) {
		const struct story story = make_story(seed);
		const struct setup *s = &story.setup;
		struct fault law;
		char *diary = play(&story, &counts, &law);

		if (!diary)
			continue;
		diary = shortest_story(story, diary, &law);
		printf("Seed %lu, with the %s every %u s%s%s:\n%s\n", seed,
		       s->is_poller ? "poller" : "plugin", s->sweep_time,
		       s->skips_hosts ? ", hosts unread" : "",
		       s->tells_uptimes ? ", uptimes told" : "", diary);
		fflush(stdout);
		free(diary);
		failed++;
	}
	printf("%lu weeks, %lu tasks, %lu faults, %lu judgements, %lu comparisons: %lu weeks broke a law\n",
	       counts.weeks, counts.tasks, counts.faults, counts.judgements,
	       counts.comparisons, failed);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
