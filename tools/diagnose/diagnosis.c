// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "diagnosis.h"

#include "protocol.h"
#include "rules.h"
#include "tools/client/health.h"
#include "tools/history/window.h"

struct query question_query(const struct question *question)
{
	return (struct query){ question->nodes, question->n_nodes,
			       .counters = "errors" };
}

static void apply_rules(const struct evidence *e, struct findings *findings)
{
	static cable_rule *const rules[] = { judge_physical, judge_drops,
					     judge_link_down, judge_degraded,
					     judge_configuration };

	find_switch_restarts(e, findings);
	for (size_t i = 0; i < e->n_cables; i++)
		for (size_t r = 0;
		     cable_is_chosen(e, &e->cables[i]) && r < ARRAY_SIZE(rules);
		     r++)
			rules[r](e, &e->cables[i], findings);
	find_dead_switches(e, findings);
	find_congestion(e, findings);
	find_spoiled_packets(e, findings);
	findings_order(findings, e);
}

static bool is_watched(const struct port *port)
{
	return port->meter->known && port->missed < MISSES_TO_REPORT;
}

/* Whether nothing is known of a cable now, though no finding says so. */
static bool is_hidden(const struct evidence *e, const struct cable *cable)
{
	const struct port *a = cable->ends[0], *b = cable->ends[1];

	if (a->state == LINK_UP)
		return a->missed && !is_watched(a) && !is_watched(b);
	return a->state == LINK_UNREACHABLE && !switch_is_dead(e, a->node) &&
	       !switch_is_dead(e, b->node);
}

/* Whether the evidence is good enough to say "fine". */
static bool can_tell(struct diagnosis *d)
{
	const struct evidence *e = &d->evidence;
	const struct cable *hidden = NULL;
	size_t n_hidden = 0, half_read = 0;

	if (manager_is_cut_off(e))
		return fail(&d->why,
			    "the subnet manager's own link is down, so "
			    "it cannot see the fabric");
	if (!counters_are_current(e->snapshot->status, &d->why))
		return false;
	for (const struct cable *c = e->cables; c < e->cables + e->n_cables;
	     c++) {
		if (!c->ends[1] || !cable_is_chosen(e, c))
			continue;
		if (is_hidden(e, c)) {
			hidden = c;
			n_hidden++;
		} else if (port_is_up(c->ends[0])) {
			half_read += !is_watched(c->ends[0]) ||
				     !is_watched(c->ends[1]);
		}
	}
	if (half_read)
		json_array_append_new(
			d->caveats,
			json_sprintf("%zu cable%s not read at both ends; see "
				     "\"ibwatch status\"",
				     half_read,
				     half_read > 1 ? "s are" : " is"));
	if (!hidden)
		return true;
	fail(&d->why,
	     "%zu cable%s out of sight or unread, such as the one at %s",
	     n_hidden, n_hidden > 1 ? "s are" : " is",
	     port_text(hidden->ends[1]).s);
	/* On a whole fabric some always are, and the rest can still be judged. */
	if (!e->scoped)
		json_array_append_new(d->caveats, json_string(d->why.text));
	return !e->scoped;
}

void diagnosis_impossible(struct diagnosis *d, const struct fault *why)
{
	*d = (struct diagnosis){ .status = EXIT_UNKNOWN,
				 .why = *why,
				 .caveats = json_array() };
}

void diagnose(struct diagnosis *d, const struct question *q,
	      struct client *client, const struct snapshot *snapshot)
{
	struct window window = { q->db, client, snapshot->status,
				 .take = evidence_add,
				 .context = &d->evidence };

	diagnosis_impossible(d, &window.fault);
	d->misasked = !window_parse(q->since ? q->since : DEFAULT_WINDOW,
				    snapshot->now, &window.since, &d->why);
	if (d->misasked)
		return;
	evidence_init(&d->evidence, snapshot);
	d->evidence.scoped = q->n_nodes;
	d->evidence.since = window.since;
	if (!window_read(&window)) {
		d->why = window.fault;
		return;
	}
	d->begin = window.begin;
	window_caveats(&window, d->caveats);
	apply_rules(&d->evidence, &d->findings);
	if (can_tell(d))
		d->status = d->findings.count ?
				    (int)d->findings.list->severity :
				    EXIT_FINE;
}

void diagnosis_free(struct diagnosis *d)
{
	findings_free(&d->findings);
	evidence_free(&d->evidence);
	json_decref(d->caveats);
}
