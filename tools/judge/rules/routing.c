// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "routing.h"

#include "tools/client/health.h"

/* A reroute is over when the tables on the way have stood for so long. */
#define SETTLING_MS 10000
/* A manager that has not begun to route around a dead link by then is not going to. */
#define REROUTE_MS 300000
/* Within so many sweeps, the poller notices that its tables are out of date. */
#define SWEEPS_TO_NOTICE 3

#define LOOK_AT_THE_MANAGER \
	"Leave the cables; have the subnet manager reroute, and read its log."

static bool tables_are_stale(const struct snapshot *s)
{
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (s->sources[i] && s->sources[i]->routes_stale)
			return true;
	return !s->status || is_stale(s->status);
}

/* The plugin has the manager's own tables, while the poller reads a part in each sweep. */
static int64_t confirmed_time(const struct status *status)
{
	int64_t lag = SWEEPS_TO_NOTICE * status->sweep_time;

	if (status->collector != POLLER)
		return status->time;
	if (status->routes_age != NO_AGE && status->routes_age < lag)
		lag = status->routes_age;
	return status->time - lag;
}

static int by_lid(const void *x, const void *y)
{
	const struct route_fault *a = x, *b = y;

	return COMPARE(a->lid, b->lid);
}

/* A table also changes for other hosts' sake, which makes this fault no younger. */
static void keep_ages(struct route_check *check, const struct route_check *old)
{
	for (size_t i = 0; i < check->n_faults; i++) {
		struct route_fault *f = &check->faults[i];
		const struct route_fault *was =
			SEARCH(f, old->faults, old->n_faults, by_lid);

		if (was && same_place(was->host, f->host) &&
		    was->end == f->end && was->at.guid[0] == f->at.guid[0])
			f->since = earlier(f->since, was->since);
	}
}

void check_routes(struct checked_routes *r, const struct evidence *e,
		  const struct routing *routing)
{
	struct route_check old = r->check;
	uint64_t key;

	if ((r->is_stale = tables_are_stale(e->snapshot)))
		return;
	r->confirmed = confirmed_time(e->snapshot->status);
	key = routing->count ? route_check_key(e->survey->key, routing) : 0;
	if (key == r->key)
		return;
	r->key = key;
	r->rerouted = routing_since(routing);
	route_check_init(&r->check, &e->survey->graph, e->hosts, routing);
	keep_ages(&r->check, &old);
	route_check_free(&old);
}

void checked_routes_free(struct checked_routes *r)
{
	route_check_free(&r->check);
}

void count_pairs(const struct evidence *e, const struct checked_routes *r,
		 struct symptoms *symptoms)
{
	const struct switch_graph *g = &e->survey->graph;

	for_each_in(s, symptoms) {
		if (r->is_stale || !r->check.pairs || !link_is_up(s->port) ||
		    switch_of(g, s->port) == NO_SWITCH ||
		    switch_of(g, s->port->peer) == NO_SWITCH)
			continue;
		s->pairs = r->check.pairs[outlet_of(g, s->port)];
		s->all_pairs = r->check.all_pairs;
		s->pairs_unit = pairs_unit(r->check.has_rails);
	}
}

static bool has_outlasted_reroute(const struct checked_routes *r,
				  const struct route_fault *f,
				  const struct port *at)
{
	bool awaits_reroute = f->end == ROUTE_IS_DOWN &&
			      at->state_time > r->rerouted;

	return r->confirmed - f->since >=
	       (awaits_reroute ? REROUTE_MS : SETTLING_MS);
}

/* A fault that counts, with its ports as they are in this fabric. */
struct lost_host {
	const struct route_fault *fault;
	const struct port *host, *at;
};

struct lost_hosts {
	struct lost_host *list;
	size_t count;
};

static int by_cause(const struct lost_host *a, const struct lost_host *b)
{
	return a->at != b->at ? port_order(a->at, b->at) :
				COMPARE(a->fault->end, b->fault->end);
}

static int by_cause_and_host(const void *x, const void *y)
{
	const struct lost_host *a = x, *b = y;
	int order = by_cause(a, b);

	return order ? order : port_order(a->host, b->host);
}

static void say_end(struct symptom *s, const struct lost_host *l)
{
	switch (l->fault->end) {
	case ROUTE_LOOPS:
		say(s,
		    "a loop: %s leads back to a switch that they have passed",
		    port_text(l->at).s);
		break;
	case ROUTE_IS_MISSING:
		say(s, "a dead end: %s has no route", node_text(l->at->node).s);
		break;
	case ROUTE_IS_DOWN:
		say(s, "a dead end: %s is down", port_text(l->at).s);
		break;
	default:
		say(s, "a dead end: %s leads to %s instead", port_text(l->at).s,
		    node_text(l->at->peer ? l->at->peer->node : l->at->node).s);
	}
}

/* Whether one switch keeps only its own hosts from most of the fabric. */
static bool strands_senders(const struct lost_hosts *group)
{
	const struct route_fault *first = group->list->fault;

	for_each_in(l, group)
		if (!l->fault->is_local)
			return false;
	return group->count > first->senders &&
	       2 * group->count > first->all_senders + 1;
}

static void report_lost(const struct lost_hosts *group,
			struct symptoms *symptoms)
{
	const struct lost_host *first = group->list;
	bool blames_switch = strands_senders(group);
	struct symptom *s = symptom_add(symptoms, CAUSE_ROUTING, CRITICAL,
					blames_switch ? first->at->node->ports :
							first->host->peer,
					LOOK_AT_THE_MANAGER);

	s->host = blames_switch ? NULL : first->host->node;
	s->is_state = true;
	s->began = first->fault->since;
	s->weight = (double)group->count;
	if (blames_switch)
		say(s, "packets from its hosts for %zu ports of other hosts",
		    group->count);
	else if (group->count > 1)
		say(s, "packets for %zu ports of hosts", group->count);
	else
		say(s,
		    "packets for %s (LID %u) from %u of the %u other ports of hosts",
		    port_text(first->host).s, first->fault->lid,
		    first->fault->senders, first->fault->all_senders);
	say(s, " run into ");
	say_end(s, first);
	if (blames_switch || group->count == 1)
		return;
	for_each_in(l, group) {
		*PUSH(&s->affected) = l->host;
		*PUSH(&s->also_touched) = l->host->node;
	}
}

static void report_faults(const struct fabric *fabric,
			  const struct checked_routes *r,
			  struct symptoms *symptoms, struct texts *caveats)
{
	struct lost_hosts all = { 0 };
	size_t young = 0;

	for (size_t i = 0; i < r->check.n_faults; i++) {
		const struct route_fault *f = &r->check.faults[i];
		struct lost_host l = { f, port_at_place(fabric, &f->host, 0),
				       port_at_place(fabric, &f->at, 0) };

		if (!l.host || !l.at || !link_is_up(l.host))
			continue;
		if (has_outlasted_reroute(r, f, l.at))
			*PUSH(&all) = l;
		else
			young++;
	}
	SORT(all.list, all.count, by_cause_and_host);
	for (size_t i = 0; i < all.count;) {
		struct lost_hosts group = { &all.list[i] };

		for (; i < all.count && !by_cause(group.list, &all.list[i]);
		     i++)
			group.count++;
		report_lost(&group, symptoms);
	}
	free(all.list);
	if (young)
		texts_add(
			caveats,
			"routes to %zu port%s of hosts end in a loop or dead end, which a reroute may yet mend",
			young, plural(young));
}

/* Adds information on a trunk. Returns NULL if that has gone since the check. */
static struct symptom *add_on_trunk(const struct port *port, const char *action,
				    struct symptoms *symptoms)
{
	struct symptom *s;

	if (!port || !link_is_up(port))
		return NULL;
	s = symptom_add(symptoms, CAUSE_ROUTING, INFO,
			port_leads(port, port->peer) ? port : port->peer,
			action);
	s->is_state = true;
	return s;
}

/* One routing engine is the cause of them all, so they are one symptom. */
static void report_lopsided(const struct fabric *fabric,
			    const struct route_check *check,
			    struct symptoms *symptoms)
{
	const struct lopsided_uplink *worst = check->lopsided;
	const struct port *port = port_at_place(fabric, &worst->port, 0);
	struct symptom *s = add_on_trunk(
		port,
		"Leave the cables; have the subnet manager route anew, or try another routing engine, such as ftree.",
		symptoms);

	if (!s)
		return;
	say(s,
	    "the uplinks of %s are lopsided: port %u carries %.0f%% of the host pairs that leave by them, where its share is %.0f%%",
	    node_text(port->node).s, port->num, 100 * worst->carried,
	    100 * worst->share);
	if (check->n_lopsided > 1)
		say(s, "; so are those of %zu more switch%s",
		    check->n_lopsided - 1, check->n_lopsided > 2 ? "es" : "");
	for (size_t i = 1; i < check->n_lopsided; i++) {
		if (!(port = port_at_place(fabric, &check->lopsided[i].port,
					   0)))
			continue;
		*PUSH(&s->affected) = port;
		*PUSH(&s->also_touched) = port->node;
	}
}

static void report_credit_loop(const struct fabric *fabric,
			       const struct route_check *check,
			       struct symptoms *symptoms)
{
	struct symptom *s = add_on_trunk(
		port_at_place(fabric, &check->credit_loop[0], 0),
		"Leave the cables; unless the routing engine uses several virtual lanes, choose one that cannot deadlock, such as updn or ftree.",
		symptoms);

	if (!s)
		return;
	say(s,
	    "the routes form a credit loop through %zu ports, which can deadlock; this assumes one virtual lane",
	    check->credit_loop_length);
	for (size_t i = 0; i < check->credit_loop_length; i++) {
		const struct port *port =
			port_at_place(fabric, &check->credit_loop[i], 0);

		if (port)
			*PUSH(&s->affected) = port;
	}
}

void find_bad_routes(const struct evidence *e, const struct checked_routes *r,
		     struct symptoms *symptoms, struct texts *caveats)
{
	const struct fabric *fabric = &e->snapshot->fabric;

	if (e->scope.status->routes_off)
		texts_add(caveats,
			  "the routes are not read, and so not judged");
	report_faults(fabric, r, symptoms, caveats);
	if (r->check.n_lopsided)
		report_lopsided(fabric, &r->check, symptoms);
	if (r->check.credit_loop_length)
		report_credit_loop(fabric, &r->check, symptoms);
}
