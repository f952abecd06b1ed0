// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <inttypes.h>

#include "command.h"
#include "tools/report/report.h"
#include "tools/util/phrases.h"

enum result { FAIL, UNTESTED, PASS, N_RESULTS };

static const char *const result_names[N_RESULTS] = { "fail", "untested",
						     "pass" };

struct row {
	const struct port *port;
	enum result result;
	char *why;
	bool is_of_host; /* and the port is only one of those that it has */
};

struct trial {
	const struct inquiry *inquiry;
	int64_t since, end; /* of what has been read */
	struct fault flaw; /* of the whole window, or "" */
	struct {
		struct row *list;
		size_t count;
	} rows;
};

/* What says that the link itself is bad or wrongly plugged, or NULL. */
static const struct symptom *failure_of(const struct trial *t,
					const struct port *port)
{
	const struct finding *f =
		finding_at(&t->inquiry->judgement.findings, place_of(port));

	for (size_t i = 0; f && i < f->symptoms.count; i++) {
		const struct symptom *s = &f->symptoms.list[i];

		if (s->severity > INFO && !s->is_proving &&
		    s->cause >= CAUSE_MODULE &&
		    (s->cause <= CAUSE_MISCABLED || s->cause == CAUSE_ROUTING))
			return s;
	}
	return NULL;
}

static void find_flaw(struct trial *t)
{
	const struct judgement *j = &t->inquiry->judgement;
	const struct intake *in = &t->inquiry->intake;

	if (j->sight != SEES_ALL)
		t->flaw = j->why;
	else if (j->begin > t->since)
		fail(&t->flaw, "nothing is known of the time before %s",
		     time_text(j->begin).s);
	else if (span_during(
			 &facts_at(&in->timeline, WHOLE_FABRIC)->spans[IS_BLIND],
			 t->since, t->end))
		fail(&t->flaw, "no counters were read for part of the window");
	for_each_in(gap, &in->feed.gaps)
		if (gap->to > t->since && !*t->flaw.text)
			fail(&t->flaw, "nothing was recorded from %s to %s",
			     time_text(gap->from).s, time_text(gap->to).s);
}

/* Why a link was not up and read at both ends throughout, or NULL. */
static const char *lapse_of(const struct trial *t, const struct port *port,
			    const struct facts *facts)
{
	static const char *const lapses[] = {
		[IS_DOWN] = "it was down",
		[IS_HIDDEN] = "it was out of sight",
		[IS_SLOW] = "it was slower than it could be",
		[IS_UNREAD] = "an end was not read",
		[IS_UNREAD + 1] = "an end was not read",
		[IS_FULL] = "a counter stood full",
		[IS_FULL + 1] = "a counter stood full",
	};

	if (inventory_cable(&t->inquiry->intake.inventory, port)->seen.first >
	    t->since)
		return "it was not yet cabled";
	for (size_t i = 0; i < ARRAY_SIZE(lapses); i++)
		if (i != IS_SLOW &&
		    span_during(&facts->spans[i], t->since, PRESENT))
			return lapses[i];
	for (int end = 0; end < 2; end++) {
		const struct rises rises =
			rises_between(&facts->rises[end], t->since, PRESENT);

		if (tally_of(&rises, COUNTER(LINK_DOWNED)).sum)
			return lapses[IS_DOWN];
	}
	for_each_in(slow, &facts->spans[IS_SLOW])
		if (slow->to > t->since && slow->to != ONGOING)
			return lapses[IS_SLOW];
	for_each_in(s, &t->inquiry->judgement.set_aside)
		if (s->port == port->peer)
			return "a mark has set its errors aside";
	return NULL;
}

/* So many bits show no rate below that of one more error than they had. */
static struct row row_by_bits(const struct trial *t, const struct port *port,
			      const struct facts *facts)
{
	const double *limit = t->inquiry->judgement.snapshot.status->limit;
	double seconds = (double)later(0, t->end - t->since) / 1000, needed = 0;
	uint64_t errors = 0;

	for (int end = 0; end < 2; end++) {
		const struct port *at =
			end == end_of_place(&facts->place, port_end(port)) ?
				port :
				port->peer;
		const struct rises rises =
			rises_between(&facts->rises[end], t->since, PRESENT);
		uint64_t symbols = tally_of(&rises, COUNTER(SYMBOL_ERRORS)).sum;
		uint64_t all =
			symbols + tally_of(&rises, COUNTER(RCV_ERRORS)).sum;

		needed = fmax(
			needed,
			3600 * fmax((double)(symbols + 1) /
					    symbol_errors_allowed(
						    limit, port_rate(port),
						    at->phy),
				    (double)(all + 1) /
					    bit_errors_allowed(
						    limit, port_rate(port))));
		errors += all;
	}
	if (!isfinite(needed))
		return (struct row){ port, UNTESTED,
				     format("its rate is not known") };
	if (seconds < needed)
		return (struct row){
			port, UNTESTED,
			format("too few bits have gone by: with %" PRIu64
			       " error%s, %s needs %s and has had %s",
			       errors, plural(errors),
			       rate_text(port_rate(port)).s,
			       duration_text(needed).s,
			       duration_text(seconds).s)
		};
	return (struct row){ port, PASS,
			     format("%" PRIu64 " error%s in %s at %s", errors,
				    plural(errors), duration_text(seconds).s,
				    rate_text(port_rate(port)).s) };
}

static void add_row(struct trial *t, const struct port *port)
{
	const struct facts *facts =
		facts_at(&t->inquiry->intake.timeline, place_of(port));
	const struct symptom *failure = failure_of(t, port);
	const char *lapse;

	if (failure)
		*PUSH(&t->rows) =
			(struct row){ port, FAIL, summary_sentence(failure) };
	else if (!port_is_cabled(port))
		return;
	else if (*t->flaw.text)
		*PUSH(&t->rows) =
			(struct row){ port, UNTESTED, copy_text(t->flaw.text) };
	else if ((lapse = lapse_of(t, port, facts)))
		*PUSH(&t->rows) =
			(struct row){ port, UNTESTED,
				      format("%s in the window", lapse) };
	else
		*PUSH(&t->rows) = row_by_bits(t, port, facts);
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
				*PUSH(&t->rows) = (struct row){
					rail, FAIL, summary_sentence(s), true
				};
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
		emit(json_pack("{ss so so ss ss}", "type", "acceptance", "port",
			       end_json(end), "peer", port_json(peer), "result",
			       result_names[r->result], "why", r->why));
	} else if (form == CSV_FORM) {
		fputs(result_names[r->result], stdout);
		put_end_cells(stdout, end);
		put_end_cells(stdout, port_end(peer));
		put_cell(stdout, r->why, false);
		put_cell(stdout, label->part, true);
		put_cell(stdout, label->serial, true);
		fputs("\r\n", stdout);
	} else if (r->is_of_host) {
		printf("%s: %s\n", result_names[r->result], r->why);
	} else if (r->result != PASS) {
		printf("%s: %s to %s: %s\n", result_names[r->result],
		       port_text(r->port).s, port_text(peer).s, r->why);
	}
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
		fputs("result,node,port,guid,peer,peer_port,peer_guid,why,part,serial\r\n",
		      stdout);
	for_each_in(r, &t->rows) {
		print_row(r, form);
		free(r->why);
	}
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
	find_flaw(&trial);
	add_rows(&trial, &answer);
	add_missing_rails(&trial, &answer);
	status = print_rows(&trial, form);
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
