// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plot.h"

#define STEPS 96

struct step {
	uint64_t amount[2][N_COUNTERS];
	int outages;
	unsigned int flags;
	bool used;
};

static json_t *step_json(const struct step *step, int number, int near)
{
	const uint64_t *ours = step->amount[near],
		       *theirs = step->amount[!near];

	return json_pack(
		"{si so so si so}", "step", number, "port",
		counters_json(ours, counters_nonzero(ours, ERROR_COUNTERS)),
		"peer",
		counters_json(theirs, counters_nonzero(theirs, ERROR_COUNTERS)),
		"outages", step->outages, "flags", flags_json(step->flags));
}

json_t *plot_json(const struct evidence *e, const struct port *port)
{
	const struct cable *cable = cable_at(e, port);
	int64_t width = (e->snapshot->now - e->since) / STEPS + 1;
	struct step steps[STEPS] = { 0 };
	json_t *list = json_array();

	for_each_incident(i, cable) {
		int64_t at = ((i->outage ? i->from : i->to) - e->since) / width;
		struct step *step = &steps[at < 0     ? 0 :
					   at < STEPS ? at :
							STEPS - 1];

		step->used = true;
		step->outages += i->outage;
		step->flags |= i->flags;
		for_each_counter(c, ERROR_COUNTERS)
			step->amount[i->end][c] += i->amount[c];
	}
	for (int i = 0; i < STEPS; i++)
		if (steps[i].used)
			json_array_append_new(
				list, step_json(&steps[i], i,
						port != cable->ends[0]));
	return json_pack("{so so so so si so}", "port", port_json(port), "peer",
			 port_json(port->peer), "from", time_json(e->since),
			 "to", time_json(e->snapshot->now), "n_steps", STEPS,
			 "steps", list);
}
