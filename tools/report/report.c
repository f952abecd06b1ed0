// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "report.h"

#include <inttypes.h>
#include <math.h>

#include "tools/metrics/export.h"
#include "tools/util/phrases.h"

const char *const form_names[N_FORMS] = { "json", "text", "report", "csv" };

static const char *const verdicts[] = { "OK", "WARNING", "CRITICAL",
					"UNKNOWN" };

/* The seconds since a last known finding was found, or -1 for a current one. */
static double age_of(const struct answer *a)
{
	const struct judgement *j = a->judgement;

	return j->sight == SEES_NOTHING ?
		       fmax(0, (double)(unix_ms() - j->time) / 1000) :
		       -1;
}

static void add_job_members(json_t *record, const struct answer *a,
			    const struct shown *f)
{
	bool is_counted = f->where == ON_PATH;

	json_object_set_new(record, "where",
			    json_string(where_names[f->where]));
	json_object_set_new(record, "pairs",
			    is_counted ? json_integer((json_int_t)f->pairs) :
					 json_null());
	json_object_set_new(record, "share",
			    is_counted ? json_real((double)f->pairs /
						   (double)a->all_pairs) :
					 json_null());
}

static json_t *record_json(const struct answer *a, const struct shown *f)
{
	json_t *record = finding_json(f->view);

	if (f->where)
		add_job_members(record, a, f);
	if (age_of(a) >= 0)
		json_object_set_new(record, "age", json_real(age_of(a)));
	return record;
}

void report_lines(FILE *out, const struct answer *a)
{
	for_each_in(f, &a->findings)
		emit_to(out, record_json(a, f));
}

json_t *report_json(const struct answer *a)
{
	json_t *findings = json_array();

	for_each_in(f, &a->findings)
		json_array_append_new(findings, record_json(a, f));
	return json_pack("{ss ss ss? so so so so so}", "type", "report",
			 "verdict", verdicts[a->status], "why",
			 a->status == EXIT_UNKNOWN ? a->why.text : NULL,
			 "since", time_json(a->judgement->begin), "until",
			 time_json(a->judgement->time), "caveats",
			 texts_json(&a->caveats), "findings", findings,
			 "work_list", work_list_json(a));
}

/* Returns how many are muted, which are not among the others. */
static size_t count(const struct answer *a, size_t n[N_SEVERITIES])
{
	size_t muted = 0;

	for_each_in(f, &a->findings)
		++*(is_muted(a, f) ? &muted : &n[severity_of_view(f->view)]);
	return muted;
}

static void print_verdict(FILE *out, const struct answer *a)
{
	size_t n[N_SEVERITIES] = { 0 }, known = count(a, n);

	fprintf(out, "%s: ", verdicts[a->status]);
	if (a->status == EXIT_UNKNOWN)
		fputs(a->why.text, out);
	else if (!a->findings.count)
		fputs("no findings", out);
	else
		fprintf(out, "%zu critical, %zu warning%s and %zu info",
			n[CRITICAL], n[WARNING], plural(n[WARNING]), n[INFO]);
	if (known && a->status != EXIT_UNKNOWN)
		fprintf(out, ", and %zu known,", known);
	if (a->status != EXIT_UNKNOWN)
		fprintf(out, " from %s to %s", time_text(a->judgement->begin).s,
			time_text(a->judgement->time).s);
	putc('\n', out);
}

void report_text(FILE *out, const struct answer *a, const char *const *paints)
{
	report_findings(out, a, paints);
	report_caveats(out, a);
}

static void print_where(FILE *out, const struct answer *a,
			const struct shown *f)
{
	bool is_switch = lead_of(f->view)->port && !lead_of(f->view)->port->num;

	if (f->where == OWN)
		fputs(is_switch ? "  Hosts of the job are on this switch.\n" :
				  "  It touches a host of the job.\n",
		      out);
	else if (f->where == POSSIBLE)
		fputs("  The job may have crossed it, by an unknown or adaptive route, or from one rail to another.\n",
		      out);
	else if (f->where == ON_PATH)
		fprintf(out,
			"  %s%" PRIu64 " of the job's %" PRIu64
			" %s (%.3g%%) were routed across it.\n",
			is_switch ? "At least " : "", f->pairs, a->all_pairs,
			a->pairs_unit,
			100.0 * (double)f->pairs / (double)a->all_pairs);
}

void report_findings(FILE *out, const struct answer *a,
		     const char *const *paints)
{
	print_verdict(out, a);
	for_each_in(f, &a->findings) {
		enum severity severity = severity_of_view(f->view);
		char *heading = finding_heading(f->view);

		putc('\n', out);
		if (age_of(a) >= 0)
			fprintf(out, "%s ago: ", duration_text(age_of(a)).s);
		fprintf(out, "%s%s %s%s: %s\n", paints ? paints[severity] : "",
			severity_names[severity],
			cause_names[lead_of(f->view)->cause],
			paints ? paints[N_SEVERITIES] : "", heading);
		print_where(out, a, f);
		print_finding_body(out, f->view);
		free(heading);
	}
}

void report_caveats(FILE *out, const struct answer *a)
{
	if (a->caveats.count && a->findings.count)
		putc('\n', out);
	for_each_in(caveat, &a->caveats)
		fprintf(out, "Note: %s.\n", *caveat);
}

void report_prometheus(FILE *out, const struct answer *a)
{
	size_t n[N_SEVERITIES] = { 0 };

	prometheus_value(out, "ibwatch_diagnosis_status",
			 "0 fine, 1 warning, 2 critical, 3 cannot tell.",
			 a->status);
	prometheus_family(out, "ibwatch_finding", "gauge",
			  "1 for each cable or switch with a finding.");
	for_each_in(f, &a->findings) {
		const struct finding *finding = f->view.finding;
		const struct symptom *lead = lead_of(f->view);

		fprintf(out, "ibwatch_finding{cause=\"%s\",severity=\"%s\",",
			cause_names[lead->cause],
			severity_names[severity_of_view(f->view)]);
		prometheus_cable_labels(out, subject_of(lead, 0),
					subject_of(lead, 1));
		if (is_marked(finding, KNOWN) ||
		    is_marked(finding, MAINTENANCE))
			fprintf(out, ",mark=\"%s\"",
				mark_names[finding->mark->kind]);
		fputs("} 1\n", out);
	}
	if (a->status == EXIT_UNKNOWN)
		return;
	count(a, n);
	prometheus_family(out, "ibwatch_findings", "gauge", "By severity.");
	for (int s = 0; s < N_SEVERITIES; s++)
		fprintf(out, "ibwatch_findings{severity=\"%s\"} %zu\n",
			severity_names[s], n[s]);
}
