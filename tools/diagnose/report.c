// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "report.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "tools/metrics/export.h"

#define REASON_LIMIT 200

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

static json_t *record_json(const struct answer *a, const struct shown *f)
{
	json_t *record = json_copy((json_t *)f->record);

	if (age_of(a) >= 0)
		json_object_set_new(record, "age", json_real(age_of(a)));
	return record ? record : json_object();
}

void report_lines(FILE *out, const struct answer *a)
{
	for_each_shown(f, a)
		emit_to(out, record_json(a, f));
}

json_t *report_json(const struct answer *a)
{
	json_t *findings = json_array();

	for_each_shown(f, a)
		json_array_append_new(findings, record_json(a, f));
	return json_pack("{ss ss ss? so sO so}", "type", "report", "verdict",
			 verdicts[a->status], "why",
			 a->status == EXIT_UNKNOWN ? a->why.text : NULL,
			 "since", time_json(a->judgement->begin), "caveats",
			 a->caveats, "findings", findings);
}

/* Returns how many are muted, which are not among the others. */
static size_t count(const struct answer *a, size_t n[N_SEVERITIES])
{
	size_t muted = 0;

	for_each_shown(f, a)
		++*(is_muted(a, f) ? &muted : &n[record_severity(f->record)]);
	return muted;
}

static void print_verdict(FILE *out, const struct answer *a)
{
	struct phrase begin = time_text(a->judgement->begin);
	size_t n[N_SEVERITIES] = { 0 }, known = count(a, n);

	fprintf(out, "%s: ", verdicts[a->status]);
	if (a->status == EXIT_UNKNOWN)
		fputs(a->why.text, out);
	else if (!a->count)
		fprintf(out, "no findings since %s", begin.s);
	else
		fprintf(out,
			"%zu critical, %zu warning%s and %zu info since %s",
			n[CRITICAL], n[WARNING], plural(n[WARNING]), n[INFO],
			begin.s);
	if (known && a->status != EXIT_UNKNOWN)
		fprintf(out, ", and %zu known", known);
	putc('\n', out);
}

void report_text(FILE *out, const struct answer *a, const char *const *paints)
{
	report_findings(out, a, paints);
	report_caveats(out, a);
}

void report_findings(FILE *out, const struct answer *a,
		     const char *const *paints)
{
	print_verdict(out, a);
	for_each_shown(f, a) {
		putc('\n', out);
		if (age_of(a) >= 0)
			fprintf(out, "%s ago: ", duration_text(age_of(a)).s);
		fprintf(out, "%s%s %s%s: %s",
			paints ? paints[record_severity(f->record)] : "",
			get_text(f->record, "severity"),
			get_text(f->record, "cause"),
			paints ? paints[N_SEVERITIES] : "", f->text);
	}
}

void report_caveats(FILE *out, const struct answer *a)
{
	for (size_t i = 0; i < json_array_size(a->caveats); i++)
		fprintf(out, "%sNote: %s.\n", !i && a->count ? "\n" : "",
			json_string_value(json_array_get(a->caveats, i)));
}

/*
 * A spreadsheet runs what starts like a formula, and turns what starts like a
 * number into one, unless an apostrophe comes first. Some split at semicolons.
 */
static void put_cell(FILE *out, const char *text, bool is_name)
{
	fputs(",\"", out);
	if (*text && (strchr("=+-@ '", *text) ||
		      (is_name && strchr("0123456789.$(", *text))))
		putc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			putc('"', out);
		putc(*text, out);
		if (*text == ';' &&
		    strcspn(text + 1, "=+-@") == strspn(text + 1, " \"") &&
		    strpbrk(text + 1, "=+-@"))
			putc('\'', out);
	}
	putc('"', out);
}

static void put_end_cells(FILE *out, const json_t *json)
{
	struct end end = get_end(json);

	if (!end.name) {
		fputs(",,,", out);
		return;
	}
	put_cell(out, end.name, true);
	fprintf(out, end.num ? ",%u" : ",", end.num);
	fprintf(out, ",0x%016" PRIx64, end.guid);
}

void report_csv(FILE *out, const struct answer *a)
{
	fputs("severity,cause,since,node,port,guid,peer,peer_port,peer_guid,action,"
	      "summary,drain,mark,id,label,peer_label,part,length,serial\r\n",
	      out);
	for_each_shown(f, a) {
		const json_t *r = f->record,
			     *cable = json_object_get(r, "cable");

		fprintf(out, "%s,%s,%s", get_text(r, "severity"),
			get_text(r, "cause"), time_text(get_ms(r, "opened")).s);
		put_end_cells(out, json_object_get(r, "port"));
		put_end_cells(out, json_object_get(r, "peer"));
		put_cell(out, get_text(r, "action"), false);
		put_cell(out, get_text(r, "summary"), false);
		fprintf(out, ",%s,%s,%s", get_bool(r, "drain") ? "yes" : "no",
			get_text(json_object_get(r, "mark"), "kind"),
			get_text(r, "id"));
		put_cell(out, get_text(r, "label"), true);
		put_cell(out, get_text(r, "peer_label"), true);
		put_cell(out, get_text(cable, "part"), true);
		fprintf(out, get_real(cable, "length") > 0 ? ",%g" : ",",
			get_real(cable, "length"));
		put_cell(out, get_text(cable, "serial"), true);
		fputs("\r\n", out);
	}
}

static void put_reason(FILE *out, const char *text)
{
	for (size_t n = 0; *text && *text != '\n' && n < REASON_LIMIT; text++) {
		bool plain = (*text > 0 && isalnum(*text)) ||
			     strchr(" .,:/_=+-", *text);

		if (plain || !strchr("\"'()", *text))
			n += putc(plain		      ? *text :
				  strchr(";?", *text) ? ',' :
							'_',
				  out) != EOF;
	}
	putc('\n', out);
}

void report_check(FILE *out, const struct answer *a)
{
	const struct shown *f = answer_drain(a);

	if (f) {
		fprintf(out, "drain: %s %s: ", get_text(f->record, "severity"),
			get_text(f->record, "cause"));
		put_reason(out, f->text);
	} else if (a->status == EXIT_UNKNOWN) {
		fputs("unknown: ", out);
		put_reason(out, a->why.text);
	} else {
		fputs("ok\n", out);
	}
}

void report_prometheus(FILE *out, const struct answer *a)
{
	size_t n[N_SEVERITIES] = { 0 };

	prometheus_value(out, "ibwatch_diagnosis_status",
			 "0 fine, 1 warning, 2 critical, 3 cannot tell.",
			 a->status);
	prometheus_family(out, "ibwatch_finding", "gauge",
			  "1 for each cable or switch with a finding.");
	for_each_shown(f, a) {
		const json_t *r = f->record;

		fprintf(out, "ibwatch_finding{cause=\"%s\",severity=\"%s\",",
			get_text(r, "cause"), get_text(r, "severity"));
		prometheus_cable_labels(out,
					get_end(json_object_get(r, "port")),
					get_end(json_object_get(r, "peer")));
		if (record_is_marked(r, KNOWN) ||
		    record_is_marked(r, MAINTENANCE))
			fprintf(out, ",mark=\"%s\"",
				get_text(json_object_get(r, "mark"), "kind"));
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
