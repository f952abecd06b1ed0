// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Pairs the cables of a plan with those of the fabric, and tells the rest. */
#include <inttypes.h>
#include <stdlib.h>

#include "command.h"
#include "plan.h"
#include "tools/client/health.h"
#include "tools/util/files.h"

#define WITH_GUID "\"%s\" port %u (0x%016" PRIx64 ")"

struct difference {
	const char *kind;
	const struct port *port; /* in the fabric, if it is there */
	const struct port *peer, *planned_peer; /* either may be NULL */
};

struct comparison {
	struct fabric *plan, *live;
	struct difference *differences;
	size_t count;
};

/* In both fabrics, each port has a flag: its cable is accounted for. */
static bool *settled(const struct port *port)
{
	return (bool *)port->node->own + port->num;
}

static void add_flags(struct fabric *fabric)
{
	for_each_node(node, fabric) {
		free(node->own);
		node->own = NEW_ARRAY(bool, node->info.last_port + 1U);
	}
}

static struct port *counterpart(struct fabric *fabric, const struct port *port)
{
	return node_port(fabric_find(fabric, port->node->info.guid), port->num);
}

/* The live cable at a planned port, unless that is accounted for. */
static struct port *live_at(const struct comparison *c, struct port *planned)
{
	struct port *port = counterpart(c->live, planned);

	return port && port_is_up(port) && !*settled(port) ? port : NULL;
}

/* Accounts for a planned cable, a live one, or both. kind may be NULL. */
static void settle(struct comparison *c, const char *kind, struct port *planned,
		   struct port *live)
{
	if (planned)
		*settled(planned) = *settled(planned->peer) = true;
	if (live)
		*settled(live) = *settled(live->peer) = true;
	if (kind)
		*APPEND(c->differences, c->count) =
			(struct difference){ kind, live ? live : planned,
					     live ? live->peer : NULL,
					     planned ? planned->peer : NULL };
}

/* The ends of a plan may differ, as FDR10 and QDR do; the lower one counts. */
static struct rate planned_rate(const struct port *end)
{
	struct rate a = port_rate(end), b = port_rate(end->peer);

	return !a.speed || (b.speed && rate_bps(b) < rate_bps(a)) ? b : a;
}

static void match_same(struct comparison *c, struct port *planned)
{
	struct port *live = live_at(c, planned);
	double bps;

	if (!live || live->peer != counterpart(c->live, planned->peer))
		return;
	bps = rate_bps(port_rate(live));
	settle(c,
	       bps > 0 && bps < rate_bps(planned_rate(planned)) ? "slower" :
								  NULL,
	       planned, live);
}

static void match_replaced_peer(struct comparison *c, struct port *planned)
{
	struct port *live = live_at(c, planned), *gone = planned->peer;
	const struct node *old = fabric_find(c->live, gone->node->info.guid);

	if (live && !(old && old->present) &&
	    !counterpart(c->plan, live->peer) &&
	    live->peer->node->info.kind == gone->node->info.kind &&
	    (gone->node->info.kind != SWITCH || live->peer->num == gone->num))
		settle(c, "replaced", planned, live);
}

static void match_replaced(struct comparison *c, struct port *planned)
{
	match_replaced_peer(c, planned);
	if (!*settled(planned))
		match_replaced_peer(c, planned->peer);
}

static void match_moved(struct comparison *c, struct port *planned)
{
	struct port *live = live_at(c, planned);

	if (live)
		settle(c, "moved", planned, live);
}

/* It is hosts that move between switch ports, so their end is tried first. */
static void match_moved_host(struct comparison *c, struct port *planned)
{
	match_moved(c, planned->peer);
}

/* Whether the SM can see that this port has no such cable. */
static bool is_in_sight(struct fabric *live, const struct port *planned)
{
	const struct port *port = counterpart(live, planned);

	return port && port->state != LINK_UNREACHABLE;
}

static void match_nothing(struct comparison *c, struct port *planned)
{
	bool seen = is_in_sight(c->live, planned) ||
		    is_in_sight(c->live, planned->peer);

	settle(c, seen ? "missing" : "unreachable", planned, NULL);
}

static int by_port(const void *a, const void *b)
{
	return port_order(((const struct difference *)a)->port,
			  ((const struct difference *)b)->port);
}

static void compare(struct comparison *c)
{
	static void (*const passes[])(struct comparison *, struct port *) = {
		match_same,  match_replaced, match_moved_host,
		match_moved, match_nothing,
	};

	add_flags(c->plan);
	add_flags(c->live);
	for (size_t i = 0; i < ARRAY_SIZE(passes); i++)
		for_each_node(node, c->plan)
			for_each_port(port, node)
				if (port->peer && !*settled(port) &&
				    port_leads(port, port->peer))
					passes[i](c, port);
	for_each_node(node, c->live)
		for_each_port(port, node)
			if (port_is_up(port) && !*settled(port) &&
			    port_leads(port, port->peer))
				settle(c, "extra", NULL, port);
	SORT(c->differences, c->count, by_port);
}

static char *summarise(const struct difference *d)
{
	struct port_phrase port = port_text(d->port), peer = port_text(d->peer);
	struct port_phrase planned = port_text(d->planned_peer);

	if (!d->peer || !d->planned_peer)
		return format("%s to %s", port.s, d->peer ? peer.s : planned.s);
	if (!strcmp(d->kind, "slower"))
		return format("%s to %s is %s, planned %s", port.s, peer.s,
			      rate_text(port_rate(d->port)).s,
			      rate_text(planned_rate(d->planned_peer)).s);
	if (!strcmp(d->kind, "moved"))
		return format("%s goes to %s, planned %s", port.s, peer.s,
			      planned.s);
	return format("%s has a new %s, " WITH_GUID ", in place of " WITH_GUID,
		      port.s,
		      d->peer->node->info.kind == SWITCH ? "switch" : "adapter",
		      d->peer->node->name, d->peer->num,
		      d->peer->node->info.guid, d->planned_peer->node->name,
		      d->planned_peer->num, d->planned_peer->node->info.guid);
}

static void print(const struct difference *d, bool json)
{
	char *summary = summarise(d);

	if (json)
		emit(json_pack(
			"{ss ss so so so so so ss}", "type", "difference",
			"kind", d->kind, "port", port_json(d->port), "peer",
			port_json(d->peer), "planned_peer",
			port_json(d->planned_peer), "rate",
			d->peer ? rate_json(port_rate(d->port)) : json_null(),
			"planned_rate",
			d->planned_peer ?
				rate_json(planned_rate(d->planned_peer)) :
				json_null(),
			"summary", summary));
	else
		printf("%s%-12s%s%s\n", paint(YELLOW), d->kind, paint(PLAIN),
		       summary);
	free(summary);
}

static int run(struct call *call)
{
	const char *path = call->operands[0];
	struct fabric plan = { .without_counters = true };
	struct comparison c = { .plan = &plan };
	struct buf text = { 0 };
	struct fault fault;

	if (!read_text_file(path, PLAN_SIZE_LIMIT, &text, &fault) ||
	    !plan_parse(&plan, path, buf_text(&text), &fault))
		die("%s", fault.text);
	buf_free(&text);
	c.live = &need_snapshot(call, &(struct query){ .counters = "none" })
			  ->fabric;
	if (!topology_is_current(call->snapshot.status, &fault))
		die("%s", fault.text);
	compare(&c);
	for (size_t i = 0; i < c.count; i++)
		print(&c.differences[i], call->json);
	free(c.differences);
	fabric_free(&plan);
	return c.count ? EXIT_WARNING : EXIT_FINE;
}

const struct command diff_command = {
	.name = "diff",
	.operands = "PLAN",
	.min_operands = 1,
	.max_operands = 1,
	.answers = "How does the cabling differ from an ibnetdiscover file?",
	.example = "topology > plan.txt; ibwatch diff plan.txt",
	.run = run,
};
