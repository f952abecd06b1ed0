// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Hosts, switches and links that are unlike their peers. */
#include "rules.h"
#include "tools/ingest/whole_fabric.h"
#include "tools/names/parts.h"

#define SWITCHES_TO_NAME 3

#define OR_RETIRE \
	"; if it is meant to be so, \"ibwatch mark retired\" accepts that."

static struct symptom *add_oddity(struct symptoms *symptoms,
				  enum severity severity,
				  const struct port *port, const char *action)
{
	struct symptom *s =
		symptom_add(symptoms, CAUSE_SHAPE, severity, port, action);

	s->is_state = true;
	return s;
}

static const struct port *link_of(const struct port *port)
{
	return port_leads(port, port->peer) ? port : port->peer;
}

static bool is_accepted_at(const struct evidence *e, const struct port *port)
{
	struct marks here = marks_at(e->marks, place_of(port));

	for_each_in(m, &here)
		if (m->kind == RETIRED && mark_holds_at(m, e->scope.until) &&
		    m->cause == CAUSE_SHAPE)
			return true;
	return false;
}

/* A cable that the inventory had then and the fabric lacks has been retired. */
static bool is_retired(const struct evidence *e, const struct known_cable *c)
{
	/* This is asked of every cable for each odd host, and nearly all are up. */
	if (!c->seen.last && e->scope.until == PRESENT)
		return false;
	return c->seen.first <= e->scope.until &&
	       (!c->seen.ended || c->seen.ended > e->scope.until) &&
	       !cable_end(&e->snapshot->fabric, c, 0) &&
	       retirement_of(e->marks, c->place, e->scope.until);
}

static bool is_of_host(const struct known_node *known,
		       const struct node *adapter)
{
	return known && known->info.kind == HOST &&
	       same_host_name(known->name, adapter->name);
}

/* Whether one of a host's rails, or of a switch's trunks, has been retired. */
static bool has_retired_link(const struct evidence *e, const struct node *node)
{
	const struct inventory *inv = e->scope.inventory;

	if (!e->marks->count)
		return false;
	for_each_in(c, &inv->cables) {
		for (int end = 0; end < 2 && is_retired(e, c); end++) {
			const struct known_node *known =
				inventory_node(inv, c->place.guid[end]);

			if (node->info.kind == HOST ?
				    is_of_host(known, node) :
				    c->place.guid[!end] == node->info.guid &&
					    known && known->info.kind == SWITCH)
				return true;
		}
	}
	return false;
}

static bool has_just_arrived(const struct evidence *e,
			     const struct railed_host *host)
{
	for_each_rail(rail, host) {
		const struct facts *facts =
			facts_at(e->scope.timeline, place_of(rail->port));

		if (facts->is_new && facts->first_news > e->now - HOST_BOOT_MS)
			return true;
	}
	return false;
}

static bool is_excused(const struct evidence *e, const struct railed_host *host)
{
	for_each_rail(rail, host)
		if (is_accepted_at(e, rail->port))
			return true;
	return has_retired_link(e, host->rails->port->node);
}

static void say_rail(struct symptom *s, const struct rail *rail)
{
	say(s, "\"%s\"", rail->label);
	if (rail->port->node->info.last_port > 1)
		say(s, " port %u", rail->port->num);
}

static void say_gaps(struct symptom *s, const struct short_host *h)
{
	for (size_t i = 0; i < h->n_gaps; i++) {
		const struct gap *gap = &h->gaps[i];

		if (!gap->like || !*gap->like->label)
			continue;
		say(s, "; ");
		say_rail(s, gap->like);
		say(s, " is missing");
		if (gap->place && !port_is_cabled(gap->place))
			say(s, ", and would be on %s", port_text(gap->place).s);
		else if (gap->leaf)
			say(s, ", and would be on %s", node_text(gap->leaf).s);
	}
}

static void word_short_hosts(struct symptom *s, const struct short_host *h)
{
	const struct railed_host *host = h->host;
	size_t n = s->affected.count, has = h->usual - h->n_gaps;

	s->weight = (double)n;
	if (n > 1)
		say(s, "%zu hosts on %s have", n,
		    node_text(leaf_of(host->rails)).s);
	else
		say(s, "\"%s\" has", host_name(host->rails->port->node).s);
	say(s, " %zu rail%s, where %zu of the %zu hosts named like %s have %zu",
	    has, plural(has), h->n_usual, host->family->n_hosts,
	    n > 1 ? "them" : "it", h->usual);
	say_gaps(s, h);
	if (n == 1) {
		s->affected.count = 0;
		return;
	}
	say(s, " on all of them, so their rack seems to lack a leaf");
	advise(s,
	       "Check first that no adapters of these hosts have other names, "
	       "and then the power and the uplinks of the leaf for that rail" OR_RETIRE);
}

/* A rail of the host that shares its cable with all that the host lacks; or NULL. */
static const struct port *cable_with_gaps(const struct evidence *e,
					  const struct short_host *h)
{
	for_each_rail(rail, h->host) {
		size_t n = 0;

		while (n < h->n_gaps && h->gaps[n].like &&
		       !strcmp(h->gaps[n].like->label, rail->label))
			n++;
		if (n == h->n_gaps &&
		    cable_mates(rail->port, e->survey->chips).count)
			return rail->port;
	}
	return NULL;
}

static void blame_cable(struct symptom *s, const struct port *plane)
{
	s->port = link_of(plane);
	s->place = place_of(plane);
	s->host = NULL;
	s->is_absence = false;
	s->part = PART_CABLE;
	say(s, "; that is a plane of this very cable, which has never come up");
	advise(s,
	       "Reseat the cable at both ends, and replace it if the plane stays down" OR_RETIRE);
}

/* One symptom for a leader and those that share its cause. */
static void report_short_hosts(const struct evidence *e, size_t leader,
			       struct symptoms *symptoms)
{
	const struct shape *shape = &e->survey->shape;
	const struct short_host *first = NULL;
	struct symptom *s = NULL;
	bool are_all_new = true;

	for (size_t i = leader; i < shape->n_short_hosts; i++) {
		const struct short_host *h = &shape->short_hosts[i];

		if (h->leader != leader || is_excused(e, h->host))
			continue;
		if (!s) {
			first = h;
			s = add_oddity(
				symptoms, WARNING,
				link_of(h->host->rails->port),
				"Check first that no adapter of this host has another name, "
				"and then the missing rail's adapter and cable" OR_RETIRE);
			s->is_absence = true;
			s->host = h->host->rails->port->node;
			s->part = PART_HOST;
		}
		are_all_new &= has_just_arrived(e, h->host);
		*PUSH(&s->affected) = h->host->rails->port;
		for_each_rail(rail, h->host)
			*PUSH(&s->also_touched) = rail->port->node;
	}
	if (!s)
		return;
	word_short_hosts(s, first);
	if (!s->affected.count && cable_with_gaps(e, first))
		blame_cable(s, cable_with_gaps(e, first));
	/* Rails come up one after another, but the host takes no job meanwhile. */
	if (are_all_new) {
		s->severity = INFO;
		s->part = NO_PART;
		advise(s,
		       "Wait; this becomes a warning if no other rail comes up.");
	}
}

static void report_crossed(const struct shape *shape, struct symptoms *symptoms)
{
	struct symptom *s = NULL;

	for (size_t i = 0; i < shape->n_crossed; i++) {
		const struct crossed_rail *c = &shape->crossed[i];

		if (s && c[-1].rail->host == c->rail->host) {
			say(s, "; ");
			*PUSH(&s->also_touched) = c->rail->port->node;
			*PUSH(&s->affected) = c->rail->port;
		} else {
			s = add_oddity(
				symptoms, INFO, link_of(c->rail->port),
				"Check the names first: HCA-n and mlx5_n need not be the same slot in every host. "
				"If they are, drain the host, and cable its rails as its neighbours' are.");
			s->moves_cable = true;
			say(s,
			    "by their names, the rails of \"%s\" are crossed: ",
			    host_name(c->rail->port->node).s);
		}
		say_rail(s, c->rail);
		say(s, " is on %s, where %zu of its peers have ",
		    node_text(leaf_of(c->rail)).s, c->n_usual);
		say_rail(s, c->usual);
	}
}

static void say_unreached(struct symptom *s, const struct short_switch *low)
{
	size_t named = low->n_unreached > SWITCHES_TO_NAME ? SWITCHES_TO_NAME :
							     low->n_unreached;

	for (size_t i = 0; i < named; i++)
		say(s, "%s%s",
		    !i			      ? "" :
		    i + 1 == low->n_unreached ? " or " :
						", ",
		    node_text(low->unreached[i]).s);
	if (named < low->n_unreached)
		say(s, " or %zu more", low->n_unreached - named);
}

static void report_short_switch(const struct evidence *e,
				const struct short_switch *low,
				struct symptoms *symptoms)
{
	struct symptom *s;

	if (is_accepted_at(e, low->node->ports) ||
	    has_retired_link(e, low->node))
		return;
	s = add_oddity(
		symptoms, INFO, low->node->ports,
		"Look for uplinks that are unplugged, dead or on the wrong switch" OR_RETIRE);
	s->is_absence = true;
	s->part = PART_CABLE;
	say(s, "%s has ", node_text(low->node).s);
	if (low->n_uplinks < low->usual) {
		s->weight = 1 - (double)low->n_up / (double)low->usual;
		say(s,
		    "%zu of %zu uplinks, the number that %zu of its %zu peers have",
		    low->n_up, low->usual, low->n_usual, low->n_peers);
		if (low->n_unreached)
			say(s, ", and has ");
	}
	if (!low->n_unreached)
		return;
	say(s, "no uplink to ");
	say_unreached(s, low);
	say(s, ", which at least four in five of its peers reach");
}

/* Whether an [expect] rule or a mark says what rate a link is to have. */
static bool has_own_rate(const struct evidence *e, const bool *ruled,
			 const struct port *port)
{
	return accepted_rate(e->marks, place_of(port), e->scope.until).width ||
	       ruled[port->node->index] || ruled[port->peer->node->index];
}

static void report_slow(const struct slow_links *slow,
			const struct ports *ports, struct symptoms *symptoms)
{
	struct symptom *s = add_oddity(
		symptoms, INFO, ports->list[0],
		"See whether the cable is of the same kind as the others, and what both ports have enabled.");

	s->blames_cable = true;
	if (ports->count == 1)
		say(s, "the link runs");
	else
		say(s, "%zu links of %s run", ports->count,
		    node_text(s->port->node).s);
	say(s, " at %s, where %zu of the %zu like %s run at %s",
	    rate_text(link_rate(s->port)).s, slow->n_usual, slow->n_alike,
	    ports->count == 1 ? "it" : "them", rate_text(slow->usual).s);
	for (size_t i = 0; ports->count > 1 && i < ports->count; i++) {
		*PUSH(&s->affected) = ports->list[i];
		*PUSH(&s->also_touched) = ports->list[i]->peer->node;
	}
}

static void report_all_slow(const struct evidence *e, struct symptoms *symptoms)
{
	const struct shape *shape = &e->survey->shape;
	bool *ruled = find_ruled(e->snapshot);

	for (size_t i = 0; i < shape->n_slow; i++) {
		const struct slow_links *slow = &shape->slow[i];
		struct ports ports = { 0 };

		for (size_t k = 0; k < slow->n_ports; k++)
			if (!has_own_rate(e, ruled, slow->ports[k]))
				*PUSH(&ports) = slow->ports[k];
		if (ports.count)
			report_slow(slow, &ports, symptoms);
		free(ports.list);
	}
	free(ruled);
}

/* Port 0 of a switch, or the first cabled port of an adapter. */
static const struct port *port_for(const struct node *node)
{
	for (unsigned int i = 0; i < node_ports(node); i++)
		if (!node->ports[i].num || port_is_cabled(&node->ports[i]))
			return &node->ports[i];
	return node->ports;
}

static void report_firmware(const struct odd_firmware *odd,
			    struct symptoms *symptoms)
{
	const struct node *first = odd->nodes[0];
	const struct port *port = port_for(first);
	struct symptom *s = add_oddity(
		symptoms, INFO, port_is_cabled(port) ? link_of(port) : port,
		"Leave the cables; bring the firmware in line at the next maintenance.");

	s->is_remark = true;
	s->host = first->info.kind == HOST ? first : NULL;
	if (odd->n_nodes == 1)
		say(s, "%s has", node_text(first).s);
	else
		say(s, "%zu %s have", odd->n_nodes,
		    first->info.kind == SWITCH ? "switches" : "adapters");
	say(s, " firmware %s, where %zu of the %zu of that model have %s",
	    first->report->firmware, odd->n_usual, odd->n_alike, odd->usual);
	for (size_t i = 0; odd->n_nodes > 1 && i < odd->n_nodes; i++) {
		*PUSH(&s->affected) = port_for(odd->nodes[i]);
		*PUSH(&s->also_touched) = odd->nodes[i];
	}
}

void find_misshapen(const struct evidence *e, struct symptoms *symptoms)
{
	const struct shape *shape = &e->survey->shape;

	for (size_t i = 0; i < shape->n_short_hosts; i++)
		if (shape->short_hosts[i].leader == i)
			report_short_hosts(e, i, symptoms);
	report_crossed(shape, symptoms);
	for (size_t i = 0; i < shape->n_short_switches; i++)
		report_short_switch(e, &shape->short_switches[i], symptoms);
	/* Without a collector, the rules for rates are not known. */
	if (shape->n_slow && e->snapshot->status)
		report_all_slow(e, symptoms);
	for (size_t i = 0; i < shape->n_firmware; i++)
		report_firmware(&shape->firmware[i], symptoms);
}

/* `siblings` has, by the index of a stand-in, a named adapter of its host. */
static void add_siblings(struct symptom *s, const struct node *const *siblings)
{
	struct nodes touched = { 0 };

	add_touched(&touched, s);
	for_each_in(node, &touched)
		if (siblings[(*node)->index])
			*PUSH(&s->also_touched) = siblings[(*node)->index];
	free(touched.list);
	if (port_is_cabled(s->port) && siblings[s->port->peer->node->index])
		say(s, "; by its place, the adapter is a rail of \"%s\"",
		    host_name(siblings[s->port->peer->node->index]).s);
}

void add_hosts_of_stand_ins(const struct evidence *e, struct symptoms *symptoms)
{
	const struct shape *shape = &e->survey->shape;
	const struct node **siblings;

	if (!shape->n_stand_ins)
		return;
	siblings = NEW_ARRAY(const struct node *, e->snapshot->fabric.count);
	for (size_t i = 0; i < shape->n_stand_ins; i++)
		siblings[shape->stand_ins[i].adapter->index] =
			shape->stand_ins[i].sibling;
	for_each_in(s, symptoms)
		add_siblings(s, siblings);
	free(siblings);
}
