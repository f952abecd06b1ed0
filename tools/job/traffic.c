// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The load on a job's links, from the steps of the history. */
#include "job.h"

#include "tools/metrics/analysis.h"

/* Steps that are further apart leave a gap. */
#define SLACK_MS 2000
/* To rank a long job's links by all of its steps would read a day of the whole fabric. */
#define STEPS_TO_RANK_BY 12

struct loads {
	struct job *job;
	struct ports ports;
	size_t *ends; /* of those; see series.h */
	struct load {
		uint64_t weighted,
			ms; /* the mean, in thousandths, is their quotient */
	} * sums;
	int64_t covered; /* by steps, up to then */
};

static void name_traffic_gap(struct loads *l, int64_t to)
{
	if (to - l->covered > SLACK_MS)
		name_gap(l->job, "load and congestion are not known",
			 l->covered, to);
}

static void add_loads(const struct step *step, void *context)
{
	struct loads *l = context;
	uint64_t ms = (uint64_t)(step->to - step->from);

	name_traffic_gap(l, step->from);
	l->covered = later(l->covered, step->to);
	for (size_t i = 0; step->count && i < l->ports.count; i++) {
		int load = load_at(step, l->ends[i]);

		l->sums[i].weighted += load >= 0 ? (uint64_t)load * ms : 0;
		l->sums[i].ms += load >= 0 ? ms : 0;
	}
}

static void add_busy(struct job *job, struct busy busy)
{
	size_t at = job->n_busiest;

	if (!(busy.traffic.load > 0))
		return;
	job->n_busiest += job->n_busiest < BUSIEST;
	for (; at && busy.traffic.load > job->busiest[at - 1].traffic.load;
	     at--)
		if (at < BUSIEST)
			job->busiest[at] = job->busiest[at - 1];
	if (at < BUSIEST)
		job->busiest[at] = busy;
}

struct details {
	size_t count, ends[BUSIEST];
	double ms[BUSIEST];
	struct traffic_sample sums[BUSIEST];
};

static void add_details(const struct step *step, void *context)
{
	struct details *d = context;

	for (size_t i = 0; i < d->count; i++) {
		struct traffic_sample t = traffic_at(step, d->ends[i]);

		if (t.rate.width)
			traffic_add(&d->sums[i], &d->ms[i], &t,
				    (double)(step->to - step->from));
	}
}

static void read_steps(const struct job *job, struct database *db,
		       struct step_filter filter)
{
	filter.series = TRAFFIC_SERIES;
	filter.since = job->window.since;
	filter.until = job->window.until;
	if (db)
		steps_read(db, &filter);
}

static int by_load(const void *a, const void *b)
{
	return COMPARE(((const struct busy *)b)->traffic.load,
		       ((const struct busy *)a)->traffic.load);
}

/* The figures of the busiest are from all steps. */
static void complete_busiest(struct job *job, struct database *db)
{
	struct details d = { job->n_busiest };

	for (size_t i = 0; i < d.count; i++)
		d.ends[i] = port_end_index(job->source.inventory,
					   job->busiest[i].port);
	read_steps(job, db,
		   (struct step_filter){ .ends = d.ends,
					 .n_ends = d.count,
					 .take = add_details,
					 .context = &d });
	for (size_t i = 0; i < d.count; i++)
		if (d.ms[i] > 0)
			job->busiest[i].traffic = d.sums[i];
	SORT(job->busiest, d.count, by_load);
}

/* With known routes, what only pairs of unlike rails would cross is left out. */
static struct ports ports_in_use(const struct job *job)
{
	struct ports ports = { 0 };

	for_each_in(port, &job->crossed)
		if (!flows_are_known(job->flows) ||
		    where_is(job, *port) > POSSIBLE)
			*PUSH(&ports) = *port;
	return ports;
}

void job_add_traffic(struct job *job)
{
	const struct judgement *j = &job->judgement;
	const struct ports ports = ports_in_use(job);
	size_t n = ports.count;
	struct loads l = { job, ports, NEW_ARRAY(size_t, n),
			   NEW_ARRAY(struct load, n), job->window.since };
	struct database opened, *db = NULL;

	if (job->flows && job->source.db &&
	    database_open(&opened, job->source.db, READER))
		database_begin(db = &opened, READER);
	for (size_t i = 0; i < n; i++)
		l.ends[i] =
			port_end_index(job->source.inventory, ports.list[i]);
	read_steps(job, db,
		   (struct step_filter){
			   .ends = l.ends,
			   .n_ends = n,
			   .spacing = (job->window.until - job->window.since) /
				      STEPS_TO_RANK_BY,
			   .take = add_loads,
			   .context = &l });
	/* The time since the last sweep is no gap, as nobody knows it yet. */
	if (job->flows)
		name_traffic_gap(&l, earlier(job->window.until,
					     j->snapshot.now - j->sweep_time));
	for (size_t i = 0; i < n; i++) {
		struct busy busy = { ports.list[i] };

		if (l.sums[i].ms)
			busy.traffic.load =
				(float)((double)l.sums[i].weighted / 1000 /
					(double)l.sums[i].ms);
		else if (job->window.until >= j->snapshot.now)
			busy.traffic = sweep_traffic(busy.port);
		add_busy(job, busy);
	}
	complete_busiest(job, db);
	if (job->flows && job->source.db)
		database_close(&opened);
	free(ports.list);
	free(l.ends);
	free(l.sums);
}
