/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What jobs that end together share, whenever each began: one inquiry, the routes
 * and the traffic of its window, and judgements that begin at several times in it.
 */
#ifndef IBWATCH_JOB_BASIS_H
#define IBWATCH_JOB_BASIS_H

#include "flows.h"
#include "tools/judge/inquiry.h"
#include "route_history.h"
#include "kept_steps.h"

/* What each job asks of thousands of ports, in a form that is quick to read. */
struct port_summary {
	size_t end; /* see series.h */
	uint32_t peer; /* the index of the node at the far end, or else of its own */
	bool is_cabled, is_unread;
};

struct job_basis {
	struct inquiry *inquiry;
	bool is_shared;
	bool has_stalls; /* in the inquiry's window */
	struct database opened, *db; /* `db` is NULL without one */
	struct flows *flows; /* NULL if the inquiry saw nothing */
	struct route_history routes;
	struct kept_steps traffic;
	/* By a node's index, and then as its ports are. */
	struct port_summary **ports;
	struct {
		struct start {
			int64_t since;
			struct judgement *judgement;
		} * list; /* in order of time; the first is the inquiry's */
		size_t count;
	} starts;
	size_t weight; /* of those judgements, in symptoms */
	int64_t quiet_from, quiet_to; /* nothing happened so near to its end */
};

/*
 * The inquiry must have been made, and its clients stay open. With `is_shared` it
 * keeps in memory what it can.
 */
void job_basis_init(struct job_basis *basis, struct inquiry *inquiry,
		    bool is_shared);
void job_basis_free(struct job_basis *basis);

/* Whether it ends as good as then, and whether it has all of a job's window. */
bool job_basis_ends_at(const struct job_basis *basis, int64_t until);
bool job_basis_covers(const struct job_basis *basis,
		      const struct window *window);

typedef bool agree_fn(const struct judgement *a, const struct judgement *b,
		      void *context);

/*
 * A judgement that finds for a job what one from `since` on would. A later start
 * only takes evidence away, so if one that begins earlier and one that begins later
 * agree about the job, no new one is needed. It is valid until the next call.
 */
const struct judgement *judgement_since(struct job_basis *basis, int64_t since,
					agree_fn *agree, void *context);

#endif
