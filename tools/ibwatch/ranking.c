// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "ranking.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *a, const void *b, void *context)
{
	const struct ranking *r = context;
	const struct rank *x = a, *y = b;
	int order = COMPARE(y->result.value, x->result.value);

	if (isnan(x->result.value) != isnan(y->result.value))
		return isnan(x->result.value) ? 1 : -1;
	if (order)
		return r->lowest_first ? -order : order;
	return port_order(x->port, y->port);
}

static struct rank rank_of(const struct ranking *r, const struct port *port)
{
	struct inputs inputs;

	inputs_of_port(&inputs, &r->group, port);
	return (struct rank){ port,
			      metric_value(&r->group, r->metric, &inputs) };
}

void ranking_update(struct ranking *r, const struct snapshot *snapshot)
{
	free(r->ranks);
	r->ranks = NULL;
	r->count = 0;
	for_each_chosen_port(port, snapshot) {
		struct rank here, there;

		if (!port_is_up(port) ||
		    !port_speaks_for_cable(snapshot, port) ||
		    !(strcasestr(port->node->name, r->filter) ||
		      strcasestr(port->peer->node->name, r->filter)))
			continue;
		here = rank_of(r, port);
		there = rank_of(r, port->peer);
		*APPEND(r->ranks, r->count) =
			by_value(&here, &there, r) <= 0 ? here : there;
	}
	if (r->count)
		qsort_r(r->ranks, r->count, sizeof(*r->ranks), by_value, r);
}

bool ranking_load(struct ranking *r, struct call *call)
{
	const struct query query = { call->operands, call->n_operands,
				     .counters = "all" };

	snapshot_free(&call->snapshot);
	if (!snapshot_load(&call->snapshot, need_client(call), &query))
		return false;
	ranking_update(r, &call->snapshot);
	return true;
}

struct phrase result_text(struct result result)
{
	struct phrase w = value_text(result.value);

	if (result.saturated && !isnan(result.value))
		stpcpy(w.s + strlen(w.s), "+");
	return w;
}
