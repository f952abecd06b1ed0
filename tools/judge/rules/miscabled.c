// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "miscabled.h"

static void add_unseen_hosts(const struct plan_check *check, struct snapshot *s)
{
	bool *added = NEW_ARRAY(bool, check->layout.fabric.count);

	for_each_difference(d, &check->differences) {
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
	snapshot_choose_all(s);
}

void plan_check_init(struct plan_check *check, struct snapshot *s,
		     const struct plans *plans)
{
	if (!plans || !plans->plan.count)
		return;
	if (*plans->plan.remark.text)
		texts_add(&check->caveats, "%s", plans->plan.remark.text);
	lay_out(&check->layout, &plans->plan, &s->fabric, false);
	for_each_in(fault, &check->layout.faults)
		texts_add(&check->caveats, "the plan is not checked at %s",
			  *fault);
	check->differences = compare_plan(&check->layout, &s->fabric);
	add_unseen_hosts(check, s);
}

void plan_check_free(struct plan_check *check)
{
	texts_free(&check->caveats);
	free(check->differences.list);
	layout_free(&check->layout);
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
	       retirement_of(e->marks, place, e->scope.until);
}

static void report_missing(const struct evidence *e, const struct difference *d,
			   struct symptoms *symptoms)
{
	/* An end that can be seen to lack the cable, and has no other if possible. */
	int end = !d->empty[0] || d->empty[0]->state == LINK_UNREACHABLE ||
		  (d->empty[0]->state == LINK_UP && d->empty[1] &&
		   d->empty[1]->state == LINK_DOWN);
	const struct node *lacking;
	struct symptom *f;

	if (is_accounted_for(e, d) ||
	    retirement_of(e->marks, place_of(d->empty[end]), e->scope.until))
		return;
	f = symptom_add(symptoms, CAUSE_LINK_DOWN, WARNING, d->empty[end],
			"Check that the cable is in place and that both ends "
			"are switched on, or correct the plan.");
	f->is_state = true;
	f->part = PART_CABLE;
	f->drains = false; /* the plan may be ahead of the cabling */
	f->planned_peer = end ? d->port : d->planned_peer;
	lacking = fabric_find(&e->snapshot->fabric,
			      f->planned_peer->node->info.guid);
	if (lacking)
		*PUSH(&f->also_touched) = lacking;
	say(f, "the planned cable to %s has not been seen",
	    port_text(f->planned_peer).s);
}

static struct symptom *add_misplaced(const struct difference *d,
				     const struct port *port,
				     struct symptoms *symptoms)
{
	char *text = difference_text(d), *action = difference_action(d);
	bool harmless = d->is_new_part || d->kind == UNNAMED;
	struct symptom *f = symptom_add(
		symptoms, CAUSE_MISCABLED, harmless ? INFO : WARNING, port,
		action ? action :
		d->kind == UNNAMED ?
			 "Leave the cable until the node has its name." :
		harmless ? "Leave the cable; put the new GUID in the plan." :
			   "Cable it as planned, or correct the plan.");

	f->is_state = true;
	f->moves_cable = !harmless;
	f->planned_peer = port == d->port ? d->planned_peer : d->port->peer;
	say(f, "%s%s%s", d->cables ? "the " : "", text,
	    d->kind == EXTRA ? " is not in the plan" : "");
	free(text);
	free(action);
	return f;
}

static bool has_symptom(const struct symptoms *symptoms,
			const struct port *port)
{
	for_each_in(f, symptoms)
		if (f->port == port || f->port == port->peer)
			return true;
	return false;
}

/* Crossed cables share a finding, unless one's own fault would drain both hosts. */
static void report_misplaced(const struct difference *d,
			     struct symptoms *symptoms)
{
	bool apart = d->crossed && has_symptom(symptoms, d->port);
	struct symptom *f = add_misplaced(d, d->port, symptoms);

	if (apart) {
		add_misplaced(d, d->crossed, symptoms);
	} else if (d->crossed) {
		*PUSH(&f->also_touched) = d->crossed->peer->node;
		*PUSH(&f->affected) = d->crossed->peer;
	}
}

void find_miscabled(const struct evidence *e, const struct plan_check *check,
		    struct symptoms *symptoms)
{
	for_each_difference(d, &check->differences) {
		if (d->kind == MISSING)
			report_missing(e, d, symptoms);
		else if (d->kind != UNREACHABLE && d->kind != SLOWER)
			report_misplaced(d, symptoms);
	}
}
