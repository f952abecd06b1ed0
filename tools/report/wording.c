// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "report.h"

#include <inttypes.h>

#include "tools/plan/layout.h"

#define PORTS_TO_NAME 8

char *finding_heading(struct view v)
{
	const struct port *port = lead_of(v)->port;

	if (!port)
		return format("the whole fabric");
	if (port->num && lead_of(v)->is_absence && lead_of(v)->affected.count)
		return format("%zu hosts on %s", lead_of(v)->affected.count,
			      node_text(port->node).s);
	if (lead_of(v)->host)
		return name_tells_host(lead_of(v)->host) ?
			       format("host \"%s\"",
				      host_name(lead_of(v)->host).s) :
			       format("adapter %s",
				      node_text(lead_of(v)->host).s);
	if (port->num)
		return format("%s to %s", port_text(port).s,
			      port_text(peer_of(port)).s);
	return format("switch \"%s\" (0x%016" PRIx64 ")",
		      short_name(port->node).s, port->node->info.guid);
}

static void print_evidence(FILE *out, const struct symptom *s, bool is_lead)
{
	/* An admin needs each host that is cut off, but not each bystander. */
	size_t shown = s->cause == CAUSE_SWITCH_DOWN || s->is_absence ||
				       s->is_summary ?
			       SIZE_MAX :
			       PORTS_TO_NAME;
	char *sentence = summary_sentence(s);

	if (is_lead)
		fprintf(out, "  %s\n", sentence);
	else
		fprintf(out, "  Also %s: %s\n", cause_names[s->cause],
			sentence);
	for (size_t i = 0; i < s->affected.count && i < shown; i++)
		fprintf(out, "    %s\n", port_text(s->affected.list[i]).s);
	if (s->affected.count > shown)
		fprintf(out, "    and %zu more\n", s->affected.count - shown);
	free(sentence);
}

static void print_whereabouts(FILE *out, struct view v)
{
	const struct symptom *lead = lead_of(v);
	const struct port *ends[] = { lead->port, peer_of(lead->port) };

	for (int end = 0; end < 2 && ends[end]; end++) {
		if (*location_of(v.finding, ends[end]))
			fprintf(out, "  %s is in %s.\n", port_text(ends[end]).s,
				location_of(v.finding, ends[end]));
		if (*panel_label(ends[end]).s)
			fprintf(out, "  On the front panel, %s is %s.\n",
				port_text(ends[end]).s,
				panel_label(ends[end]).s);
	}
	if (lead->place_text)
		fprintf(out,
			"  %s, by NVIDIA's descriptions; this has not met hardware.\n",
			lead->place_text);
	if (lead->pairs_unit)
		fprintf(out,
			"  %" PRIu64 " of the fabric's %" PRIu64
			" %s are routed across it.\n",
			lead->pairs, lead->all_pairs, lead->pairs_unit);
	if (v.finding->knows_cable)
		fprintf(out, "  Cable: %s.\n", label_text(&v.finding->cable).s);
}

static void print_mark(FILE *out, const struct mark *m)
{
	fprintf(out, "  Marked %s by %s at %s", mark_names[m->kind], m->who,
		time_text(m->time).s);
	if (m->until)
		fprintf(out, ", until %s", time_text(m->until).s);
	fprintf(out, "%s%s\n", *m->message ? ": " : "", m->message);
}

void print_finding_body(FILE *out, struct view v)
{
	const struct symptom *lead = lead_of(v);

	print_evidence(out, lead, true);
	for_each_in(s, &v.finding->symptoms)
		if (s != lead)
			print_evidence(out, s, false);
	for (size_t i = 0;
	     v.finding->incident && i < v.finding->incident->steps.count; i++)
		print_step(out, &v.finding->incident->steps.list[i]);
	if (!lead->is_absence && !lead->host)
		print_whereabouts(out, v);
	if (v.finding->mark)
		print_mark(out, v.finding->mark);
	fprintf(out, "  -> %s\n", lead->action.data);
}

static json_t *summary_json(const struct symptom *s)
{
	char *sentence = summary_sentence(s);
	json_t *json = json_string(sentence);

	free(sentence);
	return json;
}

json_t *mark_json(const struct mark *m)
{
	return json_pack("{sI ss so so ss ss}", "id", (json_int_t)m->id, "kind",
			 mark_names[m->kind], "time", time_json(m->time),
			 "until", time_json(m->until), "who", m->who, "message",
			 m->message);
}

static json_t *repairs_json(const struct repairs *repairs)
{
	json_t *list = json_array();

	for_each_in(r, repairs)
		json_array_append_new(
			list,
			r->mark ? mark_json(r->mark) :
				  json_pack("{sn ss so sn ss so}", "id", "kind",
					    mark_names[REPAIRED], "time",
					    time_json(r->time), "until", "who",
					    "ibwatch", "message",
					    json_sprintf(
						    "serial %s in place of %s",
						    r->serial, r->old_serial)));
	return list;
}

/* Adds a text, unless it is empty. */
static void add_known(json_t *record, const char *key, const char *text)
{
	if (*text)
		json_object_set_new(record, key, json_string(text));
}

static void add_whereabouts(json_t *record, struct view v)
{
	const struct symptom *lead = lead_of(v);
	const struct port *peer = peer_of(lead->port);

	add_known(record, "label", panel_label(lead->port).s);
	add_known(record, "location", location_of(v.finding, lead->port));
	if (peer)
		add_known(record, "peer_label", panel_label(peer).s);
	add_known(record, "peer_location", location_of(v.finding, peer));
	if (lead->pairs_unit)
		json_object_set_new(record, "pairs",
				    json_integer((json_int_t)lead->pairs));
	if (v.finding->knows_cable)
		json_object_set_new(record, "cable",
				    label_json(&v.finding->cable));
}

static void add_symptom(json_t *record, struct view v, const struct symptom *s)
{
	for_each_in(port, &s->affected)
		json_array_append_new(json_object_get(record, "affected"),
				      port_json(*port));
	if (s != lead_of(v))
		json_array_append_new(
			json_object_get(record, "also"),
			json_pack("{ss ss so}", "severity",
				  severity_names[severity_in(v, s)], "cause",
				  cause_names[s->cause], "summary",
				  summary_json(s)));
	if (s->down_code)
		add_known(record, "down_reason", down_text(s->down_code).s);
	if (s->planned_peer && s->port == lead_of(v)->port)
		json_object_set_new(record, "planned_peer",
				    planned_port_json(s->planned_peer));
}

/* What is to be done next, and how its incident stands. */
static void add_repair_members(json_t *record, struct view v)
{
	const struct finding *f = v.finding;

	json_object_set_new(record, "part", text_json(part_names[f->part]));
	json_object_set_new(record, "next",
			    f->work ? json_pack("{ss so}", "did",
						work_names[f->work], "port",
						port_json(f->work_at)) :
				      json_null());
	set_incident_members(record, f->incident);
	for_each_in(s, &f->symptoms)
		if (s->wait_ms)
			json_object_set_new(
				record, "wait",
				json_real((double)s->wait_ms / 1000));
}

json_t *watching_json(const char *id, enum severity severity, json_t *summary,
		      const char *action, int64_t time)
{
	return json_pack(
		"{ss ss ss sn sn so ss so s[] s[] ss so sb sn s[] s[] sn}",
		"type", "finding", "severity", severity_names[severity],
		"cause", id, "port", "peer", "summary", summary, "action",
		action, "time", time_json(time), "affected", "also", "id", id,
		"opened", time_json(time), "drain", false, "mark", "repairs",
		"hosts", "part");
}

json_t *finding_json(struct view v)
{
	const struct finding *f = v.finding;
	const struct symptom *lead = lead_of(v);
	json_t *record = must(json_pack(
		"{ss ss ss so so so ss so s[] s[] ss so sb so so so}", "type",
		"finding", "severity", severity_names[severity_of_view(v)],
		"cause", cause_names[lead->cause], "port",
		end_json(subject_of(lead, 0)), "peer",
		end_json(subject_of(lead, 1)), "summary", summary_json(lead),
		"action", lead->action.data, "time", time_json(lead->time),
		"affected", "also", "id", f->id.s, "opened",
		time_json(f->opened), "drain", f->drain, "mark",
		f->mark ? mark_json(f->mark) : json_null(), "repairs",
		repairs_json(&f->repairs), "hosts", texts_json(&f->hosts)));

	add_symptom(record, v, lead);
	for_each_in(s, &f->symptoms)
		if (s != lead)
			add_symptom(record, v, s);
	if (lead->port && !lead->host)
		add_whereabouts(record, v);
	add_repair_members(record, v);
	if (lead->is_proving)
		json_object_set_new(record, "proving", json_true());
	json_object_set_new(record, "pull",
			    f->has_pull ? json_string(pull_names[f->pull]) :
					  json_null());
	json_object_set_new(record, "drain_first", texts_json(&f->drain_first));
	return record;
}
