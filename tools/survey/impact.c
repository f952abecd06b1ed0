// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "impact.h"

#include <math.h>

#include "tools/names/hosts.h"
#include "tools/names/order.h"
#include "tools/util/fail.h"

const char *const pull_names[N_PULLS] = { "safe", "slows", "cuts_off" };

/* Why the link at an outlet counts as out, though it is up. */
enum { TAKEN = 1, ON_TRIAL = 2 };

struct pull_plan {
	const struct switch_graph *graph;
	struct node **hosts;
	const struct port *manager; /* NULL unless its link to a switch is up */
	uint8_t *out; /* by outlet */
	uint8_t out_mask; /* the reasons that count */
	bool has_taken;
	bool *is_faulty; /* by outlet */
	bool *lacks_master; /* by island */
	/* From each island's root, with what is taken out; and the same for a trial. */
	struct spread reach, trial_reach;
};

/* A removal as it is being tried. */
struct trial {
	const struct removal *removal;
	const struct port **ends; /* both ends of each of its links that is up */
	size_t n_ends;
	struct impact impact;
};

static bool is_live(const struct pull_plan *p, const struct outlet *outlet)
{
	return outlet->is_up &&
	       !(p->out[outlet - p->graph->outlets] & p->out_mask);
}

static bool is_host_outlet(const struct outlet *outlet)
{
	return outlet->is_up && outlet->to == NO_SWITCH &&
	       is_adapter(outlet->port->peer->node);
}

/* Adds to a search all that live trunks join to `root`. */
static void flood(const struct pull_plan *p, uint32_t root,
		  struct spread *reach)
{
	spread_from(reach, root);
	while (spread_next(reach))
		for_each_trunk(t, p->graph, reach->at)
			if (is_live(p, t))
				spread_to(reach, t->to);
}

/* A switch of the island's part with the most hosts, and then the most switches. */
static uint32_t largest_part(struct pull_plan *p, uint32_t island)
{
	const struct switch_graph *g = p->graph;
	uint32_t best = island, most_hosts = 0, most_switches = 0;

	spread_clear(&p->trial_reach);
	for (uint32_t s = island; s < g->n_switches; s++) {
		uint32_t first = p->trial_reach.count, n, hosts = 0;

		if (g->switches[s].island != island ||
		    is_reached(&p->trial_reach, s))
			continue;
		flood(p, s, &p->trial_reach);
		n = p->trial_reach.count - first;
		for (uint32_t i = 0; i < n; i++) {
			const struct vertex *v =
				&g->switches[p->trial_reach.list[first + i]];

			for (uint32_t o = v->first; o < v->end; o++)
				hosts += is_host_outlet(&g->outlets[o]) &&
					 is_live(p, &g->outlets[o]);
		}
		if (hosts > most_hosts ||
		    (hosts == most_hosts && n > most_switches)) {
			best = s;
			most_hosts = hosts;
			most_switches = n;
		}
	}
	return best;
}

/* The port of a switch that the manager is behind, or its port 0. */
static const struct port *manager_outlet(const struct pull_plan *p)
{
	return p->manager->node->info.kind == SWITCH ? p->manager :
						       p->manager->peer;
}

static bool has_manager(const struct pull_plan *p, uint32_t island)
{
	return p->manager &&
	       p->graph->switches[switch_of(p->graph, manager_outlet(p))]
			       .island == island;
}

/* The switch from which an island is managed, or NO_SWITCH if none is left. */
static uint32_t root_of(struct pull_plan *p, uint32_t island)
{
	if (!has_manager(p, island))
		return largest_part(p, island);
	if (p->out[outlet_of(p->graph, manager_outlet(p))] & ON_TRIAL)
		return NO_SWITCH;
	return switch_of(p->graph, manager_outlet(p));
}

static void measure_depths(struct pull_plan *p)
{
	const struct switch_graph *g = p->graph;

	spread_clear(&p->reach);
	if (p->manager)
		flood(p, switch_of(g, manager_outlet(p)), &p->reach);
	for (uint32_t s = 0; s < g->n_switches; s++)
		flood(p, s, &p->reach);
}

struct pull_plan *pull_plan_create(const struct switch_graph *graph,
				   struct node **hosts,
				   const struct port *manager)
{
	struct pull_plan *p = must(malloc(sizeof(*p)));

	if (manager && manager->node->info.kind == SWITCH)
		manager = manager->node->ports;
	else if (manager && (!link_is_up(manager) ||
			     manager->peer->node->info.kind != SWITCH))
		manager = NULL;
	*p = (struct pull_plan){
		graph,
		hosts,
		manager,
		.out = NEW_ARRAY(uint8_t, graph->n_outlets),
		.out_mask = TAKEN | ON_TRIAL,
		.is_faulty = NEW_ARRAY(bool, graph->n_outlets),
		.lacks_master = NEW_ARRAY(bool, graph->n_switches),
		.reach = spread_create(graph->n_switches),
		.trial_reach = spread_create(graph->n_switches),
	};
	measure_depths(p);
	return p;
}

void pull_plan_destroy(struct pull_plan *p)
{
	if (!p)
		return;
	free(p->out);
	free(p->is_faulty);
	free(p->lacks_master);
	spread_free(&p->reach);
	spread_free(&p->trial_reach);
	free(p);
}

static uint32_t island_at(const struct pull_plan *p, const struct port *port)
{
	uint32_t s = switch_of(p->graph, port);

	return s == NO_SWITCH ? NO_SWITCH : p->graph->switches[s].island;
}

void pull_plan_lacks_master(struct pull_plan *p, const struct port *port)
{
	uint32_t island = port ? island_at(p, port) : NO_SWITCH;

	if (island == NO_SWITCH && port && port_is_cabled(port))
		island = island_at(p, port->peer);
	for (uint32_t s = 0; s < p->graph->n_switches; s++)
		p->lacks_master[s] |= !port || s == island;
}

static bool is_trunk(const struct port *port)
{
	return port->node->info.kind == SWITCH && port_is_cabled(port) &&
	       port->peer->node->info.kind == SWITCH;
}

void pull_plan_distrust(struct pull_plan *p, const struct port *port)
{
	if (!is_trunk(port))
		return;
	p->is_faulty[outlet_of(p->graph, port)] = true;
	p->is_faulty[outlet_of(p->graph, port->peer)] = true;
}

static void add_end(struct pull_plan *p, struct trial *t,
		    const struct port *end)
{
	for (size_t i = 0; i < t->n_ends; i++)
		if (t->ends[i] == end)
			return;
	*APPEND(t->ends, t->n_ends) = end;
	if (end->node->info.kind == SWITCH)
		p->out[outlet_of(p->graph, end)] |= ON_TRIAL;
}

static void add_link(struct pull_plan *p, struct trial *t,
		     const struct port *port)
{
	if (!link_is_up(port))
		return;
	add_end(p, t, port);
	add_end(p, t, port->peer);
}

static void begin_trial(struct pull_plan *p, struct trial *t,
			const struct removal *r)
{
	*t = (struct trial){ r };
	for (size_t i = 0; i < r->n_links; i++)
		add_link(p, t, r->links[i]);
	for (size_t i = 0; i < r->n_switches; i++) {
		/* Port 0 is where a subnet manager inside the switch is. */
		add_end(p, t, r->switches[i]->ports);
		for (unsigned int n = 1; n < node_ports(r->switches[i]); n++)
			add_link(p, t, &r->switches[i]->ports[n]);
	}
}

static void end_trial(struct pull_plan *p, struct trial *t)
{
	for (size_t i = 0; i < t->n_ends; i++)
		if (t->ends[i]->node->info.kind == SWITCH)
			p->out[outlet_of(p->graph, t->ends[i])] &= TAKEN;
	free(t->ends);
}

static bool is_turned_off(const struct pull_plan *p, uint32_t s)
{
	return p->out[p->graph->switches[s].first] & ON_TRIAL;
}

/* What a link that is up carries, and what it should. Unknown rates count alike. */
static double actual_bps(const struct port *port)
{
	return fmax(rate_bps(port_rate(port)), 1);
}

static double sound_bps(const struct port *port)
{
	struct rate rate = port_rate(port), goal = port->rate_check.could_be;

	/* What it has never run at, such as more than its cable allows, is not lost. */
	if (!port->ran_faster && port->rate_check.reason != HISTORY)
		return actual_bps(port);
	rate.width = goal.width ? goal.width : rate.width;
	rate.speed = goal.speed ? goal.speed : rate.speed;
	return fmax(rate_bps(rate), actual_bps(port));
}

/* A link that is down may not tell its rate, so it counts as at least this. */
static double slowest_trunk(const struct switch_graph *g, uint32_t s)
{
	double slowest = INFINITY;

	for_each_trunk(t, g, s)
		if (t->is_up)
			slowest = fmin(slowest, sound_bps(t->port));
	return slowest;
}

static double share_left(const struct capacity *c)
{
	return c->left / c->known;
}

/*
 * Of all the trunks of a switch, or of its uplinks if they are worse off: a
 * spine's links to its leaves are no way out to the other spines' leaves.
 */
static struct capacity capacity_of(const struct pull_plan *p, uint32_t s)
{
	const struct switch_graph *g = p->graph;
	struct capacity all = { g->switches[s].node }, up = all;
	double slowest = slowest_trunk(g, s);

	for_each_trunk(t, g, s) {
		double left = is_live(p, t) ? actual_bps(t->port) : 0;
		double known = fmax(sound_bps(t->port), slowest);

		all.left += left;
		all.known += known;
		if (g->switches[s].tier && is_uplink(g, s, t)) {
			up.left += left;
			up.known += known;
		}
	}
	return up.known > 0 && share_left(&up) < share_left(&all) ? up : all;
}

static struct capacity *note_switch(const struct pull_plan *p, struct trial *t,
				    uint32_t s)
{
	struct impact *impact = &t->impact;
	struct capacity *c;

	for (size_t i = 0; i < impact->n_switches; i++)
		if (impact->switches[i].node == p->graph->switches[s].node)
			return &impact->switches[i];
	c = APPEND(impact->switches, impact->n_switches);
	*c = capacity_of(p, s);
	return c;
}

/* Whether a switch is the root, or still has a trunk to one that is nearer to it. */
static bool keeps_its_depth(const struct pull_plan *p, uint32_t s)
{
	for_each_trunk(t, p->graph, s)
		if (p->reach.depth[t->to] < p->reach.depth[s] && is_live(p, t))
			return true;
	return !p->reach.depth[s];
}

/* Spares most removals a search: if no depth changes, nothing is cut off. */
static bool changes_depths(const struct pull_plan *p, const struct trial *t)
{
	for (size_t i = 0; i < t->n_ends; i++) {
		uint32_t s = switch_of(p->graph, t->ends[i]);

		if (t->ends[i] == p->manager ||
		    (s != NO_SWITCH && !keeps_its_depth(p, s)))
			return true;
	}
	return false;
}

static void lose_switch(const struct pull_plan *p, struct trial *t, uint32_t s)
{
	const struct vertex *v = &p->graph->switches[s];

	for (uint32_t o = v->first; o < v->end; o++) {
		const struct outlet *outlet = &p->graph->outlets[o];

		if (is_host_outlet(outlet) && is_live(p, outlet))
			*APPEND(t->impact.cut_off, t->impact.n_cut_off) =
				outlet->port->peer;
	}
}

static void search_island(struct pull_plan *p, struct trial *t, uint32_t island)
{
	const struct switch_graph *g = p->graph;
	uint32_t root = root_of(p, island);

	spread_clear(&p->trial_reach);
	if (root != NO_SWITCH)
		flood(p, root, &p->trial_reach);
	for (uint32_t s = island; s < g->n_switches; s++) {
		if (g->switches[s].island != island ||
		    is_reached(&p->trial_reach, s) || is_turned_off(p, s))
			continue;
		lose_switch(p, t, s);
		/* Without any manager, the trunks still carry what they did. */
		if (root != NO_SWITCH)
			note_switch(p, t, s)->left = 0;
	}
}

/* The links of one XDR cable are on four islands. */
static void search_islands(struct pull_plan *p, struct trial *t)
{
	for (size_t i = 0; i < t->n_ends; i++) {
		uint32_t island = island_at(p, t->ends[i]);
		size_t first = 0;

		while (island_at(p, t->ends[first]) != island)
			first++;
		if (first == i && island != NO_SWITCH)
			search_island(p, t, island);
	}
}

static bool is_own_host(const struct pull_plan *p, const struct removal *r,
			const struct port *port)
{
	for_each_adapter(adapter, port->node, p->hosts)
		for (size_t i = 0; i < r->n_own; i++)
			if (r->links[i]->node == adapter ||
			    (port_is_cabled(r->links[i]) &&
			     r->links[i]->peer->node == adapter))
				return true;
	return false;
}

static int by_port(const void *a, const void *b)
{
	return port_order(*(const struct port *const *)a,
			  *(const struct port *const *)b);
}

static int by_share_left(const void *x, const void *y)
{
	const struct capacity *a = x, *b = y;
	int order = COMPARE(share_left(a), share_left(b));

	return order ? order : node_order(a->node, b->node);
}

/* Whether a live trunk comes out, and the routes across it would stay as they are. */
static bool breaks_routes(const struct pull_plan *p, const struct trial *t)
{
	for (size_t i = 0; i < t->n_ends; i++) {
		const struct port *end = t->ends[i];

		if (is_trunk(end) && end->peer->node != end->node &&
		    p->lacks_master[island_at(p, end)])
			return true;
	}
	return false;
}

/* Whether a switch loses an uplink and keeps only faulty ones. Any trunk of a leaf counts. */
static bool keeps_only_faulty_uplinks(const struct pull_plan *p, uint32_t s)
{
	const struct switch_graph *g = p->graph;
	bool loses = false, keeps = false;

	for_each_trunk(t, g, s) {
		if (g->switches[s].tier && !is_uplink(g, s, t))
			continue;
		if (is_live(p, t) && !p->is_faulty[t - g->outlets])
			return false;
		loses |= (p->out[t - g->outlets] & ON_TRIAL) != 0;
		keeps |= is_live(p, t);
	}
	return loses && keeps;
}

static const struct node *left_on_faulty_uplinks(const struct pull_plan *p,
						 const struct impact *impact)
{
	for (size_t i = 0; i < impact->n_switches; i++) {
		const struct node *node = impact->switches[i].node;

		if (keeps_only_faulty_uplinks(p,
					      p->graph->by_node[node->index]))
			return node;
	}
	return NULL;
}

/* Gives the worst answer that holds, and notes its reason. */
static enum pull weigh(const struct pull_plan *p, struct trial *t)
{
	struct impact *impact = &t->impact;

	if (impact->n_others)
		return PULL_CUTS_OFF;
	impact->lacks_master = breaks_routes(p, t);
	if (impact->lacks_master)
		return PULL_CUTS_OFF;
	if (impact->n_switches && !keeps_half(&impact->switches[0]))
		return PULL_SLOWS;
	impact->on_faulty_uplinks = left_on_faulty_uplinks(p, impact);
	return impact->on_faulty_uplinks ? PULL_SLOWS : PULL_SAFE;
}

static void run_trial(struct pull_plan *p, struct trial *t)
{
	const struct switch_graph *g = p->graph;
	struct impact *impact = &t->impact;

	for (size_t i = 0; i < t->n_ends; i++) {
		const struct port *end = t->ends[i];
		uint32_t s = switch_of(g, end);

		impact->cuts_manager |= end == p->manager;
		if (is_adapter(end->node))
			*APPEND(impact->cut_off, impact->n_cut_off) = end;
		else if (s != NO_SWITCH && !is_turned_off(p, s) &&
			 end->peer->node->info.kind == SWITCH &&
			 end->peer->node != end->node)
			note_switch(p, t, s);
	}
	if (changes_depths(p, t))
		search_islands(p, t);
	SORT(impact->cut_off, impact->n_cut_off, by_port);
	SORT(impact->switches, impact->n_switches, by_share_left);
	for (size_t i = 0; i < impact->n_cut_off; i++)
		impact->n_others +=
			!is_own_host(p, t->removal, impact->cut_off[i]);
	impact->pull = weigh(p, t);
}

static struct impact try_removal(struct pull_plan *p, const struct removal *r)
{
	struct trial t;

	begin_trial(p, &t, r);
	run_trial(p, &t);
	end_trial(p, &t);
	return t.impact;
}

struct impact impact_of(struct pull_plan *p, const struct removal *r)
{
	struct impact impact = try_removal(p, r), alone;

	if (impact.pull == PULL_SAFE || !p->has_taken)
		return impact;
	/* More live trunks cut nothing off, so the depths still serve as a proof. */
	p->out_mask = ON_TRIAL;
	alone = try_removal(p, r);
	p->out_mask = TAKEN | ON_TRIAL;
	impact.must_wait = alone.pull == PULL_SAFE;
	impact_free(&alone);
	return impact;
}

bool pull_plan_take(struct pull_plan *p, const struct removal *r)
{
	bool is_safe, changes;
	struct trial t;

	begin_trial(p, &t, r);
	run_trial(p, &t);
	is_safe = t.impact.pull == PULL_SAFE;
	changes = is_safe && changes_depths(p, &t);
	/* A host may be back before the trunks are, so its cable is never taken. */
	for (size_t i = 0; is_safe && i < t.n_ends; i++) {
		const struct port *end = t.ends[i];

		if (!is_trunk(end))
			continue;
		p->out[outlet_of(p->graph, end)] |= TAKEN;
		p->has_taken = true;
	}
	end_trial(p, &t);
	impact_free(&t.impact);
	if (changes)
		measure_depths(p);
	return is_safe;
}

void impact_free(struct impact *impact)
{
	free(impact->cut_off);
	free(impact->switches);
}

static uint32_t depth_at(const struct pull_plan *p, const struct port *port)
{
	return p->reach.depth[switch_of(p->graph, port)];
}

size_t ends_to_disable(const struct pull_plan *p, const struct port **links,
		       size_t n)
{
	size_t kept = 0;

	for (size_t i = 0; i < n; i++) {
		const struct port *end = links[i];
		size_t at = kept;

		if (!link_is_up(end) || !is_trunk(end))
			continue;
		if (depth_at(p, end->peer) < depth_at(p, end))
			end = end->peer;
		for (; at && depth_at(p, links[at - 1]) < depth_at(p, end);
		     at--)
			links[at] = links[at - 1];
		links[at] = end;
		kept++;
	}
	return kept;
}
