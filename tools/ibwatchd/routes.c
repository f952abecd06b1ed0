// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "routes.h"

#include <stdlib.h>

#include "page.h"
#include "plot.h"
#include "tools/diagnose/report.h"
#include "tools/metrics/export.h"

#define JSON "application/json"
#define JSON_LINES "application/x-ndjson"

enum { BAD_REQUEST = 400, NOT_FOUND = 404, UNAVAILABLE = 503 };

void refuse(struct request *r, unsigned int code, const char *why)
{
	r->code = code;
	r->type = TEXT;
	fprintf(r->out, "%s\n", why);
}

static const char *argument(const struct request *r, const char *key)
{
	for (size_t i = r->n_arguments; i--;)
		if (!strcmp(r->arguments[i].key, key))
			return r->arguments[i].value;
	return NULL;
}

static struct question read_question(const struct request *r,
				     const char *nodes[ARGUMENT_LIMIT])
{
	struct question q = { (char *const *)nodes, 0, argument(r, "since"),
			      r->daemon->db };

	for (size_t i = 0; i < r->n_arguments; i++)
		if (!strcmp(r->arguments[i].key, "node"))
			nodes[q.n_nodes++] = r->arguments[i].value;
	return q;
}

static bool load(struct request *r, const struct query *query)
{
	return client_connect(&r->client, r->daemon->socket) &&
	       snapshot_load(&r->snapshot, &r->client, query);
}

static unsigned int failure_code(const struct request *r)
{
	return r->snapshot.misnamed ? NOT_FOUND : UNAVAILABLE;
}

static void serve_diagnosis(struct request *r)
{
	enum { LINES, PLAIN, REPORT };
	static const char *const formats[] = { "json", "text", "report" };
	const char *nodes[ARGUMENT_LIMIT], *name = argument(r, "format");
	const struct question question = read_question(r, nodes);
	const struct query query = question_query(&question);
	int form = name ? FIND_WORD(formats, name) : LINES;
	struct diagnosis d;

	if (form < 0) {
		refuse(r, BAD_REQUEST, "format is json, text or report");
		return;
	}
	if (load(r, &query))
		diagnose(&d, &question, &r->client, &r->snapshot);
	else
		diagnosis_impossible(&d, &r->client.fault);
	r->status = d.status;
	if (d.status == EXIT_UNKNOWN && form != REPORT)
		r->code = d.misasked ? BAD_REQUEST : failure_code(r);
	r->type = form == PLAIN ? TEXT : form == REPORT ? JSON : JSON_LINES;
	if (form == PLAIN)
		report_text(r->out, &d, NULL);
	else if (form == REPORT)
		emit_to(r->out, report_json(&d));
	else if (d.status != EXIT_UNKNOWN)
		report_lines(r->out, &d);
	else
		emit_to(r->out, json_pack("{ss ss}", "type", "error", "message",
					  d.why.text));
	diagnosis_free(&d);
}

static void write_metrics(struct request *r, const struct export_plan *plan)
{
	const struct question question = { .since = argument(r, "since"),
					   .db = r->daemon->db };
	bool answers = load(r, &(struct query){ .counters = "all" });
	struct diagnosis d;

	r->type = "text/plain; version=0.0.4; charset=utf-8";
	write_prometheus(r->out, plan, answers ? &r->snapshot : NULL);
	if (answers)
		diagnose(&d, &question, &r->client, &r->snapshot);
	else
		diagnosis_impossible(&d, &r->client.fault);
	report_prometheus(r->out, &d);
	diagnosis_free(&d);
	if (!r->daemon->db)
		return;
	prometheus_family(r->out, "ibwatch_history_recording", "gauge",
			  "Whether events are reaching the database.");
	fprintf(r->out, "ibwatch_history_recording %d\n", r->daemon->recording);
}

static void serve_metrics(struct request *r)
{
	struct export_plan plan;
	struct fault fault;
	bool ok = true;

	export_init(&plan);
	for (size_t i = 0; ok && i < r->n_arguments; i++)
		ok = export_option(&plan, r->arguments[i].key,
				   r->arguments[i].value, false, &fault);
	if (ok)
		write_metrics(r, &plan);
	else
		refuse(r, BAD_REQUEST, fault.text);
	export_free(&plan);
}

static void write_plot(struct request *r, const struct question *question,
		       const struct port *port)
{
	struct diagnosis d;
	json_t *plot;

	diagnose(&d, question, &r->client, &r->snapshot);
	if (d.begin) {
		plot = plot_json(&d.evidence, port);
		json_object_set_new(plot, "known_from", time_json(d.begin));
		json_object_set(plot, "caveats", d.caveats);
		r->type = JSON;
		emit_to(r->out, plot);
	} else {
		refuse(r, d.misasked ? BAD_REQUEST : UNAVAILABLE, d.why.text);
	}
	diagnosis_free(&d);
}

static void serve_history(struct request *r)
{
	const char *nodes[ARGUMENT_LIMIT], *num = argument(r, "port");
	const struct question question = read_question(r, nodes);
	const struct query query = question_query(&question);
	const struct port *port = NULL;

	if (!load(r, &query)) {
		refuse(r, failure_code(r), r->client.fault.text);
		return;
	}
	if (num && r->snapshot.n_nodes == 1)
		port = node_port(r->snapshot.nodes[0],
				 (unsigned int)strtoul(num, NULL, 10));
	if (port)
		write_plot(r, &question, port);
	else
		refuse(r, NOT_FOUND, "name one node and one of its ports");
}

static void serve_fabric(struct request *r)
{
	if (!load(r, &(struct query){ .counters = "none" })) {
		refuse(r, UNAVAILABLE, r->client.fault.text);
		return;
	}
	r->type = JSON;
	emit_to(r->out, map_json(&r->snapshot));
}

void route(struct request *r, const char *path)
{
	static const struct {
		const char *path;
		void (*serve)(struct request *);
	} routes[] = {
		{ "/diagnose", serve_diagnosis },
		{ "/metrics", serve_metrics },
		{ "/fabric", serve_fabric },
		{ "/history", serve_history },
	};

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		if (!strcmp(routes[i].path, path)) {
			routes[i].serve(r);
			return;
		}
	}
	r->type = write_page_file(r->out, path);
	if (!r->type)
		refuse(r, NOT_FOUND, "try /, /diagnose or /metrics");
}
