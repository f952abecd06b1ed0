// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "kept_steps.h"

#define STRIDE 8 /* from each so many steps on, the rest is summed in advance */

struct sums {
	struct load_sum *list;
	size_t count;
};

static void add_step(const struct step *step, void *context)
{
	const struct sums sums = *(struct sums *)context;
	uint64_t ms = (uint64_t)(step->to - step->from);

	for_each_in(sum, &sums) {
		int load = load_at(step, sum->end);

		if (load >= 0) {
			sum->weighted += (uint64_t)load * ms;
			sum->ms += ms;
		}
	}
}

/* Each end's sum from a step on, which is a multiple of STRIDE. */
static struct load_sum *tail_from(const struct kept_steps *kept, size_t step)
{
	return kept->tails + step / STRIDE * kept->n_ends;
}

static void sum_tails(struct kept_steps *kept)
{
	struct sums sums = { 0 };

	for_each_in(step, kept)
		while (sums.count < step->count)
			PUSH(&sums)->end = kept->n_ends++;
	kept->tails = NEW_ARRAY(struct load_sum,
				(kept->count / STRIDE + 1) * kept->n_ends);
	for (size_t i = kept->count; sums.count && i--;) {
		add_step(&kept->list[i], &sums);
		if (i % STRIDE == 0)
			memcpy(tail_from(kept, i), sums.list,
			       sums.count * sizeof(*sums.list));
	}
	free(sums.list);
}

struct keeper {
	struct kept_steps *kept;
	size_t size, room;
};

static void keep_step(const struct step *step, void *context)
{
	struct keeper *k = context;

	k->size += step_size(step);
	if (k->size <= k->room)
		*PUSH(k->kept) = step_copy(step);
}

void steps_keep(struct kept_steps *kept, int64_t since, int64_t until,
		size_t room)
{
	struct keeper k = { kept, 0, room };

	steps_recall(kept, &(struct step_filter){ TRAFFIC_SERIES, since, until,
						  NULL, keep_step, &k });
	if ((kept->is_kept = k.size <= room))
		sum_tails(kept);
	else
		kept_steps_free(kept);
}

static bool reaches_into(const struct step *step, int64_t since, int64_t until)
{
	return step->to > since && step->from < until;
}

void steps_recall(const struct kept_steps *kept, const struct step_filter *f)
{
	if (!kept->is_kept && kept->db) {
		steps_read(kept->db, f);
		return;
	}
	for_each_in(step, kept)
		if (reaches_into(step, f->since, f->until))
			f->take(step, f->context);
}

void sum_loads(struct load_sum *list, size_t n, const struct kept_steps *kept,
	       int64_t since, int64_t until)
{
	struct kept_steps head = *kept;
	struct sums sums = { list, n };

	for (size_t i = kept->count;
	     i-- && reaches_into(&kept->list[i], since, until);)
		if (i % STRIDE == 0)
			head.count = i;
	for_each_in(sum, &sums)
		if (head.count < kept->count && sum->end < kept->n_ends)
			*sum = tail_from(kept, head.count)[sum->end];
	steps_recall(&head, &(struct step_filter){ TRAFFIC_SERIES, since, until,
						   NULL, add_step, &sums });
}

void kept_steps_free(struct kept_steps *kept)
{
	for_each_in(step, kept)
		free(step->data);
	free(kept->list);
	free(kept->tails);
	*kept = (struct kept_steps){ kept->db };
}
