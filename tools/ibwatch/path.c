// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Follows the forwarding tables from one node to another. */
#include <inttypes.h>
#include <unistd.h>

#include "command.h"
#include "tools/metrics/analysis.h"
#include "tools/report/report.h"

#define HOP_LIMIT 64

struct path {
	struct call *call;
	const struct judgement *judgement;
	const struct routing *routing;
	const struct port *from, *to; /* port 0 for a switch */
	uint16_t lid; /* of the second */
	const struct port *hops[HOP_LIMIT + 1]; /* the sender on each cable */
	size_t length;
	bool is_adaptive;
	int status; /* unless it is fine, `why` tells where the path ends */
	struct fault why;
};

static bool is_named(const struct port *port, const char *word)
{
	uint64_t guid;

	if (!strncasecmp(word, "lid:", 4))
		return port->info.lid == parse_lid(word + 4);
	return parse_any_guid(word, &guid) && port->info.guid == guid;
}

/* The nodes that a word names, in order. They are one switch, or of one host. */
static struct nodes find_nodes(struct path *p, char *word)
{
	const struct snapshot *s = &p->judgement->snapshot;
	bool *chosen = NEW_ARRAY(bool, s->fabric.count);
	struct selection selection;
	struct nodes nodes = { 0 };

	if (!selection_parse(&selection, &word, 1, &p->why) ||
	    !selection_match(&selection, &p->judgement->names, chosen, &p->why))
		die("%s", p->why.text);
	for (size_t i = 0; i < s->n_nodes; i++)
		if (chosen[s->nodes[i]->index])
			*PUSH(&nodes) = s->nodes[i];
	for (size_t i = 1; i < nodes.count; i++)
		if (!nodes.list[i]->host ||
		    strcmp(nodes.list[i]->host, host_name(nodes.list[0]).s) !=
			    0)
			die("\"%s\" matches %zu nodes; name one", word,
			    nodes.count);
	free(chosen);
	return nodes;
}

/* A switch's port 0. Of a host's ports, the one that the word names, or else the first that is up. */
static const struct port *find_end(struct path *p, char *word)
{
	const struct nodes nodes = find_nodes(p, word);
	const struct port *named = NULL, *best = NULL;
	size_t up = 0;

	for_each_in(node, &nodes) {
		for (unsigned int i = 0; i < node_ports(*node) && !named; i++) {
			const struct port *port = &(*node)->ports[i];

			if (!port->num || is_named(port, word))
				named = port;
			up += port->state == LINK_UP;
			if (port->listed &&
			    (!best || (port->state == LINK_UP && up == 1)))
				best = port;
		}
	}
	free(nodes.list);
	if (named)
		return named;
	if (!best)
		die("the collector knows no port of \"%s\"", word);
	if (up > 1)
		note("\"%s\" has %zu ports up; this is for %s", word, up,
		     port_text(best).s);
	return best;
}

static bool stop(struct path *p, int status)
{
	p->status = status;
	return false;
}

/* Returns whether the far end has been reached. */
static bool cross(struct path *p, const struct port *port)
{
	if (port_is_cabled(port))
		p->hops[p->length++] = port;
	if (port_is_up(port) && port_is_cabled(port))
		return true;
	fail(&p->why,
	     port->state == LINK_DOWN ? "dead end: %s is down" :
					"the path leaves sight at %s",
	     port_text(port).s);
	return stop(p, port->state == LINK_DOWN ? EXIT_CRITICAL : EXIT_UNKNOWN);
}

/* The port by which a switch sends it on, or NULL. */
static const struct port *exit_of(struct path *p, struct node *node)
{
	const struct routes *routes;
	const struct port *port;

	if (!(routes = routing_find(p->routing, node->info.guid))) {
		fail(&p->why, "the routes of %s are not known%s",
		     node_text(node).s,
		     p->judgement->snapshot.status->routes_off ?
			     ", as the poller reads no forwarding tables; set read_routes = on under [poller]" :
		     strcmp(p->judgement->snapshot.status->sm_state,
			    "standby") ?
			     "" :
			     ", as a standby does not route; ask the master or a poller");
		stop(p, EXIT_UNKNOWN);
		return NULL;
	}
	p->is_adaptive |= routes->adaptive;
	port = route_to(routes, p->lid) == NO_ROUTE ?
		       NULL :
		       node_port(node, route_to(routes, p->lid));
	if (port && port->num)
		return port;
	fail(&p->why, "dead end: %s has no route to LID %u", node_text(node).s,
	     p->lid);
	stop(p, EXIT_CRITICAL);
	return NULL;
}

static bool has_left(const struct path *p, const struct node *node)
{
	for (size_t i = 0; i < p->length; i++)
		if (p->hops[i]->node == node)
			return true;
	return p->length == HOP_LIMIT;
}

static void follow(struct path *p)
{
	const struct port *at = p->from;

	while (at != p->to && !(at->node == p->to->node && !p->to->num)) {
		bool forwards = at->node->info.kind == SWITCH;
		const struct port *out;

		if (p->length && (!forwards || has_left(p, at->node))) {
			fail(&p->why,
			     forwards ?
				     "loop: the route comes back to %s" :
				     "dead end: the route leads to %s instead",
			     node_text(at->node).s);
			stop(p, EXIT_CRITICAL);
			return;
		}
		out = forwards ? exit_of(p, at->node) : at;
		if (!out || !cross(p, out))
			return;
		at = out->peer;
	}
}

static void show(const struct path *p, const struct port *port,
		 struct libscols_table *table)
{
	const struct finding *f =
		finding_at(&p->judgement->findings, place_of(port));
	struct traffic_sample t = sweep_traffic(port);
	struct rate rate = port_is_up(port) ? port_rate(port) :
					      (struct rate){ 0 };
	char *finding = f ? format("%s %s",
				   severity_names[f->symptoms.list->severity],
				   cause_names[f->symptoms.list->cause]) :
			    copy_text("-");
	json_t *json = json_pack(
		"{ss so so ss so so}", "type", "hop", "port", port_json(port),
		"peer", port_json(port->peer), "state",
		state_names[port->state], "rate", rate_json(rate), "findings",
		f ? json_pack("[o]", finding_json((struct view){ f })) :
		    json_array());

	add_traffic_members(json, &t);
	if (p->call->json)
		emit(json_incref(json));
	else
		table_add(
			table,
			CELLS(port_text(port).s, port_text(port->peer).s,
			      port_is_up(port) ? rate_text(rate).s :
						 state_names[port->state],
			      percent_text(t.rate.width ? t.load : NAN, false).s,
			      percent_text(t.rate.width ? t.stall : NAN,
					   t.at_least)
				      .s,
			      finding));
	json_decref(json);
	free(finding);
}

/* The poller reads the tables a part at a time, so they can lag behind. */
static void note_age_of_routes(struct path *p)
{
	const struct status *s = p->judgement->snapshot.status;

	if (s->routes_age != NO_AGE)
		note("the forwarding tables were read up to %s ago",
		     duration_text((double)s->routes_age / 1000).s);
	if (!s->routes_stale)
		return;
	note("the fabric or its subnet manager has changed since, so they are stale; "
	     "they are being read again");
	p->status = p->status ? EXIT_UNKNOWN : EXIT_FINE;
}

static int run(struct call *call)
{
	struct libscols_table *table = table_create(
		CELLS("PORT", "PEER", "RATE", ">LOAD", ">STALLED", "FINDING"));
	struct inquiry q = { .is_about_traffic = true };
	struct path p = { .call = call, .judgement = &q.judgement };

	need_judgement(call, &q);
	if (q.judgement.sight == SEES_NOTHING)
		die("%s", q.judgement.why.text);
	p.routing = &intake_routing(&q.intake, &q.judgement.snapshot)->routing;
	p.from = find_end(&p, call->operands[0]);
	p.to = find_end(&p, call->operands[1]);
	/* A switch's ports share its LID, and its port 0 need not be listed. */
	p.lid = (p.to->num ? p.to : p.to + p.to->node->info.last_port)->info.lid;
	if (!p.lid)
		die("%s has no LID", node_text(p.to->node).s);
	follow(&p);
	for (size_t i = 0; i < p.length; i++)
		show(&p, p.hops[i], table);
	table_print(table);
	if (p.is_adaptive)
		note("routing is adaptive, so packets may also take other paths");
	note_age_of_routes(&p);
	if (p.status)
		note("%s", p.why.text);
	if (q.judgement.sight != SEES_ALL)
		note("the findings may be incomplete: %s",
		     q.judgement.why.text);
	inquiry_free(&q);
	return p.status;
}

const struct command path_command = {
	.name = "path",
	.operands = "NODE NODE",
	.min_operands = 2,
	.max_operands = 2,
	.answers = "Which cables lead from one node to another?",
	.example = "path cn001 cn117",
	.options = {
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
	},
	.run = run,
};
