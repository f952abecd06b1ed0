// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "job_basis.h"

#include "search.h"

#define MEMORY_LIMIT (64 << 20) /* for the routes, and again for the traffic */
#define WEIGHT_LIMIT 50000 /* symptoms, or about 40 MB */
#define EMPTY_JUDGEMENT_WEIGHT 20

static void note_event(struct job_basis *b, int64_t time)
{
	if (time <= b->inquiry->window.until)
		b->quiet_from = later(b->quiet_from, time);
	else
		b->quiet_to = earlier(b->quiet_to, time - 1);
}

static void note_facts(struct job_basis *b, const struct facts *facts)
{
	for (int end = 0; end < 2; end++)
		for_each_in(rise, &facts->rises[end])
			note_event(b, rise->time);
	for_each_in(signal, &facts->signals)
		note_event(b, signal->at.time);
	for (int condition = 0; condition < N_CONDITIONS; condition++) {
		for_each_in(span, &facts->spans[condition]) {
			note_event(b, span->from.time);
			note_event(b, span->to);
		}
	}
}

static void find_quiet_time(struct job_basis *b)
{
	const struct intake *in = &b->inquiry->intake;

	b->quiet_from = b->inquiry->window.until - INQUIRY_MARGIN_MS;
	b->quiet_to = b->inquiry->window.until + INQUIRY_MARGIN_MS;
	for_each_in_table(struct facts, facts, &in->timeline.facts)
		note_facts(b, facts);
	for_each_in(sweep, &in->timeline.sweeps)
		note_event(b, sweep->end.time);
	for_each_in(mark, &in->marks) {
		note_event(b, mark->time);
		note_event(b, mark->until + 1);
		note_event(b, mark->ended);
	}
}

static void sum_up_ports(struct job_basis *b)
{
	const struct fabric *fabric = &b->inquiry->judgement.snapshot.fabric;

	b->ports = NEW_ARRAY(struct port_summary *, fabric->count);
	for_each_node(node, fabric) {
		struct port_summary *next =
			NEW_ARRAY(struct port_summary, node_ports(node));

		b->ports[node->index] = next;
		for_each_port(port, node)
			*next++ = (struct port_summary){
				port_end_index(&b->inquiry->intake.inventory,
					       port),
				(uint32_t)(port_is_cabled(port) ? port->peer :
								  port)
					->node->index,
				port_is_cabled(port),
				port_is_up(port) && !port_is_read(port)
			};
	}
}

void job_basis_init(struct job_basis *b, struct inquiry *q, bool is_shared)
{
	struct judgement *j = &q->judgement;

	*b = (struct job_basis){ q, is_shared, q->intake.digest.n_stalls,
				 .quiet_from = PRESENT, .quiet_to = PRESENT };
	if (q->window.until != PRESENT)
		find_quiet_time(b);
	*PUSH(&b->starts) = (struct start){ q->window.since, j };
	if (j->sight == SEES_NOTHING)
		return;
	if (q->db && database_open(&b->opened, q->db, READER))
		b->db = &b->opened;
	b->flows = flows_create(&j->snapshot, &q->intake.inventory);
	b->routes = (struct route_history){
		&intake_routing(&q->intake, &j->snapshot)->routing, b->db,
		is_shared ? MEMORY_LIMIT : 0
	};
	b->traffic = (struct kept_steps){ b->db };
	sum_up_ports(b);
	if (is_shared)
		steps_keep(&b->traffic, q->window.since, b->quiet_to,
			   MEMORY_LIMIT);
}

static void forget_later_starts(struct job_basis *b)
{
	while (b->starts.count > 1) {
		struct judgement *j =
			b->starts.list[--b->starts.count].judgement;

		judgement_free(j);
		free(j);
	}
	b->weight = 0;
}

void job_basis_free(struct job_basis *b)
{
	forget_later_starts(b);
	free(b->starts.list);
	for (size_t i = 0; b->ports && b->ports[i]; i++)
		free(b->ports[i]);
	free(b->ports);
	flows_destroy(b->flows);
	route_history_free(&b->routes);
	kept_steps_free(&b->traffic);
	if (b->opened.path)
		database_close(&b->opened);
}

bool job_basis_ends_at(const struct job_basis *b, int64_t until)
{
	return until >= b->quiet_from && until <= b->quiet_to;
}

bool job_basis_covers(const struct job_basis *b, const struct window *window)
{
	const struct inquiry *q = b->inquiry;
	/* Without the collector there is no fabric to judge again. */
	int64_t latest = b->flows ? q->judgement.time : q->window.since;

	return job_basis_ends_at(b, window->until) &&
	       window->since >= q->window.since && window->since <= latest;
}

static struct judgement *judge_from(struct job_basis *b, int64_t since)
{
	struct judgement *j = must(malloc(sizeof(*j)));
	struct inquiry *q = b->inquiry;
	struct intake *in = &q->intake;

	if (b->has_stalls && intake_open(in, q->db))
		intake_load_digest(
			in, (struct window){ since, q->judgement.time },
			q->judgement.snapshot.status->limit[STALL_PERCENT]);
	if (b->has_stalls)
		intake_close(in);
	q->question.since = since;
	judge_again(j, &q->judgement, in, &q->question);
	b->weight += EMPTY_JUDGEMENT_WEIGHT + j->symptoms.count;
	return j;
}

const struct judgement *judgement_since(struct job_basis *b, int64_t since,
					agree_fn *agree, void *context)
{
	struct start new = { since };
	const struct start *next =
		b->starts.list +
		LOWER_BOUND(&new, b->starts.list, b->starts.count, by_number);

	if (next < b->starts.list + b->starts.count &&
	    (next->since == since ||
	     agree(next[-1].judgement, next->judgement, context)))
		return next->judgement;
	if (b->weight > WEIGHT_LIMIT)
		forget_later_starts(b);
	new.judgement = judge_from(b, since);
	*PUSH(&b->starts) = new;
	SORT(b->starts.list, b->starts.count, by_number);
	return new.judgement;
}
