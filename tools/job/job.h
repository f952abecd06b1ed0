/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What could have touched the traffic among some hosts, in a window of time. It is
 * looked up in a judgement that covers the window, and nothing is judged again.
 */
#ifndef IBWATCH_JOB_H
#define IBWATCH_JOB_H

#include "flows.h"
#include "tools/report/report.h"
#include "tools/judge/inquiry.h"

#define BUSIEST 5
/* A busy fabric stalls in thousands of places, and a person reads only of the worst. */
#define STALLS_IN_TEXT 10

/* All of it is only lent. */
struct job_source {
	const struct judgement *judgement;
	const char *doubt; /* as for answer_init() */
	const struct inventory *inventory;
	/* For a judgement of the past: the incidents as they stand today. Or NULL. */
	const struct incidents *incidents;
	const struct routing *routing; /* of the present, or NULL */
	const struct time_gaps *gaps;
	const char *db; /* or NULL */
	bool is_for_text;
};

struct job {
	struct job_source source;
	struct window window; /* with an end */
	struct moments moments; /* of that window */
	/* The source's, but with the job's times, and findings that are made of the members below. */
	struct judgement judgement;
	struct incidents incidents; /* shallow copies */
	struct symptoms symptoms;
	struct answer answer; /* whose findings have `where` */

	bool *chosen; /* by a node's index */
	struct flows *flows; /* NULL if nothing can be seen */
	struct {
		int64_t *list; /* newest first */
		size_t count;
	} reroutes;
	struct ports crossed; /* both ends of each link */
	size_t n_gaps, stalls_left_out;
	struct busy {
		const struct port *port; /* the sender */
		struct traffic_sample traffic;
	} busiest[BUSIEST];
	size_t n_busiest;
};

void job_init(struct job *job, const struct job_source *source,
	      struct window window, const struct selection *selection);
void job_free(struct job *job);

/* How a link, or for port 0 the nearest link of a switch, bears on the job. */
enum where where_is(const struct job *job, const struct port *port);
/* Adds a note on a time without data, as far as that lies in the window. */
void name_gap(struct job *job, const char *what, int64_t from, int64_t to);

/* troubles.c: the symptoms of the incidents, outages and stalls that bear on it. */
void gather_symptoms(struct job *job);
/* Whether a symptom showed while the job ran. */
bool showed_in(const struct job *job, const struct symptom *symptom);

/* traffic.c: adds the busiest links, which the text and the report have. It reads the database. */
void job_add_traffic(struct job *job);

/* job_report.c */
void job_text(FILE *out, const struct job *job, const char *const *paints);
json_t *job_json(const struct job *job);

/* The source for a job that an inquiry was made for. Its clients must still be open. */
struct job_source source_of_inquiry(struct inquiry *inquiry);

#endif
