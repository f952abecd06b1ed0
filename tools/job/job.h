/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What could have touched the traffic among some hosts, in a window of time. */
#ifndef IBWATCH_JOB_H
#define IBWATCH_JOB_H

#include "tools/judge/answer.h"
#include "job_basis.h"

#define BUSIEST 5

struct job {
	struct judgement judgement; /* one of the basis's, but for `begin` */
	struct answer answer; /* whose findings have `where` */
	int64_t since, until;
	struct {
		int64_t *list; /* newest first */
		size_t count;
	} reroutes;
	struct busy {
		const struct port *port; /* the sender */
		struct traffic_sample traffic;
	} busiest[BUSIEST];
	size_t n_busiest;
	struct {
		struct crossed {
			const struct port
				*port; /* each link has both ends here */
			enum where where;
			struct port_summary summary;
		} * list;
		size_t count;
	} crossed;
};

/* The basis must cover the window, and serve no other job until this is freed. */
void job_init(struct job *job, struct job_basis *basis,
	      const struct window *window, const struct selection *selection);
void job_free(struct job *job);

void job_text(FILE *out, const struct job *job, const char *const *paints);
json_t *job_json(const struct job *job);

#endif
