// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Links that are slower than their like, and devices with unusual firmware. */
#include "shape.h"
#include "tools/names/order.h"
#include "tools/util/fail.h"

/* Fewer devices of one model than this do not show what is usual. */
#define FEWEST_DEVICES 5

typedef int compare_fn(const void *, const void *);

/* Items in a row of a sorted array. */
struct run {
	size_t first, count;
};

/* The items from `first` on that are equal to it, up to `end`. */
static struct run run_from(const void *items, size_t size, size_t first,
			   size_t end, compare_fn *compare)
{
	const char *bytes = items;
	size_t next = first + 1;

	while (next < end &&
	       !compare(bytes + first * size, bytes + next * size))
		next++;
	return (struct run){ first, next - first };
}

/* Those of some like items that have the usual value. There may be none. */
static struct run usual_run(const void *items, size_t size, struct run alike,
			    compare_fn *by_value)
{
	size_t end = alike.first + alike.count;
	struct run run = { alike.first };

	while (run.first + run.count < end) {
		run = run_from(items, size, run.first + run.count, end,
			       by_value);
		if (is_four_in_five(run.count, alike.count))
			return run;
	}
	return (struct run){ 0 };
}

/*
 * Links are alike if they join the same models, and either the same tiers or
 * corresponding rails of one family. A storage rail may be slower by design.
 */
struct rated_link {
	const struct port *port; /* the leading end */
	const struct rail *rail; /* NULL for a trunk */
	uint64_t ends; /* the model and tier of each end, the lesser first */
	double bps;
};

static int by_kind_of_link(const void *x, const void *y)
{
	const struct rated_link *a = x, *b = y;

	if (a->ends != b->ends)
		return COMPARE(a->ends, b->ends);
	if (!a->rail || !b->rail)
		return COMPARE(!a->rail, !b->rail);
	if (a->rail->host->family != b->rail->host->family)
		return COMPARE(a->rail->host->family, b->rail->host->family);
	return rail_order(a->rail, b->rail);
}

static int by_bps(const void *x, const void *y)
{
	const struct rated_link *a = x, *b = y;

	return COMPARE(a->bps, b->bps);
}

static int by_kind_and_bps(const void *x, const void *y)
{
	const struct rated_link *a = x, *b = y;
	int order = by_kind_of_link(a, b);

	order = order ? order : by_bps(a, b);
	if (!order && a->port->node != b->port->node)
		return COMPARE(a->port->node->index, b->port->node->index);
	return order ? order : COMPARE(a->port->num, b->port->num);
}

static uint64_t kind_of_end(const struct switch_graph *g,
			    const struct port *end)
{
	uint32_t s = switch_of(g, end);

	return (uint64_t)end->node->info.device << 16 |
	       (s == NO_SWITCH ? 0 : (uint16_t)g->switches[s].tier);
}

/* A link that fails the link check is known to be slow, and is left out. */
static bool rate_link(const struct shape *shape, const struct switch_graph *g,
		      const struct outlet *outlet, struct rated_link *link)
{
	const struct port *port = outlet->port;
	uint64_t a, b;

	if (!outlet->is_up || port->rate_check.reason ||
	    port->peer->node == port->node || !port_leads(port, port->peer))
		return false;
	a = kind_of_end(g, port);
	b = kind_of_end(g, port->peer);
	*link = (struct rated_link){ port, rail_behind(&shape->rails, port),
				     a < b ? a << 32 | b : b << 32 | a,
				     rate_bps(link_rate(port)) };
	return link->bps > 0 && (link->rail || outlet->to != NO_SWITCH);
}

static void check_like_links(struct shape *shape,
			     const struct rated_link *links, struct run alike)
{
	struct run usual = usual_run(links, sizeof(*links), alike, by_bps);
	struct slow_links *slow = NULL;

	if (alike.count < FEWEST_PEERS)
		return;
	for (size_t i = alike.first; i < usual.first; i++) {
		if (!slow || links[i].port->node != links[i - 1].port->node ||
		    by_bps(&links[i], &links[i - 1])) {
			slow = APPEND(shape->slow, shape->n_slow);
			slow->usual = link_rate(links[usual.first].port);
			slow->n_usual = usual.count;
			slow->n_alike = alike.count;
		}
		*APPEND(slow->ports, slow->n_ports) = links[i].port;
	}
}

void find_slow_links(struct shape *shape, const struct switch_graph *g)
{
	struct rated_link *links = NEW_ARRAY(struct rated_link, g->n_outlets);
	bool rates_differ = false;
	size_t n = 0;

	for (uint32_t o = 0; o < g->n_outlets; o++)
		if (rate_link(shape, g, &g->outlets[o], &links[n]))
			rates_differ |= by_bps(&links[n++], links) != 0;
	if (rates_differ)
		SORT(links, n, by_kind_and_bps);
	for (size_t i = 0; rates_differ && i < n;) {
		struct run alike =
			run_from(links, sizeof(*links), i, n, by_kind_of_link);

		check_like_links(shape, links, alike);
		i += alike.count;
	}
	free(links);
}

/* Boards with one chip but another PSID, such as an OEM's, have their own releases. */
static int by_model(const void *x, const void *y)
{
	const struct node *a = *(const struct node *const *)x,
			  *b = *(const struct node *const *)y;
	int order = COMPARE(a->info.device, b->info.device);

	return order ? order : strcmp(a->report->psid, b->report->psid);
}

static int by_firmware(const void *x, const void *y)
{
	return strcmp((*(const struct node *const *)x)->report->firmware,
		      (*(const struct node *const *)y)->report->firmware);
}

static int by_model_and_firmware(const void *x, const void *y)
{
	int order = by_model(x, y);

	return order ? order : by_firmware(x, y);
}

static int by_node(const void *a, const void *b)
{
	return node_order(*(const struct node *const *)a,
			  *(const struct node *const *)b);
}

static void check_model(struct shape *shape, const struct node **nodes,
			struct run alike)
{
	struct run usual = usual_run(nodes, sizeof(*nodes), alike, by_firmware);
	size_t end = alike.first + alike.count;

	if (alike.count < FEWEST_DEVICES || !usual.count)
		return;
	for (size_t i = alike.first; i < end;) {
		struct run run =
			run_from(nodes, sizeof(*nodes), i, end, by_firmware);
		struct odd_firmware odd = {
			.usual = nodes[usual.first]->report->firmware,
			.n_usual = usual.count,
			.n_alike = alike.count,
		};

		i += run.count;
		if (run.first == usual.first)
			continue;
		for (size_t k = run.first; k < i; k++)
			*APPEND(odd.nodes, odd.n_nodes) = nodes[k];
		SORT(odd.nodes, odd.n_nodes, by_node);
		*APPEND(shape->firmware, shape->n_firmware) = odd;
	}
}

void find_odd_firmware(struct shape *shape, const struct fabric *fabric)
{
	const struct node **nodes =
		NEW_ARRAY(const struct node *, fabric->count);
	size_t n = 0;

	for_each_node(node, fabric)
		if (node->present && node->report && node->report->firmware[0])
			nodes[n++] = node;
	SORT(nodes, n, by_model_and_firmware);
	for (size_t i = 0; i < n;) {
		struct run alike =
			run_from(nodes, sizeof(*nodes), i, n, by_model);

		check_model(shape, nodes, alike);
		i += alike.count;
	}
	free(nodes);
}
