// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "command.h"
#include "tools/judge/pull.h"

/* What the user asks about, and the answer. */
struct subject {
	const struct survey *survey;
	struct lost_parts lost;
	struct bundle bundle;
	struct nodes switches;
	struct impact impact;
	struct texts commands; /* those that disable, then as many that enable */
};

static void add_switch(struct subject *s, struct node *node)
{
	for_each_in(known, &s->switches)
		if (*known == node)
			return;
	*PUSH(&s->switches) = node;
}

/* A node that is out of sight may be at work, unless all links to it are seen to be down. */
static bool is_known(const struct subject *s, struct node *node)
{
	if (node->info.kind == SWITCH)
		return node->present || loss_of(&s->lost, node) == IS_DEAD;
	for_each_port(port, node)
		if (port_is_cabled(port) && port->state != LINK_UNREACHABLE)
			return true;
	return node->present;
}

/* A switch is turned off with all its chips, and a host loses all its cables. */
static void add_node(struct subject *s, struct node *node)
{
	if (!is_known(s, node))
		die("%s is out of sight", node_text(node).s);
	for_each_port(port, node)
		if (port_is_cabled(port) && port->state == LINK_UNREACHABLE &&
		    port->peer->node->info.kind == SWITCH &&
		    !is_known(s, port->peer->node))
			die("the link at %s is out of sight",
			    port_text(port).s);
	if (node->info.kind == SWITCH) {
		for_each_adapter(chip, node, s->survey->chips)
			add_switch(s, chip);
		return;
	}
	for_each_port(port, node)
		bundle_add(&s->bundle, s->survey, port);
}

static void add_port(struct subject *s, struct node *node, const char *text)
{
	struct fault fault;
	const struct port *port = find_typed_port(node, text, &fault);

	if (!port)
		die("%s", fault.text);
	if (!port->num) {
		add_node(s, node);
		return;
	}
	if (!port_is_cabled(port))
		die("no cable is known at %s", port_text(port).s);
	if (port->state == LINK_UNREACHABLE)
		die("the link at %s is out of sight", port_text(port).s);
	if (is_aggregation_node(port->node) ||
	    is_aggregation_node(port->peer->node))
		die("%s has no cable; it is inside the switch",
		    port_text(port).s);
	bundle_add(&s->bundle, s->survey, port);
}

static void choose(struct subject *s, const struct call *call,
		   struct judgement *j)
{
	struct snapshot *snapshot = &j->snapshot;
	struct fault fault;

	if (!snapshot_choose(snapshot, call->operands, 1, &fault))
		die("%s", fault.text);
	s->lost = find_lost_parts(&snapshot->fabric);
	if (call->n_operands == 1) {
		for (size_t i = 0; i < snapshot->n_nodes; i++)
			add_node(s, snapshot->nodes[i]);
	} else if (snapshot->n_nodes == 1) {
		add_port(s, snapshot->nodes[0], call->operands[1]);
	} else {
		die("\"%s\" matches %zu nodes; with a port, give one whole name or GUID",
		    call->operands[0], snapshot->n_nodes);
	}
}

/*
 * A LID means the same switch from any host of the subnet, which a directed route
 * does not. After a safe pull the switch is still there to take the second command.
 */
static void find_commands(struct subject *s, const struct pull_plan *plan)
{
	const struct ports *links = &s->bundle.links;
	const struct port **ends = NEW_ARRAY(const struct port *, links->count);
	size_t n = 0;

	for_each_in(link, links)
		ends[n++] = *link;
	n = ends_to_disable(plan, ends, n);
	for (size_t i = 0; i < n; i++)
		if (!ends[i]->info.lid)
			n = 0;
	for (size_t i = 0; i < 2 * n; i++) {
		const struct port *end = ends[i < n ? i : 2 * n - 1 - i];

		texts_add(&s->commands, "ibportstate %u %u %s", end->info.lid,
			  end->num, i < n ? "disable" : "enable");
	}
	free(ends);
}

static void print_json(const struct subject *s, const struct texts *hosts)
{
	const struct impact *impact = &s->impact;
	json_t *cut_off = json_array(), *switches = json_array(),
	       *links = json_array();

	for (size_t i = 0; i < impact->n_cut_off; i++)
		json_array_append_new(cut_off, port_json(impact->cut_off[i]));
	for (size_t i = 0; i < impact->n_switches; i++) {
		const struct capacity *c = &impact->switches[i];

		json_array_append_new(switches,
				      json_pack("{so ss sf}", "guid",
						guid_json(c->node->info.guid),
						"name", c->node->name, "share",
						c->left / c->known));
	}
	for_each_in(link, &s->bundle.links)
		json_array_append_new(
			links, json_pack("{so so}", "port", port_json(*link),
					 "peer", port_json((*link)->peer)));
	emit(json_pack("{ss ss so so so so so}", "type", "impact", "pull",
		       pull_names[impact->pull], "cut_off", cut_off, "switches",
		       switches, "commands", texts_json(&s->commands), "links",
		       links, "drain_first", texts_json(hosts)));
}

/* Even a safe pull takes a rail from the cable's own host. */
static void print_safe(const struct texts *hosts)
{
	if (!hosts->count)
		printf("no host loses a rail");
	else if (hosts->count == 1)
		printf("%s loses a rail, but no other host does",
		       hosts->list[0]);
	else
		printf("these %zu hosts lose a rail or more, but no other host does",
		       hosts->count);
	puts(", and each switch keeps at least half of its capacity");
}

static void print_verdict(const struct impact *impact,
			  const struct texts *hosts)
{
	static const enum colour colours[] = { GREEN, YELLOW, RED };

	printf("%s%s%s: ", paint(colours[impact->pull]),
	       pull_names[impact->pull], paint(PLAIN));
	if (impact->lacks_master)
		puts("there is no master subnet manager to route around it; first start one");
	else if (impact->cuts_manager && impact->pull == PULL_CUTS_OFF)
		puts("the subnet manager is cut off; first let one on another host take over");
	else if (impact->pull == PULL_CUTS_OFF)
		printf("%zu host%s a rail or more\n", hosts->count,
		       hosts->count == 1 ? " loses" : "s lose");
	else if (impact->on_faulty_uplinks)
		printf("%s keeps only uplinks with critical findings\n",
		       node_text(impact->on_faulty_uplinks).s);
	else if (impact->pull == PULL_SLOWS)
		printf("%s keeps less than half of its capacity\n",
		       node_text(impact->switches->node).s);
	else
		print_safe(hosts);
}

static void print_text(const struct subject *s, const struct texts *hosts)
{
	print_verdict(&s->impact, hosts);
	for_each_in(node, &s->switches)
		printf("  Off: %s\n", node_text(*node).s);
	for_each_in(link, &s->bundle.links)
		printf("  Out: %s to %s%s%s\n", port_text(*link).s,
		       port_text((*link)->peer).s,
		       link < s->bundle.links.list + s->bundle.n_own ?
			       "" :
			       ", on the same module",
		       link_is_up(*link) ? "" : ", which is not up");
	for (size_t i = 0; i < s->impact.n_switches; i++) {
		const struct capacity *c = &s->impact.switches[i];

		printf("  %s keeps %.0f%% of its capacity.\n",
		       node_text(c->node).s, 100 * c->left / c->known);
	}
	for_each_in(host, hosts)
		printf("%s%s%s", host == hosts->list ? "  Drain first: " : ",",
		       *host,
		       host == hosts->list + hosts->count - 1 ? "\n" : "");
	if (s->commands.count)
		puts("  To take it out of service and put it back, on a host of this subnet:");
	for_each_in(command, &s->commands)
		printf("    %s\n", *command);
}

static int answer(const struct call *call, struct judgement *j)
{
	struct subject s = { 0 };
	struct pull_plan *plan;
	struct removal removal;
	struct texts hosts;

	s.survey = &j->survey;
	choose(&s, call, j);
	removal = bundle_close(&s.bundle);
	removal.switches = s.switches.list;
	removal.n_switches = s.switches.count;
	plan = plan_pulls(s.survey, &j->snapshot, &j->findings);
	s.impact = impact_of(plan, &removal);
	if (s.impact.pull == PULL_SAFE && !s.switches.count)
		find_commands(&s, plan);
	if (s.commands.count && option(call, "from"))
		note("the LIDs are those of the file, and may have changed since");
	hosts = hosts_cut_off(s.survey, &s.impact);
	(call->json ? print_json : print_text)(&s, &hosts);

	texts_free(&hosts);
	texts_free(&s.commands);
	impact_free(&s.impact);
	pull_plan_destroy(plan);
	free(s.bundle.links.list);
	free(s.switches.list);
	lost_parts_free(&s.lost);
	return (int)s.impact.pull;
}

static int run(struct call *call)
{
	struct inquiry q = { 0 };
	int status;

	need_judgement(call, &q);
	if (q.judgement.sight >= SEES_ITSELF)
		die("cannot tell which links are up: %s", q.judgement.why.text);
	if (q.judgement.sight == SEES_NO_PAST)
		die("cannot tell which links are sound: %s",
		    q.judgement.why.text);
	if (q.judgement.sight != SEES_ALL)
		note("the links that remain may have faults: %s",
		     q.judgement.why.text);
	status = answer(call, &q.judgement);
	inquiry_free(&q);
	return status;
}

const struct command impact_command = {
	.name = "impact",
	.operands = "NODE [NUM]",
	.min_operands = 1,
	.max_operands = 2,
	.answers = "May I pull this cable, or switch this off?",
	.example = "impact leaf2 33",
	.options = {
		{ "db", 0, "FILE", "the history that ibwatchd keeps; also $IBWATCH_DB" },
	},
	.run = run,
};
