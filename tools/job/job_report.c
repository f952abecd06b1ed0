// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job.h"

#include "tools/metrics/analysis.h"

void job_text(FILE *out, const struct job *job, const char *const *paints)
{
	size_t n = job->reroutes.count;

	report_findings(out, &job->answer, paints);
	if (n) {
		fprintf(out, "\nRoutes among these hosts changed %s, %s %s.\n",
			times_text(n).s, n > 1 ? "the last at" : "at",
			time_text(job->reroutes.list[0]).s);
	}
	if (job->n_busiest)
		fputs("\nTheir busiest links, with the traffic of all jobs:\n",
		      out);
	for (const struct busy *b = job->busiest;
	     b < job->busiest + job->n_busiest; b++)
		fprintf(out, "  %5.1f%%, peak %5.1f%%  %s to %s\n",
			100 * b->traffic.load, 100 * b->traffic.peak_load,
			port_text(b->port).s, port_text(b->port->peer).s);
	report_caveats(out, &job->answer);
}

static json_t *reroutes_json(const struct job *job)
{
	json_t *list = json_array();

	for (size_t n = job->reroutes.count; n; n--)
		json_array_append_new(list,
				      time_json(job->reroutes.list[n - 1]));
	return list;
}

/* For a picture: [guid, num, where] of each link that the job crosses. */
static json_t *cables_json(const struct job *job)
{
	json_t *list = json_array();

	for_each_in(c, &job->crossed)
		if (port_leads((*c), (*c)->peer))
			json_array_append_new(
				list,
				json_pack("[o i s]",
					  guid_json((*c)->node->info.guid),
					  (*c)->num,
					  where_names[where_is(job, *c)]));
	return list;
}

json_t *job_json(const struct job *job)
{
	json_t *report = report_json(&job->answer), *busiest = json_array();

	for (const struct busy *b = job->busiest;
	     b < job->busiest + job->n_busiest; b++) {
		json_t *link = json_pack("{so so}", "port", port_json(b->port),
					 "peer", port_json(b->port->peer));

		add_traffic_members(link, &b->traffic);
		json_array_append_new(busiest, link);
	}
	json_object_set_new(report, "pairs",
			    json_integer((json_int_t)job->answer.all_pairs));
	json_object_set_new(report, "reroutes", reroutes_json(job));
	json_object_set_new(report, "busiest", busiest);
	json_object_set_new(report, "cables", cables_json(job));
	return report;
}
