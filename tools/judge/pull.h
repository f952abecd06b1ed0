/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What pulling a cable would do, for each finding and for `ibwatch impact`. */
#ifndef IBWATCH_PULL_H
#define IBWATCH_PULL_H

#include "finding.h"

struct pull_plan *plan_pulls(const struct survey *survey,
			     const struct snapshot *snapshot,
			     const struct findings *findings);

/* The links that come out together. A zeroed one has none. */
struct bundle {
	struct ports links;
	size_t n_own; /* the first are meant, and the others share their modules */
};

/* Adds a link with the rest of its cable. */
void bundle_add(struct bundle *bundle, const struct survey *survey,
		const struct port *port);
/* Adds those that share a module at either end. The result points into the bundle. */
struct removal bundle_close(struct bundle *bundle);

/* Each host once, fit for pasting: one without a plain name is given by a GUID. */
struct texts hosts_cut_off(const struct survey *survey,
			   const struct impact *impact);

/* Sets each finding's `pull`, and warns in its advice unless that is safe. */
void judge_pulls(const struct evidence *evidence, struct findings *findings);

#endif
