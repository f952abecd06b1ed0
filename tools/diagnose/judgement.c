// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "judgement.h"

#include <stdlib.h>

#include "flows.h"
#include "guard.h"
#include "identity.h"
#include "marked.h"
#include "rewind.h"
#include "rules.h"
#include "tools/client/health.h"
#include "tools/history/modules.h"
#include "whole_fabric.h"

/* The link to an aggregation node is inside its switch, and carries no job. */
static void spare_inner_link(struct finding *f)
{
	if (!port_is_cabled(f->port) ||
	    !(is_aggregation_node(f->port->node) ||
	      is_aggregation_node(f->port->peer->node)))
		return;
	if (f->cause != CAUSE_PHYSICAL)
		f->severity = f->for_its_host = INFO;
	f->blames_cable = false;
	advise(f,
	       "There is no cable; this is the aggregation node inside the switch.");
}

static void apply_rules(const struct evidence *e, const struct guard *guard,
			struct findings *findings)
{
	static cable_rule *const rules[] = {
		judge_drops,	     judge_physical,  judge_signal,
		judge_full_counters, judge_link_down, judge_degraded,
		judge_configuration
	};

	find_switch_restarts(e, findings);
	for_each_cable(cable, e) {
		for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
			rules[i](e, cable, findings);
	}
	find_dead_switches(e, findings);
	find_congestion(e, findings);
	find_spoiled_packets(e, findings);
	find_miscabled(e, guard, findings);
	for_each_finding(f, findings) {
		spare_inner_link(f);
		add_down_reason(e, f);
		mark_finding(e, f);
	}
	weigh_records(e, findings);
}

static bool is_on_trunk(const struct finding *f)
{
	return port_is_cabled(f->port) && port_is_up(f->port) &&
	       f->port->node->info.kind == SWITCH &&
	       f->port->peer->node->info.kind == SWITCH;
}

static void count_pairs(const struct evidence *e, struct findings *findings,
			routing_fn *routing, void *context)
{
	struct flows *flows = NULL;

	for_each_finding(f, findings) {
		if (!is_on_trunk(f) || e->until < INT64_MAX)
			continue;
		if (!flows) {
			flows = flows_create(&e->snapshot->fabric,
					     &e->memory->inventory, NULL);
			flows_add(flows, routing(context, e->snapshot), NULL);
		}
		if (!flows_are_known(flows))
			break;
		f->pairs = flows_across(flows, f->port);
		f->all_pairs = flows_pairs(flows);
		f->pairs_unit = flows_unit(flows);
	}
	flows_destroy(flows);
}

static json_t *find_all(const struct evidence *e, const struct guard *guard,
			struct inventory *inv, routing_fn *routing,
			void *context)
{
	struct findings findings = { 0 }, *groups;
	json_t *entries = json_object();

	apply_rules(e, guard, &findings);
	for_each_finding(f, &findings)
		if (is_failure(f) && e->until == INT64_MAX)
			modules_blame(inv, f->port, f->time);
	count_pairs(e, &findings, routing, context);
	groups = findings_group(&findings);
	for (struct findings *group = groups; group->list; group++) {
		struct finding_id id = id_of_place(place_of(group->list->port));

		json_object_set_new(entries, id.s, entry_json(e, group));
	}
	free(groups);
	findings_free(&findings);
	return entries;
}

/* Whether nothing is known of a cable now, though no finding says so. */
static bool is_unseen(const struct judgement *j, const struct evidence *e,
		      const struct cable *cable)
{
	const struct port *a = cable->ends[0], *b = cable->ends[1];

	if (a->state == LINK_UP &&
	    ((a->meter->full | b->meter->full) & CABLE_COUNTERS)) {
		const json_t *entry = json_object_get(
			j->findings, id_of_place(place_of(a)).s);

		return record_severity(json_object_get(entry, "record")) ==
		       INFO;
	}
	if (a->state == LINK_UP)
		return a->missed && !is_watched(a) && !is_watched(b);
	return a->state == LINK_UNREACHABLE && !switch_is_dead(e, a->node) &&
	       !switch_is_dead(e, b->node);
}

static void find_doubts(struct judgement *j, const struct evidence *e)
{
	for_each_cable(c, e) {
		if (!c->ends[1])
			continue;
		if (is_unseen(j, e, c))
			*APPEND(j->unseen.list, j->unseen.count) = c->ends[1];
		else if (port_is_up(c->ends[0]) &&
			 !(is_watched(c->ends[0]) && is_watched(c->ends[1])))
			*APPEND(j->half_read.list, j->half_read.count) =
				c->ends[1];
	}
}

static void find_lapsed_marks(struct judgement *j, const struct evidence *e)
{
	for_each_mark(m, &e->memory->marks) {
		const json_t *entry =
			json_object_get(j->findings, id_of_place(m->place).s);

		if (mark_has_lapsed(e, m, json_object_get(entry, "record")))
			*APPEND(j->lapsed, j->n_lapsed) =
				(struct lapsed_mark){ m->row, m->id };
	}
}

static enum sight sight_of(struct judgement *j, const struct evidence *e)
{
	if (manager_is_cut_off(e)) {
		fail(&j->why,
		     "%s's own link is down, or its switch is, so it cannot see the fabric",
		     collector_role(e->snapshot->status));
		return SEES_ITSELF;
	}
	if (j->begin > e->until) {
		fail(&j->why, "nothing is known of the time before %s",
		     time_text(j->begin).s);
		return SEES_CABLING;
	}
	return counters_are_current(e->snapshot->status, &j->why) ?
		       SEES_ALL :
		       SEES_CABLING;
}

static void index_entries(struct judgement *j)
{
	const char *id;
	json_t *json;

	index_names(&j->names, &j->snapshot.fabric);
	json_object_foreach(j->findings, id, json) {
		const json_t *guids = json_object_get(json, "nodes");
		struct entry *entry = APPEND(j->entries, j->n_entries);

		entry->json = json;
		for (size_t i = 0; i < json_array_size(guids); i++) {
			const struct node *node;
			uint64_t guid;

			if (guid_parse(
				    json_string_value(json_array_get(guids, i)),
				    &guid) &&
			    (node = fabric_find(&j->snapshot.fabric, guid)))
				*APPEND(entry->nodes, entry->n_nodes) = node;
		}
	}
}

void judge(struct judgement *j, struct snapshot *snapshot,
	   struct memory *memory, const struct past *past,
	   const struct window *window, routing_fn *routing, void *context)
{
	int64_t since = window->filter.since, until = window->filter.until;
	struct snapshot *s = &j->snapshot;
	struct guard guard = { 0 };
	struct evidence evidence;
	struct fault why;

	if (!topology_is_current(snapshot->status, &why)) {
		judge_from_memory(j, memory, &why);
		j->snapshot.status = json_incref(snapshot->status);
		j->snapshot.statuses = json_incref(snapshot->statuses);
		snapshot_free(snapshot);
		return;
	}
	*j = (struct judgement){
		*snapshot, .time = snapshot->now, .caveats = json_array(),
		.begin = window->feed.begin > since ? window->feed.begin : since
	};
	*snapshot = (struct snapshot){ 0 };
	json_array_extend(j->caveats, s->troubles);
	window_caveats(window, j->caveats);
	if (past->floor > j->begin) {
		j->begin = past->floor;
		add_text(
			j->caveats,
			"there are too many events, so those before %s are left out",
			time_text(j->begin).s);
	}
	j->forgetful = memory->damaged;
	if (j->forgetful)
		add_text(
			j->caveats,
			"the inventory is damaged, so what broke before a restart may be missing");
	inventory_learn(&memory->inventory, s);
	complete_fabric(s, memory, until);
	if (until < INT64_MAX)
		rewind_fabric(s, &memory->inventory, past, until);
	else
		guard_init(&guard, s, &memory->plans, j->caveats);

	evidence_init(&evidence, s, memory, past, since, until);
	j->findings = find_all(&evidence, &guard, &memory->inventory, routing,
			       context);
	j->sight = sight_of(j, &evidence);
	if (j->sight == SEES_ALL) {
		find_doubts(j, &evidence);
		find_lapsed_marks(j, &evidence);
	}
	evidence_free(&evidence);
	guard_free(&guard);
	index_entries(j);
}

void judge_from_memory(struct judgement *j, struct memory *memory,
		       const struct fault *why)
{
	*j = (struct judgement){
		.snapshot = { .now = unix_ms(),
			      .fabric.without_counters = true },
		.time = memory->judged,
		.caveats = json_array(),
		.sight = SEES_NOTHING,
		.why = *why,
		.findings = memory->findings ? json_incref(memory->findings) :
					       json_object(),
	};
	complete_fabric(&j->snapshot, memory, INT64_MAX);
	index_entries(j);
}

void judgement_free(struct judgement *j)
{
	while (j->n_entries)
		free(j->entries[--j->n_entries].nodes);
	free(j->entries);
	free(j->unseen.list);
	free(j->half_read.list);
	free(j->lapsed);
	json_decref(j->findings);
	json_decref(j->caveats);
	name_index_free(&j->names);
	snapshot_free(&j->snapshot);
}
