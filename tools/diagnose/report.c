// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "report.h"

#include <inttypes.h>

#include "tools/metrics/export.h"

#define PORTS_TO_NAME 8

static const char *const verdicts[] = { "OK", "WARNING", "CRITICAL",
					"UNKNOWN" };

/* The summary as a sentence. */
static json_t *sentence(const struct finding *f)
{
	const char *text = f->summary.data;

	return json_sprintf("%c%.*s.", *text == 't' ? 'T' : *text,
			    (int)f->summary.len - 1, text + 1);
}

static const struct port *peer_of(const struct finding *f)
{
	return port_is_cabled(f->port) ? f->port->peer : NULL;
}

json_t *finding_json(const struct finding *f)
{
	json_t *affected = json_array(), *also = json_array();

	for (const struct finding *g = f; g <= f + f->n_lesser; g++) {
		for (size_t i = 0; i < g->n_affected; i++)
			json_array_append_new(affected,
					      port_json(g->affected[i]));
		if (g != f)
			json_array_append_new(
				also, json_pack("{ss ss so}", "severity",
						severity_names[g->severity],
						"cause", cause_names[g->cause],
						"summary", sentence(g)));
	}
	return json_pack("{ss ss ss so so so ss so so so}", "type", "finding",
			 "severity", severity_names[f->severity], "cause",
			 cause_names[f->cause], "port", port_json(f->port),
			 "peer", port_json(peer_of(f)), "summary", sentence(f),
			 "action", f->action, "time", time_json(f->time),
			 "affected", affected, "also", also);
}

void report_lines(FILE *out, const struct diagnosis *d)
{
	for_each_finding(f, &d->findings)
		emit_to(out, finding_json(f));
}

json_t *report_json(const struct diagnosis *d)
{
	json_t *findings = json_array();

	for_each_finding(f, &d->findings)
		json_array_append_new(findings, finding_json(f));
	return json_pack("{ss ss ss? so sO so}", "type", "report", "verdict",
			 verdicts[d->status], "why",
			 d->status == EXIT_UNKNOWN ? d->why.text : NULL,
			 "since", time_json(d->begin), "caveats", d->caveats,
			 "findings", findings);
}

static void count(const struct diagnosis *d, size_t n[N_SEVERITIES])
{
	for_each_finding(f, &d->findings)
		n[f->severity]++;
}

static void print_verdict(FILE *out, const struct diagnosis *d)
{
	size_t n[N_SEVERITIES] = { 0 };

	count(d, n);
	fprintf(out, "%s: ", verdicts[d->status]);
	if (d->status == EXIT_UNKNOWN)
		fprintf(out, "%s\n", d->why.text);
	else if (!d->findings.count)
		fprintf(out, "no findings since %s\n", time_text(d->begin).s);
	else
		fprintf(out,
			"%zu critical, %zu warning%s and %zu info since %s\n",
			n[CRITICAL], n[WARNING], plural(n[WARNING]), n[INFO],
			time_text(d->begin).s);
}

static void print_evidence(FILE *out, const struct finding *f, bool lesser)
{
	json_t *text = sentence(f);
	/* An admin needs each host that is cut off, but not each bystander. */
	size_t shown = f->cause == CAUSE_SWITCH_DOWN ? SIZE_MAX : PORTS_TO_NAME;

	if (lesser)
		fprintf(out, "  Also %s: %s\n", cause_names[f->cause],
			json_string_value(text));
	else
		fprintf(out, "  %s\n", json_string_value(text));
	json_decref(text);
	for (size_t i = 0; i < f->n_affected && i < shown; i++)
		fprintf(out, "    %s\n", port_text(f->affected[i]).s);
	if (f->n_affected > shown)
		fprintf(out, "    and %zu more\n", f->n_affected - shown);
}

static void print_finding(FILE *out, const struct finding *f,
			  const char *const *paints)
{
	fprintf(out, "\n%s%s %s%s: ", paints ? paints[f->severity] : "",
		severity_names[f->severity], cause_names[f->cause],
		paints ? paints[N_SEVERITIES] : "");
	if (!f->port->num)
		fprintf(out, "switch \"%s\" (0x%016" PRIx64 ")\n",
			f->port->node->name, f->port->node->info.guid);
	else
		fprintf(out, "%s to %s\n", port_text(f->port).s,
			port_text(peer_of(f)).s);
	for (size_t i = 0; i <= f->n_lesser; i++)
		print_evidence(out, f + i, i);
	fprintf(out, "  -> %s\n", f->action);
}

void report_text(FILE *out, const struct diagnosis *d,
		 const char *const *paints)
{
	print_verdict(out, d);
	for_each_finding(f, &d->findings)
		print_finding(out, f, paints);
	for (size_t i = 0; i < json_array_size(d->caveats); i++)
		fprintf(out, "%sNote: %s.\n",
			!i && d->findings.count ? "\n" : "",
			json_string_value(json_array_get(d->caveats, i)));
}

void report_prometheus(FILE *out, const struct diagnosis *d)
{
	size_t n[N_SEVERITIES] = { 0 };

	prometheus_family(out, "ibwatch_diagnosis_status", "gauge",
			  "0 fine, 1 warning, 2 critical, 3 cannot tell.");
	fprintf(out, "ibwatch_diagnosis_status %d\n", d->status);
	prometheus_family(out, "ibwatch_finding", "gauge",
			  "1 for each cable or switch with a finding.");
	for_each_finding(f, &d->findings) {
		fprintf(out, "ibwatch_finding{cause=\"%s\",severity=\"%s\",",
			cause_names[f->cause], severity_names[f->severity]);
		prometheus_cable_labels(out, f->port);
		fputs("} 1\n", out);
	}
	if (d->status == EXIT_UNKNOWN)
		return;
	count(d, n);
	prometheus_family(out, "ibwatch_findings", "gauge", "By severity.");
	for (int s = 0; s < N_SEVERITIES; s++)
		fprintf(out, "ibwatch_findings{severity=\"%s\"} %zu\n",
			severity_names[s], n[s]);
}
