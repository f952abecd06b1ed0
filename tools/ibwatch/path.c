// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Follows the forwarding tables, and fetches only the nodes on the way. */
#include <inttypes.h>
#include <unistd.h>

#include "command.h"
#include "table.h"
#include "tools/client/health.h"
#include "tools/judge/record_findings.h"
#include "tools/store/finding_record.h"
#include "tools/store/store.h"
#include "tools/metrics/analysis.h"
#include "tools/report/wording.h"

#define HOP_LIMIT 64

struct path {
	struct call *call;
	struct snapshot *snapshot;
	struct routing routing;
	const struct port *from, *to; /* port 0 for a switch */
	uint16_t lid; /* of the second */
	const struct port *hops[HOP_LIMIT + 1]; /* the sender on each cable */
	size_t length;
	bool is_adaptive, has_events;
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

/* Of a host's ports, the one that the word names, or else the first that is up. */
static const struct port *find_end(struct path *p, char *word)
{
	const struct port *best = NULL;
	struct snapshot *s = p->snapshot;
	size_t up = 0;

	if (!snapshot_choose(s, &word, 1, &p->why))
		die("%s", p->why.text);
	for (size_t i = 1; i < s->n_nodes; i++)
		if (!s->nodes[i]->host ||
		    strcmp(s->nodes[i]->host, host_name(s->nodes[0]).s) != 0)
			die("\"%s\" matches %zu nodes; name one", word,
			    s->n_nodes);
	if (s->nodes[0]->info.kind == SWITCH)
		return s->nodes[0]->ports;
	for_each_chosen_port(port, s) {
		if (is_named(port, word))
			return port;
		up += port->state == LINK_UP;
		if (!best || (port->state == LINK_UP && up == 1))
			best = port;
	}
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
	if (!snapshot_add_peer(p->snapshot, &p->call->client, port))
		die("%s", p->call->client.fault.text);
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

	if (!routing_fetch(&p->routing, &p->call->client, p->snapshot->status,
			   node->info.guid))
		die("%s", p->call->client.fault.text);
	if (!(routes = routing_find(&p->routing, node->info.guid))) {
		fail(&p->why, "the routes of %s are not known%s",
		     node_text(node).s,
		     p->snapshot->status->routes_off ?
			     ", as the poller reads no forwarding tables; set read_routes = on under [poller]" :
		     strcmp(p->snapshot->status->sm_state, "standby") ?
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

static bool note_event(const char *line, void *context)
{
	struct path *p = context;
	struct event event;

	if (!event_read(&p->call->client.json, line, &event))
		return false;
	for (size_t i = 0; i < p->length; i++) {
		struct place ours = place_of(p->hops[i]);
		struct place its = place_of_ends(event.port, event.peer);

		p->has_events |= same_place(ours, its);
	}
	return true;
}

static bool is_blameless(const struct port *port)
{
	return port_is_up(port) && !port->verdict.reason && !port->phy &&
	       !port_is_inactive(&port->info) && !port->meter->full &&
	       !port->meter->total[XMIT_WAIT];
}

/* Those of the daemon, unless it is not judging. */
static json_t *stored_findings(const char *path, int64_t now)
{
	json_t *findings = NULL;
	struct database db;

	if (database_open(&db, path, READER) &&
	    llabs(now - extent_load(&db).judged) < 90000)
		findings = note_load(&db, "findings");
	database_close(&db);
	return findings;
}

/* The whole fabric's by id. It is judged only if these cables give cause for it. */
static json_t *find_findings(struct path *p)
{
	struct inquiry q = { 0 };
	json_t *findings;
	bool blameless = true;

	q.db = usual_db(p->call, &q.db_is_optional);
	if (q.db && q.db_is_optional && access(q.db, F_OK))
		q.db = NULL;
	if (q.db && (findings = stored_findings(q.db, p->snapshot->now)))
		return findings;
	for (size_t i = 0; i < p->length; i++)
		blameless &= is_blameless(p->hops[i]) &&
			     is_blameless(p->hops[i]->peer);
	if (!q.db && blameless &&
	    client_backlog(&p->call->client, 0, note_event, p) &&
	    !p->has_events)
		return NULL;
	inquiry_init(&q, &p->call->client, 1);
	inquire(&q);
	if (q.judgement.sight == SEES_NOTHING)
		note("the findings are not known: %s", q.judgement.why.text);
	findings = findings_note(&q.judgement.findings);
	inquiry_free(&q);
	return findings;
}

static void show(const struct path *p, const struct port *port,
		 const json_t *findings, struct libscols_table *table)
{
	json_t *record = json_object_get(
		json_object_get(findings, id_of_place(place_of(port)).s),
		"record");
	struct traffic_sample t = sweep_traffic(port);
	struct rate rate = port_is_up(port) ? port_rate(port) :
					      (struct rate){ 0 };
	const struct finding_record r = read_finding(record);
	char *finding =
		format("%s %s", severity_names[r.severity], r.cause_name);
	json_t *json = json_pack(
		"{ss so so ss so so}", "type", "hop", "port", port_json(port),
		"peer", port_json(port->peer), "state",
		state_names[port->state], "rate", rate_json(rate), "findings",
		record ? json_pack("[O]", record) : json_array());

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
			      record ? finding : "-"));
	json_decref(json);
	free(finding);
}

/* The poller reads the tables a part at a time, so they can lag behind. */
static void note_age_of_routes(struct path *p)
{
	const struct status *s = p->snapshot->status;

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
	const struct query query = { call->operands, 2, .counters = "all",
				     .may_grow = true };
	struct path p = { call, need_snapshot(call, &query) };
	struct libscols_table *table = table_create(
		CELLS("PORT", "PEER", "RATE", ">LOAD", ">STALLED", "FINDING"));
	json_t *findings;

	p.from = find_end(&p, call->operands[0]);
	p.to = find_end(&p, call->operands[1]);
	/* A switch's ports share its LID, and its port 0 need not be listed. */
	p.lid = (p.to->num ? p.to : p.to + p.to->node->info.last_port)->info.lid;
	if (!p.lid)
		die("%s has no LID", node_text(p.to->node).s);
	follow(&p);
	findings = find_findings(&p);
	for (size_t i = 0; i < p.length; i++)
		show(&p, p.hops[i], findings, table);
	table_print(table);
	json_decref(findings);
	routing_free(&p.routing);
	if (p.is_adaptive)
		note("routing is adaptive, so packets may also take other paths");
	note_age_of_routes(&p);
	if (p.status)
		note("%s", p.why.text);
	return exit_status(call, topology_is_current) ? EXIT_UNKNOWN : p.status;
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
