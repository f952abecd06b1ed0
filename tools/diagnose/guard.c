// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "guard.h"

static void add_unseen_hosts(const struct guard *g, struct snapshot *s)
{
	bool *added = NEW_ARRAY(bool, g->layout.fabric.count);
	struct fault unused;

	for_each_difference(d, &g->differences) {
		const struct node *host =
			d->kind == MISSING ? d->planned_peer->node : NULL;

		if (!host || !is_adapter(host) || added[host->index] ||
		    fabric_find(&s->fabric, host->info.guid))
			continue;
		added[host->index] = true;
		((struct node *)must(fabric_add(&s->fabric, &host->info)))
			->name = format("%s", host->name);
	}
	free(added);
	if (s->fabric.sorted == s->fabric.count)
		return;
	fabric_sort(&s->fabric);
	snapshot_choose(s, NULL, 0, &unused);
}

void guard_init(struct guard *g, struct snapshot *s, const struct plans *plans,
		json_t *caveats)
{
	json_t *fault;
	size_t i;

	json_array_extend(caveats, plans->troubles);
	if (!plans->plan.count)
		return;
	if (*plans->plan.remark.text)
		add_text(caveats, "%s", plans->plan.remark.text);
	lay_out(&g->layout, &plans->plan, &s->fabric, false);
	json_array_foreach(g->layout.faults, i, fault)
		add_text(caveats, "the plan is not checked at %s",
			 json_string_value(fault));
	g->differences = compare_plan(&g->layout, &s->fabric);
	add_unseen_hosts(g, s);
}

void guard_free(struct guard *g)
{
	free(g->differences.list);
	layout_free(&g->layout);
}

static bool is_retired(const struct evidence *e, struct place place)
{
	struct marks here = marks_at(&e->memory->marks, place);

	for_each_mark(m, &here)
		if (m->kind == RETIRED && !m->rate.width)
			return true;
	return false;
}

/* Whether another rule or a mark speaks for this planned cable. */
static bool is_accounted_for(const struct evidence *e,
			     const struct difference *d)
{
	struct place place =
		place_of_ends(port_end(d->port), port_end(d->planned_peer));

	return (d->empty[0] && port_is_cabled(d->empty[0]) &&
		d->empty[0]->peer == d->empty[1]) ||
	       is_aggregation_node(d->planned_peer->node) ||
	       is_retired(e, place) ||
	       is_retired(e, (struct place){ { place.guid[0] } }) ||
	       is_retired(e, (struct place){ { place.guid[1] } });
}

static void report_missing(const struct evidence *e, const struct difference *d,
			   struct findings *findings)
{
	/* An end that can be seen to lack the cable, and has no other if possible. */
	int end = !d->empty[0] || d->empty[0]->state == LINK_UNREACHABLE ||
		  (d->empty[0]->state == LINK_UP && d->empty[1] &&
		   d->empty[1]->state == LINK_DOWN);
	struct finding *f;

	if (is_accounted_for(e, d) || is_retired(e, place_of(d->empty[end])))
		return;
	f = finding_add(findings, CAUSE_LINK_DOWN, WARNING, d->empty[end],
			"Check that the cable is in place and that both ends "
			"are switched on, or correct the plan.");
	f->is_state = true;
	f->planned_peer = end ? d->port : d->planned_peer;
	f->lacking = fabric_find(&e->snapshot->fabric,
				 f->planned_peer->node->info.guid);
	say(f, "the planned cable to %s has not been seen",
	    port_text(f->planned_peer).s);
}

static struct finding *add_misplaced(const struct difference *d,
				     const struct port *port,
				     struct findings *findings)
{
	char *text = difference_text(d), *action = difference_action(d);
	bool harmless = d->is_new_part || d->kind == UNNAMED;
	struct finding *f = finding_add(
		findings, CAUSE_MISCABLED, harmless ? INFO : WARNING, port,
		action ? action :
		d->kind == UNNAMED ?
			 "Leave the cable until the node has its name." :
		harmless ? "Leave the cable; put the new GUID in the plan." :
			   "Cable it as planned, or correct the plan.");

	f->is_state = true;
	f->planned_peer = port == d->port ? d->planned_peer : d->port->peer;
	say(f, "%s%s%s", d->cables ? "the " : "", text,
	    d->kind == EXTRA ? " is not in the plan" : "");
	free(text);
	free(action);
	return f;
}

static bool has_finding(const struct findings *findings,
			const struct port *port)
{
	for_each_finding(f, findings)
		if (f->port == port || f->port == port->peer)
			return true;
	return false;
}

/* Crossed cables share a finding, unless one's own fault would drain both hosts. */
static void report_misplaced(const struct difference *d,
			     struct findings *findings)
{
	bool apart = d->crossed && has_finding(findings, d->port);
	struct finding *f = add_misplaced(d, d->port, findings);

	if (apart) {
		add_misplaced(d, d->crossed, findings);
	} else if (d->crossed) {
		f->lacking = d->crossed->peer->node;
		finding_affects(f, d->crossed->peer);
	}
}

void find_miscabled(const struct evidence *e, const struct guard *g,
		    struct findings *findings)
{
	for_each_difference(d, &g->differences) {
		if (d->kind == MISSING)
			report_missing(e, d, findings);
		else if (d->kind != UNREACHABLE && d->kind != SLOWER)
			report_misplaced(d, findings);
	}
}
