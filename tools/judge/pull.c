// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "pull.h"

#include <inttypes.h>

#include "tools/names/parts.h"

#define HOSTS_TO_NAME 8

static const struct port *port_with_guid(const struct fabric *fabric,
					 uint64_t guid)
{
	for_each_node(node, fabric)
		for_each_port(port, node)
			if (guid && port->info.guid == guid && node->present)
				return port;
	return NULL;
}

/* The master's port, or else the collector's own; NULL if neither is known. */
static const struct port *manager_port(const struct snapshot *s)
{
	const struct port *port = NULL;

	if (!s->status)
		return NULL;
	for (size_t i = 0; i < s->status->managers.count && !port; i++) {
		const struct manager *m = &s->status->managers.list[i];

		if (m->state == MANAGER_MASTER)
			port = node_port(fabric_find(&s->fabric, m->node),
					 m->num);
	}
	return port ? port : port_with_guid(&s->fabric, s->status->own_port);
}

/* The master is listed first. */
static bool lacks_master(const struct managers *all)
{
	return all->known &&
	       (!all->count || all->list->state != MANAGER_MASTER);
}

/* Otherwise its port only stands for a manager, a route or a rail that is missing. */
static bool is_of_a_cable(const struct symptom *s)
{
	return s->port && s->cause != CAUSE_MANAGER &&
	       s->cause != CAUSE_ROUTING && !s->is_absence;
}

struct pull_plan *plan_pulls(const struct survey *survey,
			     const struct snapshot *s,
			     const struct findings *findings)
{
	struct pull_plan *plan = pull_plan_create(&survey->graph, survey->hosts,
						  manager_port(s));

	for (size_t i = 0; i < s->heard.count; i++) {
		const struct status *status = s->sources[s->heard.list[i]];

		if (lacks_master(&status->managers))
			pull_plan_lacks_master(
				plan,
				port_with_guid(&s->fabric, status->own_port));
	}
	for_each_in(f, findings)
		for_each_in(symptom, &f->symptoms)
			if (symptom->severity == CRITICAL &&
			    is_of_a_cable(symptom))
				pull_plan_distrust(plan, symptom->port);
	return plan;
}

static void add_once(struct bundle *b, const struct port *port)
{
	if (!port_is_cabled(port))
		return;
	for_each_in(link, &b->links)
		if (*link == port || *link == port->peer)
			return;
	*PUSH(&b->links) = port;
}

static void add_mates(struct bundle *b, struct mates mates)
{
	for (size_t i = 0; i < mates.count; i++)
		add_once(b, mates.list[i]);
}

void bundle_add(struct bundle *b, const struct survey *survey,
		const struct port *port)
{
	add_once(b, port);
	add_mates(b, cable_mates(port, survey->chips));
	b->n_own = b->links.count;
}

struct removal bundle_close(struct bundle *b)
{
	for (size_t i = 0; i < b->n_own; i++) {
		add_mates(b, module_mates(b->links.list[i]));
		add_mates(b, module_mates(b->links.list[i]->peer));
	}
	return (struct removal){ b->links.list, b->links.count, b->n_own };
}

/* The same for all adapters of a host. */
static uint64_t lowest_guid(const struct survey *survey, struct node *node)
{
	uint64_t guid = node->info.guid;

	for_each_adapter(adapter, node, survey->hosts)
		if (adapter->info.guid < guid)
			guid = adapter->info.guid;
	return guid;
}

struct texts hosts_cut_off(const struct survey *survey,
			   const struct impact *impact)
{
	struct texts names = { 0 };

	for (size_t i = 0; i < impact->n_cut_off; i++) {
		struct node *node = impact->cut_off[i]->node;
		struct port_phrase host =
			host_name(named_adapter(survey, node));

		if (is_plain_host_name(host.s))
			texts_add(&names, "%s", host.s);
		else
			texts_add(&names, "0x%016" PRIx64,
				  lowest_guid(survey, node));
	}
	sort_unique(&names);
	return names;
}

static bool is_not_of_a_cable(const struct finding *f)
{
	for_each_in(s, &f->symptoms)
		if (is_of_a_cable(s))
			return false;
	return true;
}

/* Nothing can be said of a link that is out of sight, as it may well be up. */
static bool has_cable_in_sight(const struct finding *f)
{
	const struct port *port = f->symptoms.list->port;

	return !is_not_of_a_cable(f) && peer_of(port) &&
	       port->state != LINK_UNREACHABLE && !inner_link_at(port) &&
	       !f->symptoms.list->host;
}

/* Whether whoever follows its advice may unplug the cable. */
static bool calls_for_pulling(const struct symptom *s)
{
	return s->blames_cable || s->moves_cable || s->part == PART_CABLE ||
	       s->part == PART_MODULE;
}

static bool is_to_be_pulled(const struct finding *f)
{
	for_each_in(s, &f->symptoms)
		if (calls_for_pulling(s))
			return true;
	return false;
}

static void add_hosts(struct buf *b, const struct texts *hosts)
{
	for (size_t i = 0; i < hosts->count && i < HOSTS_TO_NAME; i++)
		buf_printf(b, "%s%s", i ? ", " : "", hosts->list[i]);
	if (hosts->count > HOSTS_TO_NAME)
		buf_printf(b, " and %zu more", hosts->count - HOSTS_TO_NAME);
}

static void add_effect(struct buf *b, const struct finding *f,
		       const struct impact *impact)
{
	const struct capacity *worst = impact->switches;

	if (impact->lacks_master) {
		buf_str(b,
			"breaks the routes across it, with no master subnet manager to mend them");
		return;
	}
	if (impact->on_faulty_uplinks) {
		buf_printf(b, "leaves %s only uplinks with critical findings",
			   node_text(impact->on_faulty_uplinks).s);
		return;
	}
	if (impact->pull == PULL_SLOWS) {
		buf_printf(b, "leaves %s with %.0f%% of its capacity",
			   node_text(worst->node).s,
			   100 * worst->left / worst->known);
		return;
	}
	buf_printf(b, "cuts off %zu host%s (", f->drain_first.count,
		   plural(f->drain_first.count));
	add_hosts(b, &f->drain_first);
	buf_str(b, ")");
}

static const char *first_step(const struct impact *impact)
{
	if (impact->must_wait)
		return "put the others back";
	if (impact->lacks_master)
		return "start a subnet manager";
	if (impact->cuts_manager)
		return "let a subnet manager on another host take over";
	if (impact->pull == PULL_SLOWS)
		return "mend the switch's other links, or wait for a quiet time";
	if (impact->n_switches && impact->switches->left <= 0)
		return "bring up another link to its switch, or drain the hosts";
	return "drain the hosts";
}

static void warn(struct finding *f, const struct impact *impact, bool is_shared)
{
	struct buf warning = { 0 };

	buf_printf(
		&warning, "First %s, since %s", first_step(impact),
		impact->must_wait ?
			"while the cables that are safe to pull are out, pulling this one " :
			"pulling this cable ");
	if (is_shared)
		buf_str(&warning,
			"takes the other links of its module down too, and ");
	add_effect(&warning, f, impact);
	buf_str(&warning, ".");
	for_each_in(s, &f->symptoms) {
		char *action;

		if (!calls_for_pulling(s))
			continue;
		action = format("%s", s->action.data);
		advise(s, "%s %s", action, buf_text(&warning));
		free(action);
	}
	buf_free(&warning);
}

static void judge_pull(const struct survey *survey, struct pull_plan *plan,
		       struct finding *f, const struct removal *removal)
{
	struct impact impact = impact_of(plan, removal);

	f->has_pull = true;
	f->pull = impact.pull;
	f->drain_first = hosts_cut_off(survey, &impact);
	if (f->pull != PULL_SAFE)
		warn(f, &impact, removal->n_links > removal->n_own);
	/* Nobody is to be drained for a cable that stays where it is. */
	if (!is_to_be_pulled(f))
		texts_free(&f->drain_first);
	impact_free(&impact);
}

void judge_pulls(const struct evidence *e, struct findings *findings)
{
	struct bundle *bundles;
	struct removal *removals;
	struct pull_plan *plan;

	if (!findings->count)
		return;
	bundles = NEW_ARRAY(struct bundle, findings->count);
	removals = NEW_ARRAY(struct removal, findings->count);
	plan = plan_pulls(e->survey, e->snapshot, findings);
	/* The worst cables get the room that there is. */
	for (size_t i = 0; i < findings->count; i++) {
		if (!has_cable_in_sight(&findings->list[i]))
			continue;
		for_each_in(s, &findings->list[i].symptoms)
			bundle_add(&bundles[i], e->survey, s->port);
		removals[i] = bundle_close(&bundles[i]);
		pull_plan_take(plan, &removals[i]);
	}
	/* Each is then judged with all the safe ones out, also those after it. */
	for (size_t i = 0; i < findings->count; i++) {
		if (removals[i].n_links)
			judge_pull(e->survey, plan, &findings->list[i],
				   &removals[i]);
		free(bundles[i].links.list);
	}
	pull_plan_destroy(plan);
	free(removals);
	free(bundles);
}
