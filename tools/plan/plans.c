// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plans.h"

#include "layout.h"

/* Whether a line contradicts another, whatever the fabric. */
static bool is_consistent(const struct plan *plan, struct fault *fault)
{
	struct layout layout;
	bool ok;

	lay_out(&layout, plan, &(struct fabric){ 0 }, true);
	ok = !layout.n_faults || fail(fault, "%s", layout.faults.list[0]);
	layout_free(&layout);
	return ok;
}

struct plans *plans_create(struct texts paths, struct texts texts,
			   struct fault *fault)
{
	struct plans *plans = must(calloc(1, sizeof(*plans)));
	bool ok = true;

	plans->paths = paths;
	plans->texts = texts;
	plans->users = 1;
	for (size_t i = 0; ok && i < paths.count; i++)
		ok = plan_parse(&plans->plan, paths.list[i], texts.list[i],
				fault);
	if (ok && is_consistent(&plans->plan, fault))
		return plans;
	plans_release(plans);
	return NULL;
}

struct plans *plans_share(struct plans *plans)
{
	if (plans)
		plans->users++;
	return plans;
}

void plans_release(struct plans *plans)
{
	if (!plans || --plans->users)
		return;
	plan_free(&plans->plan);
	texts_free(&plans->paths);
	texts_free(&plans->texts);
	free(plans);
}
