// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "requests.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/job/job.h"
#include "tools/report/report.h"
#include "tools/metrics/export.h"

#define TEXT "text/plain; charset=utf-8"
#define JSON "application/json"
#define JSON_LINES "application/x-ndjson"

/* More globs than this, or any host list, may take too long for the quick lane. */
#define QUICK_GLOBS 8
#define INCIDENT_LIMIT 300 /* the latest are served */

enum {
	NO_CONTENT = 204,
	BAD_REQUEST = 400,
	NOT_FOUND = 404,
	UNAVAILABLE = 503
};

struct route {
	const char *path;
	const char *arguments[7];
	enum lane lane;
	void (*serve)(struct request *r, const struct published *published);
};

void refuse(struct request *r, unsigned int code, const char *why)
{
	r->code = code;
	r->type = TEXT;
	fail(&r->refusal, "%s", why);
}

static const char *argument(const struct request *r, const char *key)
{
	for (size_t i = r->n_arguments; i--;)
		if (!strcmp(r->arguments[i].key, key))
			return r->arguments[i].value;
	return NULL;
}

static bool has_usual_window(const struct request *r)
{
	const char *since = argument(r, "since");
	int64_t ms = USUAL_WINDOW_MS;

	return !argument(r, "until") &&
	       (!since || parse_duration(since, &ms)) && ms == USUAL_WINDOW_MS;
}

/* An answer, with the judgement that was made for it if the latest would not do. */
struct finished {
	struct answer answer;
	struct inquiry inquiry;
};

static void find_answer(struct finished *f, struct request *r,
			const struct published *published)
{
	struct client clients[SOURCE_LIMIT];

	f->inquiry =
		(struct inquiry){ argument(r, "since"), argument(r, "until") };
	if (has_usual_window(r)) {
		answer_init(&f->answer, &published->judgement, &r->selection,
			    daemon_doubt(r->daemon, published));
		return;
	}
	daemon_inquire(r->daemon, published, &f->inquiry, clients);
	clients_close(r->daemon, clients);
	answer_init(&f->answer, &f->inquiry.judgement, &r->selection, NULL);
}

static void finished_free(struct finished *f)
{
	answer_free(&f->answer);
	inquiry_free(&f->inquiry);
}

/* The form that is asked for; or -1, and a refusal. */
static int form_of(struct request *r)
{
	const char *name = argument(r, "format");
	int form = name ? FIND_WORD(form_names, name) : JSON_FORM;

	if (form < 0)
		refuse(r, BAD_REQUEST, "format is json, text, report or csv");
	return form;
}

/* Writes all but the text and the report, which a job has of its own. */
static void start_reply(struct request *r, const struct answer *a,
			bool misasked, int form)
{
	static const char *const types[N_FORMS] = { JSON_LINES, TEXT, JSON,
						    "text/csv; charset=utf-8" };

	r->status = a->status;
	r->type = types[form];
	if (r->status == EXIT_UNKNOWN && form != REPORT_FORM)
		r->code = misasked    ? BAD_REQUEST :
			  a->misnamed ? NOT_FOUND :
					UNAVAILABLE;
	if (r->status == EXIT_UNKNOWN && form == JSON_FORM)
		emit_to(r->out, json_pack("{ss ss}", "type", "error", "message",
					  a->why.text));
	if (form == JSON_FORM || form == CSV_FORM)
		(form == CSV_FORM ? report_csv : report_lines)(r->out, a);
}

static void serve_diagnosis(struct request *r,
			    const struct published *published)
{
	int form = form_of(r);
	struct finished f;

	if (form < 0)
		return;
	find_answer(&f, r, published);
	start_reply(r, &f.answer, f.inquiry.misasked, form);
	if (form == TEXT_FORM)
		report_text(r->out, &f.answer, NULL);
	else if (form == REPORT_FORM)
		emit_to(r->out, report_json(&f.answer));
	finished_free(&f);
}

static void write_job(struct request *r, struct job_source source,
		      struct window window, int form)
{
	struct job job;

	source.is_for_text = form == TEXT_FORM;
	job_init(&job, &source, window, &r->selection);
	if (form == TEXT_FORM || form == REPORT_FORM)
		job_add_traffic(&job);
	start_reply(r, &job.answer, false, form);
	if (form == TEXT_FORM)
		job_text(r->out, &job, NULL);
	else if (form == REPORT_FORM)
		emit_to(r->out, job_json(&job));
	job_free(&job);
}

static void serve_earlier_job(struct request *r,
			      const struct published *published, int form)
{
	struct inquiry q = { .since = argument(r, "since"),
			     .until = argument(r, "until"),
			     .is_about_traffic = true,
			     .is_of_a_job = true };
	struct client clients[SOURCE_LIMIT];

	daemon_inquire(r->daemon, published, &q, clients);
	write_job(r, source_of_inquiry(&q), q.asked, form);
	clients_close(r->daemon, clients);
	inquiry_free(&q);
}

static void serve_recent_job(struct request *r,
			     const struct published *published,
			     struct window window, int form)
{
	struct shared_routing *shared = daemon_routing(r->daemon);
	const struct job_source latest = {
		.judgement = &published->judgement,
		.doubt = daemon_doubt(r->daemon, published),
		.inventory = &published->inventory,
		.routing = shared ? &shared->routing : NULL,
		.gaps = &published->gaps,
		.db = r->daemon->db,
	};

	write_job(r, latest, window, form);
	routing_release(shared);
}

static void serve_job(struct request *r, const struct published *published)
{
	int64_t now = daemon_now(r->daemon);
	int form = form_of(r);
	struct window window;
	struct fault fault;

	if (form < 0)
		return;
	/* If the times are wrong, a diagnosis says so in the form that is asked for. */
	if (!r->selection.n_words)
		refuse(r, BAD_REQUEST,
		       "name the hosts, as in /job?node=cn[001-064]");
	else if (!window_parse(&window, argument(r, "since"),
			       argument(r, "until"), now, USUAL_WINDOW_MS,
			       &fault))
		serve_diagnosis(r, published);
	else if (window.until == PRESENT &&
		 window.since >= now - USUAL_WINDOW_MS)
		serve_recent_job(r, published, window, form);
	else
		serve_earlier_job(r, published, form);
}

static void serve_check(struct request *r, const struct published *published)
{
	struct finished f;

	if (!r->selection.n_words) {
		refuse(r, BAD_REQUEST, "name a node, as in /check?node=cn001");
		return;
	}
	find_answer(&f, r, published);
	r->type = TEXT;
	report_check(r->out, &f.answer, daemon_doubt(r->daemon, published));
	list_marks(&r->marks, &published->judgement, f.answer.chosen);
	finished_free(&f);
}

static void serve_drain(struct request *r, const struct published *published)
{
	const struct judgement *j = &published->judgement;
	const char *doubt = daemon_doubt(r->daemon, published);

	r->type = TEXT;
	list_marks(&r->marks, j, NULL);
	/* An empty list would say that all hosts are fine. */
	if (!report_drain(r->out, j, doubt) && (doubt || j->sight != SEES_ALL))
		refuse(r, UNAVAILABLE, doubt ? doubt : j->why.text);
}

static void write_own_metrics(FILE *out, struct daemon *d,
			      const struct published *published)
{
	prometheus_value(out, "ibwatch_judgements_total",
			 "Of the whole fabric.", (double)published->serial);
	prometheus_value(out, "ibwatch_judgement_duration_seconds",
			 "Of the last one.", published->seconds);
	prometheus_value(out, "ibwatch_judging",
			 "Whether the findings are current.",
			 !daemon_doubt(d, published) &&
				 published->judgement.sight == SEES_ALL);
	prometheus_value(out, "ibwatch_sockets_stale",
			 "Of several, those that are not fresh.",
			 (double)published->judgement.snapshot.troubles.count);
	if (d->notify)
		prometheus_value(out, "ibwatch_notifications_waiting",
				 "Batches that the program has yet to accept.",
				 (double)daemon_notifier_state(d).batches);
	if (d->db)
		prometheus_value(out, "ibwatch_history_recording",
				 "Whether events are reaching the database.",
				 daemon_recorder_state(d).is_recording);
}

static void write_metrics(struct request *r, const struct published *published,
			  const struct export_plan *plan,
			  const struct answer *answer)
{
	struct status *status = daemon_status(r->daemon);

	r->type = "text/plain; version=0.0.4; charset=utf-8";
	if (published->judgement.sight != SEES_NOTHING)
		write_prometheus_ports(r->out, plan,
				       &published->judgement.snapshot);
	write_prometheus_health(r->out, status);
	report_prometheus(r->out, answer);
	report_drain_prometheus(r->out, answer->judgement);
	write_own_metrics(r->out, r->daemon, published);
	status_free(status);
}

static void serve_metrics(struct request *r, const struct published *published)
{
	struct export_plan plan;
	struct finished f;
	struct fault fault;
	bool ok = true;

	export_init(&plan);
	for (size_t i = 0; ok && i < r->n_arguments; i++)
		ok = export_option(&plan, r->arguments[i].key,
				   r->arguments[i].value, false, &fault);
	if (ok) {
		find_answer(&f, r, published);
		if (f.inquiry.misasked)
			refuse(r, BAD_REQUEST, f.answer.why.text);
		else
			write_metrics(r, published, &plan, &f.answer);
		finished_free(&f);
	} else {
		refuse(r, BAD_REQUEST, fault.text);
	}
	export_free(&plan);
}

/* The port that `node` and `port` name; or NULL, and a refusal. */
static const struct port *find_port(struct request *r,
				    const struct judgement *j)
{
	const char *num = argument(r, "port");
	bool *chosen = NEW_ARRAY(bool, j->snapshot.fabric.count);
	const struct port *port = NULL;
	struct fault fault;
	size_t n = 0;

	if (num && (!*num || num[strspn(num, "0123456789")] ||
		    strtoul(num, NULL, 10) > UINT8_MAX)) {
		refuse(r, BAD_REQUEST, "port is a whole number up to 255");
	} else if (!selection_match(&r->selection, &j->names, chosen, &fault)) {
		refuse(r, j->sight == SEES_NOTHING ? UNAVAILABLE : NOT_FOUND,
		       j->sight == SEES_NOTHING ? j->why.text : fault.text);
	} else {
		for_each_node(node, &j->snapshot.fabric)
			if (chosen[node->index] && num)
				port = n++ ? NULL :
					     node_port(node,
						       (unsigned int)strtoul(
							       num, NULL, 10));
		if (!port)
			refuse(r, NOT_FOUND,
			       "name one node and one of its ports");
	}
	free(chosen);
	return port;
}

static void serve_history(struct request *r, const struct published *published)
{
	const struct port *port = find_port(r, &published->judgement);
	int64_t now = daemon_now(r->daemon);
	json_t *plot;
	struct window filter = { 0 };
	struct fault fault;

	if (!port)
		return;
	if (!window_parse(&filter, argument(r, "since"), argument(r, "until"),
			  now, USUAL_WINDOW_MS, &fault)) {
		refuse(r, BAD_REQUEST, fault.text);
	} else if (!(plot = cable_history_json(r->daemon, published, port,
					       &filter, now, &fault))) {
		refuse(r, UNAVAILABLE, fault.text);
	} else {
		r->type = JSON;
		emit_to(r->out, plot);
	}
}

static json_t *latest_incidents(struct database *db,
				const struct memory *remembered,
				struct window window)
{
	struct memory memory = memory_as_of(remembered, PRESENT);
	struct incidents stored = incidents_load(db, window, false);
	json_t *latest = json_array();
	size_t count = 0;

	memory_add_stored(&memory, &stored);
	for (size_t n = memory.incidents.count; n--;) {
		const struct incident *one = &memory.incidents.list[n];

		if (!one->is_absorbed && one->worst.summary &&
		    (!one->closed || one->closed >= window.since) &&
		    count++ < INCIDENT_LIMIT)
			json_array_append_new(latest, incident_json(one));
	}
	incidents_free(&stored);
	memory_free(&memory);
	return json_pack("{so sI}", "incidents", latest, "left_out",
			 (json_int_t)(count - json_array_size(latest)));
}

static void serve_incidents(struct request *r,
			    const struct published *published)
{
	struct window window = { 0 };
	json_t *reply = NULL;
	struct database db;
	struct fault fault;

	if (!window_parse(&window, argument(r, "since"), NULL,
			  published->judgement.snapshot.now, USUAL_WINDOW_MS,
			  &fault)) {
		refuse(r, BAD_REQUEST, fault.text);
		return;
	}
	if (!r->daemon->db) {
		refuse(r, NOT_FOUND, "incidents are kept only with --db");
		return;
	}
	if (database_open(&db, r->daemon->db, READER))
		reply = latest_incidents(&db, &published->memory, window);
	if (reply && !db.failed) {
		r->type = JSON;
		emit_to(r->out, reply);
	} else {
		refuse(r, UNAVAILABLE, db.fault.text);
		json_decref(reply);
	}
	database_close(&db);
}

static void serve_fabric(struct request *r, const struct published *published)
{
	const struct judgement *j = &published->judgement;
	const char *unless = argument(r, "unless");

	if (j->sight == SEES_NOTHING && !j->snapshot.fabric.count) {
		refuse(r, UNAVAILABLE, j->why.text);
		return;
	}
	r->type = JSON;
	if (unless &&
	    !strcmp(unless,
		    judgement_tag(published, daemon_doubt(r->daemon, published))
			    .s))
		r->code = NO_CONTENT;
	else
		emit_to(r->out, map_json(r->daemon, published));
}

static void serve_nodes(struct request *r, const struct published *published)
{
	const struct judgement *j = &published->judgement;
	bool *chosen = NEW_ARRAY(bool, j->snapshot.fabric.count);
	json_t *guids = json_array();
	struct fault fault;
	bool all = selection_match(&r->selection, &j->names, chosen, &fault);

	for_each_node(node, &j->snapshot.fabric)
		if (chosen[node->index])
			json_array_append_new(guids,
					      guid_json(node->info.guid));
	r->type = JSON;
	emit_to(r->out, json_pack("{so ss?}", "guids", guids, "why",
				  all ? NULL : fault.text));
	free(chosen);
}

static const struct route routes[] = {
	{ "/check", { "node" }, QUICK, serve_check },
	{ "/drain", { NULL }, BULKY, serve_drain },
	{ "/diagnose",
	  { "node", "since", "until", "format" },
	  QUICK,
	  serve_diagnosis },
	{ "/metrics",
	  { "group", "ports", "counters", "sparse", "since", "until" },
	  BULKY,
	  serve_metrics },
	{ "/job", { "node", "since", "until", "format" }, JOBS, serve_job },
	{ "/fabric", { "unless" }, BULKY, serve_fabric },
	{ "/incidents", { "since" }, SLOW, serve_incidents },
	{ "/nodes", { "node" }, BULKY, serve_nodes },
	{ "/history",
	  { "node", "port", "since", "until" },
	  SLOW,
	  serve_history },
};

static void refuse_arguments(struct request *r, const struct fault *fault)
{
	if (r->route->serve == serve_diagnosis || r->route->serve == serve_job)
		r->status = EXIT_UNKNOWN;
	refuse(r, BAD_REQUEST, fault->text);
}

static enum lane read_arguments(struct request *r)
{
	struct fault fault;
	size_t globs = 0;

	for (size_t i = 0; i < r->n_arguments; i++) {
		const struct argument *a = &r->arguments[i];
		int known = FIND_WORD(r->route->arguments, a->key);

		if (*a->key && (known < 0 || strcmp(r->route->arguments[known],
						    a->key) != 0)) {
			fail(&fault, "%s has no argument \"%.100s\"",
			     r->route->path, a->key);
			refuse_arguments(r, &fault);
			return QUICK;
		}
		if (strcmp(a->key, "node") != 0)
			continue;
		r->nodes[r->n_nodes++] = a->value;
		for (const char *p = a->value; (p = strpbrk(p, "*?[")); p++)
			globs += *p == '[' ? QUICK_GLOBS + 1 : 1;
	}
	if (r->route->lane != JOBS && !has_usual_window(r))
		return SLOW;
	return r->route->lane == QUICK && globs > QUICK_GLOBS ? BULKY :
								r->route->lane;
}

enum lane route(struct request *r, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		if (!strcmp(routes[i].path, path))
			r->route = &routes[i];
	r->path = path;
	return r->route ? read_arguments(r) : QUICK;
}

static void serve_page_file(struct request *r)
{
	if (!(r->type = write_page_file(r->out, r->path)))
		refuse(r, NOT_FOUND,
		       "try /, /check, /drain, /diagnose, /job or /metrics");
}

static void serve_route(struct request *r)
{
	struct published *published;
	struct fault fault;

	if (selection_parse(&r->selection, (char *const *)r->nodes, r->n_nodes,
			    &fault)) {
		published = published_take(r->daemon);
		r->route->serve(r, published);
		published_release(r->daemon, published);
	} else if (r->route->serve == serve_check) {
		refuse(r, r->code,
		       "unknown: that is not a name or a host list");
	} else {
		refuse_arguments(r, &fault);
	}
}

void serve(struct request *r)
{
	if (!*r->refusal.text)
		(r->route ? serve_route : serve_page_file)(r);
	if (*r->refusal.text)
		fprintf(r->out, "%s\n", r->refusal.text);
}
