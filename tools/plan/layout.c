// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "layout.h"

#include <inttypes.h>

#include "resolve.h"
#include "tools/names/selection.h"
#include "tools/util/phrases.h"

#define FAULTS_TO_TELL 10

/* A node's own block. */
struct planned {
	bool by_name;
	struct planned_port {
		const struct plan_cable *said_by; /* only while it is laid out */
		const char *location; /* or NULL */
	} ports[]; /* by number */
};

static void add_fault(struct layout *l, const struct fault *fault)
{
	if (l->n_faults++ < FAULTS_TO_TELL)
		texts_add(&l->faults, "%s", fault->text);
}

/* From all that the plan says of one node. Returns how many ports it has. */
static size_t add_node(struct fabric *fabric, const struct resolved *said,
		       size_t n)
{
	const struct resolved *best = said;
	bool by_name = true;
	uint8_t last_port = 0;
	struct node_info info;
	struct node *node;

	for (const struct resolved *r = said; r < said + n; r++) {
		best = r->info.last_port > best->info.last_port ? r : best;
		last_port = r->num > last_port ? r->num : last_port;
		by_name &= r->by_name;
	}
	info = best->info;
	if (last_port > info.last_port)
		info.last_port = last_port;
	if (!info.kind)
		info.kind = last_port > 2 ? SWITCH : HOST;
	node = must(fabric_add(fabric, &info));
	node->name = format("%s", best->name);
	node->present = true;
	node->own = must(calloc(1, sizeof(struct planned) +
					   (info.last_port +
					    1U) * sizeof(struct planned_port)));
	((struct planned *)node->own)->by_name = by_name;
	return info.last_port;
}

static bool add_nodes(struct fabric *fabric, const struct resolved *ends,
		      size_t n_ends)
{
	struct resolved *all = NEW_ARRAY(struct resolved, n_ends);
	size_t n = 0, ports = 0;

	for (size_t i = 0; i < n_ends; i++)
		if (ends[i].name)
			all[n++] = ends[i];
	SORT(all, n, by_guid);
	for (size_t i = 0, next; i < n && ports <= PLAN_PORTS_LIMIT; i = next) {
		for (next = i; next < n && !by_guid(&all[i], &all[next]);)
			next++;
		ports += add_node(fabric, &all[i], next - i);
	}
	fabric_sort(fabric);
	free(all);
	return ports <= PLAN_PORTS_LIMIT;
}

static struct planned_port *planned(const struct port *port)
{
	return &((struct planned *)port->node->own)->ports[port->num];
}

/* The layout keeps a copy, since it may outlive the plan. */
static void locate(struct layout *l, const struct port *port,
		   const char *location)
{
	if (!location || planned(port)->location)
		return;
	planned(port)->location = *PUSH(&l->locations) = copy_text(location);
}

/* One file's free port may have a cable in another: plans add up. */
static bool agrees(const struct port *port, const struct port *peer,
		   const struct plan_cable *c, struct fault *fault)
{
	const struct plan_cable *before = planned(port)->said_by;

	if (port == peer)
		return fail_at(fault, c->origin, "%s is cabled to itself",
			       port_text(port).s);
	if (!port->peer || port->peer == peer)
		return true;
	return fail_at(fault, c->origin,
		       "%s goes to %s, but %s:%u has it go to %s",
		       port_text(port).s, port_text(peer).s,
		       before->origin.path, before->origin.line,
		       port_text(port->peer).s);
}

static bool add_cable(struct layout *l, const struct plan_cable *c,
		      const struct resolved *ends, struct fault *fault)
{
	struct port *p[2];

	for (int i = 0; i < 2; i++)
		p[i] = ends[i].name ? node_port(fabric_find(&l->fabric,
							    ends[i].info.guid),
						ends[i].num) :
				      NULL;
	if (p[0] && !p[1] && !p[0]->listed) {
		p[0]->listed = true;
		p[0]->state = LINK_DOWN;
	}
	if (!p[0] || !p[1])
		return true;
	if (!agrees(p[0], p[1], c, fault) || !agrees(p[1], p[0], c, fault))
		return false;
	for (int i = 0; i < 2; i++) {
		/* Its ends may differ, as FDR10 and QDR do; the lower one counts. */
		if (!p[i]->info.speed ||
		    (c->rate.speed &&
		     rate_bps(c->rate) < rate_bps(port_rate(p[i])))) {
			p[i]->info.width = c->rate.width;
			p[i]->info.speed = c->rate.speed;
		}
		if (ends[i].port_guid)
			p[i]->info.guid = ends[i].port_guid;
		p[i]->peer = p[!i];
		p[i]->listed = true;
		p[i]->state = LINK_UP;
		planned(p[i])->said_by = c;
		locate(l, p[i], c->ends[i].location);
	}
	return true;
}

void lay_out(struct layout *l, const struct plan *plan,
	     const struct fabric *fabric, bool is_sketch)
{
	struct resolved *ends = NEW_ARRAY(struct resolved, 2 * plan->count);
	struct resolver resolver = { .is_sketch = is_sketch };
	struct fault fault;
	bool fits;

	*l = (struct layout){ { .without_counters = true }, plan->is_whole };
	index_names(&resolver.names, fabric);
	for (size_t i = 0; i < plan->count; i++) {
		if (resolve_cable(&resolver, &plan->cables[i], &ends[2 * i],
				  &fault))
			continue;
		add_fault(l, &fault);
		free(ends[2 * i].name);
		ends[2 * i].name = NULL;
	}
	fits = add_nodes(&l->fabric, ends, 2 * plan->count);
	if (!fits) {
		fail(&fault, "the plan has more than %d ports",
		     PLAN_PORTS_LIMIT);
		add_fault(l, &fault);
	}
	for (size_t i = 0; i < plan->count; i++) {
		if (fits &&
		    !add_cable(l, &plan->cables[i], &ends[2 * i], &fault))
			add_fault(l, &fault);
		free(ends[2 * i].name);
		free(ends[2 * i + 1].name);
	}
	if (l->n_faults > FAULTS_TO_TELL)
		texts_add(&l->faults, "and so on, for %zu more lines",
			  l->n_faults - FAULTS_TO_TELL);
	l->is_whole &= !l->n_faults;
	name_index_free(&resolver.names);
	free(ends);
}

void layout_free(struct layout *l)
{
	fabric_free(&l->fabric);
	texts_free(&l->faults);
	texts_free(&l->locations);
}

/* A location that several ports have, and no other, is that of the whole node. */
static const char *node_location(struct node *node)
{
	const char *common = NULL;
	size_t n = 0;

	for_each_port(port, node) {
		const char *location = planned(port)->location;

		if (location && common && strcmp(location, common) != 0)
			return NULL;
		common = location ? location : common;
		n += !!location;
	}
	return n > 1 ? common : NULL;
}

const char *planned_location(const struct layout *l, const struct port *port)
{
	struct node *node =
		port ? fabric_find(&l->fabric, port->node->info.guid) : NULL;
	const struct port *same = node ? node_port(node, port->num) : NULL;

	if (same && planned(same)->location)
		return planned(same)->location;
	return node ? node_location(node) : NULL;
}

bool is_planned_by_name(const struct node *node)
{
	return ((const struct planned *)node->own)->by_name;
}

json_t *planned_port_json(const struct port *port)
{
	json_t *json = port_json(port);

	if (port && guid_is_made_up(port->node->info.guid))
		json_object_set_new(json, "guid", json_null());
	return json;
}

char *node_with_guid(const struct node *node)
{
	return guid_is_made_up(node->info.guid) ?
		       format("\"%s\"", short_name(node).s) :
		       format("\"%s\" (0x%016" PRIx64 ")", short_name(node).s,
			      node->info.guid);
}
