// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plot.h"

static struct column *column_at(struct plot *p, int64_t time)
{
	int64_t at =
		(time - p->since) / ((p->until - p->since) / PLOT_STEPS + 1);

	return &p->steps[at < 0 ? 0 : at < PLOT_STEPS ? at : PLOT_STEPS - 1];
}

void plot_add_facts(struct plot *p, const struct facts *facts)
{
	int own = end_of_place(&facts->place, port_end(p->port));

	for (int end = 0; end < 2; end++) {
		const struct rises rises =
			rises_between(&facts->rises[end], p->since, p->until);

		for_each_in(r, &rises) {
			struct column *step = column_at(p, r->time);

			step->has_events = true;
			step->flags |= r->flags;
			step->amount[end != own][r->counter] += r->amount;
		}
	}
	for_each_in(down, &facts->spans[IS_DOWN]) {
		if (down->from.time >= p->since &&
		    down->from.time <= p->until) {
			column_at(p, down->from.time)->has_events = true;
			column_at(p, down->from.time)->outages++;
		}
	}
}

static void add_phy(struct phy_sample *sum, struct phy_sample s)
{
	sum->bits += s.bits;
	sum->raw_errors += s.raw_errors;
	sum->effective_errors += s.effective_errors;
	if (s.temperature != 0 &&
	    (sum->temperature == 0 || s.temperature > sum->temperature))
		sum->temperature = s.temperature;
}

/* A sample stands for each of the columns that it reaches into. */
static void take_step(const struct step *step, void *context)
{
	struct plot *p = context;

	for (struct column *c = column_at(p, step->from);
	     c <= column_at(p, step->to); c++) {
		for (int end = 0; end < 2; end++) {
			struct traffic_sample t = { 0 };

			if (step->series == PHY_SERIES)
				add_phy(&c->phy[end],
					phy_at(step, p->ends[end]));
			else
				t = traffic_at(step, p->ends[end]);
			if (t.rate.width)
				traffic_add(&c->traffic[end], &c->ms[end], &t,
					    (double)(step->to - step->from));
		}
	}
}

void plot_add_samples(struct plot *p, struct database *db,
		      const struct inventory *inv)
{
	const struct known_cable *cable =
		port_is_cabled(p->port) ? inventory_cable(inv, p->port) : NULL;

	if (!cable)
		return;
	p->ends[0] = port_end_index(inv, p->port);
	p->ends[1] = port_end_index(inv, p->port->peer);
	for (enum series_kind series = 0; series < N_SERIES; series++)
		steps_read(db,
			   &(struct step_filter){ series, p->since, p->until,
						  cable, take_step, p });
}

static json_t *step_json(const struct column *step, int number)
{
	const uint64_t *ours = step->amount[0], *theirs = step->amount[1];

	return json_pack(
		"{si so so si so}", "step", number, "port",
		counters_json(ours, counters_nonzero(ours, ERROR_COUNTERS)),
		"peer",
		counters_json(theirs, counters_nonzero(theirs, ERROR_COUNTERS)),
		"outages", step->outages, "flags", flags_json(step->flags));
}

static json_t *sample_json(const struct column *step, int end)
{
	const struct phy_sample *phy = &step->phy[end];
	json_t *sample = json_object();

	if (step->ms[end] > 0)
		add_traffic_members(sample, &step->traffic[end]);
	if (phy->bits > 0) {
		json_object_set_new(sample, "raw_ber",
				    json_real(phy->raw_errors / phy->bits));
		json_object_set_new(
			sample, "effective_ber",
			json_real(phy->effective_errors / phy->bits));
	}
	if (phy->temperature != 0)
		json_object_set_new(sample, "temperature",
				    json_real(phy->temperature));
	return sample;
}

void plot_members(json_t *object, const struct plot *p)
{
	json_t *steps = json_array(), *samples = json_array();

	for (int i = 0; i < PLOT_STEPS; i++) {
		const struct column *step = &p->steps[i];

		if (step->has_events)
			json_array_append_new(steps, step_json(step, i));
		json_array_append_new(samples,
				      json_pack("[o o]", sample_json(step, 0),
						sample_json(step, 1)));
	}
	json_object_set_new(object, "n_steps", json_integer(PLOT_STEPS));
	json_object_set_new(object, "steps", steps);
	json_object_set_new(object, "samples", samples);
}
