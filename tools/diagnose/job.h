/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What could have touched the traffic among some hosts, in a window of time. */
#ifndef IBWATCH_JOB_H
#define IBWATCH_JOB_H

#include "answer.h"
#include "inquiry.h"

#define BUSIEST 5

struct job {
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
			size_t end; /* see series.h */
			double ms; /* that its sums cover */
			struct traffic_sample sums;
		} * list;
		size_t count;
	} crossed;
};

/* The inquiry must have been made, with its clients still open. */
void job_init(struct job *job, struct inquiry *inquiry,
	      const struct selection *selection);
void job_free(struct job *job);

void job_text(FILE *out, const struct job *job, const char *const *paints);
json_t *job_json(const struct job *job);

#endif
