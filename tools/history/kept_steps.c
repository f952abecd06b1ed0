// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "kept_steps.h"

#define BLOCK 16 /* steps that are summed in advance */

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

static struct load_sum *block_of(const struct kept_steps *kept, size_t step)
{
	return kept->blocks + step / BLOCK * kept->n_ends;
}

static void sum_blocks(struct kept_steps *kept)
{
	size_t n_blocks = kept->count / BLOCK;

	for_each_in(step, kept)
		if (step->count > kept->n_ends)
			kept->n_ends = step->count;
	kept->blocks = NEW_ARRAY(struct load_sum, n_blocks * kept->n_ends);
	for (size_t i = 0; i < n_blocks * kept->n_ends; i++)
		kept->blocks[i].end = i % kept->n_ends;
	for (size_t i = 0; i < n_blocks * BLOCK; i++)
		add_step(&kept->list[i],
			 &(struct sums){ block_of(kept, i), kept->n_ends });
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
		sum_blocks(kept);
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

static bool begins_whole_block(const struct kept_steps *kept, size_t first,
			       int64_t since, int64_t until)
{
	bool is_whole = first % BLOCK == 0 && first + BLOCK <= kept->count;

	for (size_t i = first; is_whole && i < first + BLOCK; i++)
		is_whole = reaches_into(&kept->list[i], since, until);
	return is_whole;
}

static void add_block(const struct kept_steps *kept, size_t first,
		      const struct sums *sums)
{
	const struct load_sum *block = block_of(kept, first);

	for_each_in(sum, sums) {
		if (sum->end < kept->n_ends) {
			sum->weighted += block[sum->end].weighted;
			sum->ms += block[sum->end].ms;
		}
	}
}

void sum_loads(struct load_sum *list, size_t n, const struct kept_steps *kept,
	       int64_t since, int64_t until)
{
	struct sums sums = { list, n };

	if (!kept->is_kept) {
		steps_recall(kept, &(struct step_filter){ TRAFFIC_SERIES, since,
							  until, NULL, add_step,
							  &sums });
		return;
	}
	for (size_t i = 0; i < kept->count; i++) {
		if (begins_whole_block(kept, i, since, until)) {
			add_block(kept, i, &sums);
			i += BLOCK - 1;
		} else if (reaches_into(&kept->list[i], since, until)) {
			add_step(&kept->list[i], &sums);
		}
	}
}

void kept_steps_free(struct kept_steps *kept)
{
	for_each_in(step, kept)
		free(step->data);
	free(kept->list);
	free(kept->blocks);
	*kept = (struct kept_steps){ kept->db };
}
