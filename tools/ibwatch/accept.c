// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>

#include "command.h"
#include "tools/report/report.h"
#include "tools/util/phrases.h"
#include "tools/judge/exposure.h"

enum result { FAIL, UNTESTED, PASS, N_RESULTS };

static const char *const result_names[N_RESULTS] = { "fail", "untested",
						     "pass" };

struct row {
	const struct port *port;
	enum result result;
	char *why;
	bool is_of_host; /* and the port is only one of those that it has */
	double load; /* see load_of() */
};

struct trial {
	const struct inquiry *inquiry;
	struct evidence evidence;
	int64_t since, end; /* of what has been read */
	struct fault flaw; /* of the whole window, or "" */
	const struct symptom **failures; /* by link */
	struct load {
		double ms;
		struct traffic_sample mean;
	} * loads; /* by end_index() */
	struct {
		struct row *list;
		size_t count;
	} rows;
};

/* A burn-in also fails for what is only information in a running cluster, if it calls for work. */
static bool is_failure(const struct symptom *s)
{
	if (s->is_proving || s->is_absence || s->cause < CAUSE_MODULE ||
	    s->cause > CAUSE_ROUTING)
		return false;
	return s->severity > INFO ||
	       (s->is_state && (s->blames_cable || s->moves_cable));
}

static void note_failure(struct trial *t, const struct symptom *s,
			 const struct port *port)
{
	const struct symptom **at =
		&t->failures[link_at(&t->evidence, port) - t->evidence.links];

	if (!*at || worst_first(s, *at) < 0)
		*at = s;
}

static void find_failures(struct trial *t)
{
	t->failures = NEW_ARRAY(const struct symptom *, t->evidence.n_links);
	for_each_in(s, &t->inquiry->judgement.symptoms) {
		if (!s->port || !is_failure(s))
			continue;
		note_failure(t, s, s->port);
		for (size_t i = 0; (s->is_summary || s->cause == CAUSE_SHAPE) &&
				   i < s->affected.count;
		     i++)
			note_failure(t, s, s->affected.list[i]);
	}
}

static void find_flaw(struct trial *t)
{
	const struct judgement *j = &t->inquiry->judgement;

	if (j->sight != SEES_ALL)
		t->flaw = j->why;
	else if (j->begin > t->since)
		fail(&t->flaw, "nothing is known of the time before %s",
		     time_text(j->begin).s);
	for_each_in(gap, &t->inquiry->intake.feed.gaps)
		if (gap->to > t->since && !*t->flaw.text)
			fail(&t->flaw, "nothing was recorded from %s to %s",
			     time_text(gap->from).s, time_text(gap->to).s);
}

static void add_loads(const struct step *step, void *context)
{
	struct trial *t = context;

	for (size_t end = 0; end < 2 * t->inquiry->intake.inventory.n_slots;
	     end++) {
		const struct traffic_sample sample = traffic_at(step, end);

		if (sample.rate.width)
			traffic_add(&t->loads[end].mean, &t->loads[end].ms,
				    &sample, (double)(step->to - step->from));
	}
}

static void find_loads(struct trial *t, struct inquiry *q)
{
	t->loads = NEW_ARRAY(struct load, 2 * q->intake.inventory.n_slots);
	if (!q->db)
		return;
	if (intake_open(&q->intake, q->db))
		steps_read(&q->intake.db,
			   &(struct step_filter){ .series = TRAFFIC_SERIES,
						  .since = t->since,
						  .until = PRESENT,
						  .take = add_loads,
						  .context = t });
	intake_close(&q->intake);
}

/* The mean share of its rate that a link carried in its busier direction, or NaN. */
static double load_of(const struct trial *t, const struct port *port)
{
	const struct known_cable *cable =
		inventory_cable(&t->inquiry->intake.inventory, port);
	double most = NAN;

	for (int end = 0; cable && end < 2; end++)
		if (t->loads[end_index(cable, end)].ms > 0)
			most = fmax(most,
				    t->loads[end_index(cable, end)].mean.load);
	return most;
}

/* Why the evidence of a link that has no failure is not all of what happened, or NULL. */
static const char *why_incomplete(const struct trial *t,
				  const struct link *link)
{
	if (inventory_cable(&t->inquiry->intake.inventory, link->ends[0])
		    ->seen.first > t->since)
		return "it was not yet cabled";
	for_each_in(slow, &link->facts->spans[IS_SLOW])
		if (slow->to > t->since && slow->to != ONGOING)
			return "it was slower than it could be";
	return link->set_aside_by ? "a mark has set its errors aside" : NULL;
}

static struct row test_link(const struct trial *t, const struct port *port)
{
	const struct link *link = link_at(&t->evidence, port);
	const struct standing s = standing_of(&t->evidence, link, t->since,
					      t->evidence.now, false);
	const char *lapse = s.lapse ? s.lapse : why_incomplete(t, link);
	struct phrase had =
		duration_text((double)later(0, t->end - t->since) / 1000);

	if (*t->flaw.text)
		return (struct row){ port, UNTESTED, copy_text(t->flaw.text) };
	if (lapse)
		return (struct row){ port, UNTESTED,
				     format("%s for some of the window",
					    lapse) };
	if (rate_bps(port_rate(port)) <= 0)
		return (struct row){ port, UNTESTED,
				     copy_text("its rate is not known") };
	/* Only the time up to the last sweep has been read. */
	if (t->end - t->since < s.needed)
		return (struct row){
			port, UNTESTED,
			format("too few bits have gone by: with %" PRIu64
			       " error%s, %s needs %s and has had %s",
			       s.errors, plural(s.errors),
			       rate_text(port_rate(port)).s,
			       duration_text((double)s.needed / 1000).s, had.s)
		};
	return (struct row){ port, PASS,
			     format("%" PRIu64 " error%s in %s at %s", s.errors,
				    plural(s.errors), had.s,
				    rate_text(port_rate(port)).s) };
}

static void add_row(struct trial *t, const struct port *port)
{
	const struct symptom *failure =
		t->failures[link_at(&t->evidence, port) - t->evidence.links];
	struct row *row = failure || port_is_cabled(port) ? PUSH(&t->rows) :
							    NULL;

	if (!row)
		return;
	*row = failure ? (struct row){ port, FAIL, summary_sentence(failure) } :
			 test_link(t, port);
	row->load = load_of(t, port);
}

static void add_rows(struct trial *t, const struct answer *a)
{
	for_each_node(node, &a->judgement->snapshot.fabric) {
		for_each_port(port, node) {
			const struct port *peer = peer_of(port);

			if (port->num &&
			    (!peer || (port_leads(port, peer) &&
				       !is_aggregation_node(peer->node))) &&
			    (a->chosen[node->index] ||
			     (peer && a->chosen[peer->node->index])))
				add_row(t, port);
		}
	}
}

/* A rail that was never plugged in has no link, so its row names only the host. */
static void add_missing_rails(struct trial *t, const struct answer *a)
{
	for_each_in(s, &a->judgement->symptoms) {
		if (!s->is_absence || s->severity == INFO)
			continue;
		for (size_t i = 0; !i || i < s->affected.count; i++) {
			const struct port *rail = s->affected.count ?
							  s->affected.list[i] :
							  s->port->peer;

			if (a->chosen[rail->node->index] ||
			    a->chosen[rail->peer->node->index])
				*PUSH(&t->rows) =
					(struct row){ rail, FAIL,
						      summary_sentence(s), true,
						      NAN };
		}
	}
}

static int by_result(const void *x, const void *y)
{
	const struct row *a = x, *b = y;

	return a->result != b->result ? COMPARE(a->result, b->result) :
					port_order(a->port, b->port);
}

static const struct module_label *label_of(const struct row *r)
{
	static const struct module_label unknown;
	const struct port *port = r->port, *peer = peer_of(port);

	if (r->is_of_host)
		return &unknown;
	if (port->phy)
		return &port->phy->module.label;
	return peer && peer->phy ? &peer->phy->module.label : &unknown;
}

static void print_row(const struct row *r, enum form form)
{
	const struct port *peer = r->is_of_host ? NULL : peer_of(r->port);
	const struct module_label *label = label_of(r);
	struct end end = port_end(r->port);

	if (r->is_of_host)
		end.num = 0;
	if (form == JSON_FORM) {
		emit(json_pack("{ss so so ss ss so}", "type", "acceptance",
			       "port", end_json(end), "peer", port_json(peer),
			       "result", result_names[r->result], "why", r->why,
			       "load",
			       isnan(r->load) ?
				       json_null() :
				       json_real(round(1000 * r->load) / 10)));
	} else if (form == CSV_FORM) {
		fputs(result_names[r->result], stdout);
		put_end_cells(stdout, end);
		put_end_cells(stdout, port_end(peer));
		put_cell(stdout, r->why, false);
		put_cell(stdout, label->part, true);
		put_cell(stdout, label->serial, true);
		printf(isnan(r->load) ? ",\r\n" : ",%.1f\r\n", 100 * r->load);
	} else if (r->is_of_host) {
		printf("%s: %s\n", result_names[r->result], r->why);
	} else if (r->result != PASS) {
		printf("%s: %s to %s: %s\n", result_names[r->result],
		       port_text(r->port).s, port_text(peer).s, r->why);
	}
}

/* Some faults show only under traffic, so a pass of idle links says less. */
static void print_load(const struct trial *t)
{
	double sum = 0, least = 1;
	size_t known = 0;

	for_each_in(r, &t->rows) {
		if (isnan(r->load))
			continue;
		sum += r->load;
		least = fmin(least, r->load);
		known++;
	}
	if (known)
		printf("The links carried on average %s of their rate, and the idlest %s.\n",
		       percent_text(sum / (double)known, false).s,
		       percent_text(least, false).s);
	else
		puts("Their load is not known, as no history has the traffic of that time.");
}

static int print_rows(struct trial *t, enum form form)
{
	size_t n[N_RESULTS] = { 0 };
	enum result all;

	SORT(t->rows.list, t->rows.count, by_result);
	all = t->rows.count ? t->rows.list->result : UNTESTED;
	for_each_in(r, &t->rows)
		n[r->result]++;
	if (form == TEXT_FORM)
		printf("%s: %zu pass, %zu fail and %zu untested, of %zu link%s since %s\n",
		       all == FAIL ? "FAIL" :
		       all == PASS ? "PASS" :
				     "UNTESTED",
		       n[PASS], n[FAIL], n[UNTESTED], t->rows.count,
		       plural(t->rows.count), time_text(t->since).s);
	else if (form == CSV_FORM)
		fputs("result,node,port,guid,peer,peer_port,peer_guid,why,part,serial,load\r\n",
		      stdout);
	for_each_in(r, &t->rows) {
		print_row(r, form);
		free(r->why);
	}
	if (form == TEXT_FORM)
		print_load(t);
	free(t->rows.list);
	return all == FAIL ? EXIT_CRITICAL :
	       all == PASS ? EXIT_FINE :
			     EXIT_UNKNOWN;
}

static int run(struct call *call)
{
	struct inquiry q = { option(call, "since") };
	const struct status *collector;
	enum form form = chosen_form(call);
	struct trial trial = { &q };
	struct selection selection;
	struct answer answer;
	struct fault fault;
	int status;

	if (!q.since || form == REPORT_FORM)
		die("give the start of the burn-in, as in --since 12h; the format is text, json or csv");
	if (!selection_parse(&selection, call->operands, call->n_operands,
			     &fault))
		die("%s", fault.text);
	need_judgement(call, &q);
	answer_init(&answer, &q.judgement, &selection, NULL);
	if (answer.misnamed || q.judgement.sight == SEES_NOTHING)
		die("%s", answer.why.text);
	collector = q.judgement.snapshot.status;
	trial.since = q.window.since;
	trial.end = collector->sweep_age == NO_AGE ?
			    0 :
			    collector->time - collector->sweep_age;
	evidence_of(&trial.evidence, &q.judgement, &q.intake, &q.question);
	find_failures(&trial);
	find_loads(&trial, &q);
	find_flaw(&trial);
	add_rows(&trial, &answer);
	add_missing_rails(&trial, &answer);
	status = print_rows(&trial, form);
	evidence_free(&trial.evidence);
	free(trial.failures);
	free(trial.loads);
	answer_free(&answer);
	inquiry_free(&q);
	return status;
}

const struct command accept_command = {
	.name = "accept",
	.operands = "[NODE...]",
	.max_operands = ANY_NUMBER,
	.answers = "Did every link pass the burn-in?",
	.example = "accept 'gpu[01-16]' --since 12h --format csv",
	.options = {
		{ "since", 0, "WHEN", "when the burn-in began, such as 12h or 2026-03-01" },
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
		{ "format", 0, "FORMAT", "text (the default), json or csv" },
	},
	.run = run,
};
