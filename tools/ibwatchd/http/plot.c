// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "plot.h"
#include "tools/metrics/analysis.h"

#define SHORTEST_PLOT_MS 60000

static int64_t column_ms(const struct plot *p)
{
	return (p->until - p->from) / PLOT_STEPS + 1;
}

static struct column *column_at(struct plot *p, int64_t time)
{
	int64_t at = (time - p->from) / column_ms(p);

	return &p->steps[at < 0 ? 0 : at < PLOT_STEPS ? at : PLOT_STEPS - 1];
}

static int64_t start_of(const struct plot *p, const struct column *c)
{
	return p->from + (c - p->steps) * column_ms(p);
}

static bool is_down_throughout(const struct plot *p, const struct column *c)
{
	const struct time_span *down =
		span_at(&p->facts->spans[IS_DOWN], start_of(p, c));

	return down && down->to >= start_of(p, c + 1);
}

/* A reading whose time starts at `from` says nothing of a cable that is repaired later. */
static bool shows_reading(const struct plot *p, const struct column *c,
			  int64_t from)
{
	for_each_in(repair, &p->repairs)
		if (from < repair->time && repair->time < start_of(p, c + 1))
			return false;
	return !is_down_throughout(p, c);
}

static void keep_highest(float *highest, float value)
{
	*highest = fmaxf(*highest, value);
}

static void add_signal(struct plot *p, const struct signal *s, int end)
{
	int64_t from = s->at.time - s->interval_ms;

	if (s->down_code || s->at.time < p->since || from > p->until)
		return;
	keep_highest(&p->worst[end][s->ber], s->rate);
	for (struct column *c = column_at(p, from);
	     c <= column_at(p, s->at.time); c++)
		if (shows_reading(p, c, from))
			keep_highest(&c->notable[end][s->ber], s->rate);
}

/* A short history gets the width, but for a margin which shows that it starts there. */
static int64_t start_of_plot(const struct plot *p, int64_t begin)
{
	int64_t length = later((p->until - begin) / 8 * 9, SHORTEST_PLOT_MS);

	return begin > p->until ? p->since : later(p->since, p->until - length);
}

void plot_add_facts(struct plot *p, const struct facts *facts, int64_t begin)
{
	int own = end_of_place(&facts->place, port_end(p->port));

	p->facts = facts;
	p->from = start_of_plot(p, begin);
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
	for_each_in(s, &facts->signals)
		add_signal(p, s, s->end != own);
}

void plot_add_outage(struct plot *p, const struct outage *outage)
{
	struct column *step = column_at(p, outage->noticed.time);

	step->has_events = true;
	step->outages += outage->count;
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

static void take_phy(struct plot *p, const struct step *step, struct column *c,
		     int end)
{
	struct phy_sample s = phy_at(step, p->ends[end]);

	if (s.bits > 0)
		keep_highest(&p->worst[end][EFFECTIVE_BER],
			     s.effective_errors / s.bits);
	if (shows_reading(p, c, step->from))
		add_phy(&c->phy[end], s);
}

static void take_traffic(struct plot *p, const struct step *step,
			 struct column *c, int end)
{
	struct traffic_sample s = traffic_at(step, p->ends[end]);

	if (s.rate.width && !is_down_throughout(p, c))
		traffic_add(&c->traffic[end], &c->ms[end], &s,
			    (double)(step->to - step->from));
}

/* A sample stands for each of the columns that it reaches into. */
static void take_step(const struct step *step, void *context)
{
	struct plot *p = context;

	for (struct column *c = column_at(p, step->from);
	     c <= column_at(p, step->to); c++) {
		for (int end = 0; end < 2; end++) {
			if (step->series == PHY_SERIES)
				take_phy(p, step, c, end);
			else
				take_traffic(p, step, c, end);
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
						  p->ends, 2, take_step, p });
}

static json_t *step_json(const struct column *step, int number)
{
	const uint64_t *ours = step->amount[0], *theirs = step->amount[1];

	return json_pack(
		"{si so so sI so}", "step", number, "port",
		counters_json(ours, counters_nonzero(ours, ERROR_COUNTERS)),
		"peer",
		counters_json(theirs, counters_nonzero(theirs, ERROR_COUNTERS)),
		"outages", (json_int_t)step->outages, "flags",
		flags_json(step->flags));
}

static void add_rates(json_t *object, const float rates[N_BERS])
{
	static const char *const keys[N_BERS] = { "raw_ber", "effective_ber",
						  "symbol_ber" };

	for (int ber = 0; ber < N_BERS; ber++)
		if (rates[ber] > 0)
			json_object_set_new(object, keys[ber],
					    json_real(rates[ber]));
}

json_t *plot_worst_rates(const struct plot *p, int end)
{
	json_t *json = json_object();

	add_rates(json, p->worst[end]);
	return json;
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
	/* A single reading says more of its time than the mean of an hour. */
	add_rates(sample, step->notable[end]);
	if (phy->temperature != 0)
		json_object_set_new(sample, "temperature",
				    json_real(phy->temperature));
	return sample;
}

void plot_members(json_t *object, const struct plot *p)
{
	json_t *steps = json_array(), *samples = json_array();
	json_t *repairs = json_array();

	for_each_in(repair, &p->repairs)
		json_array_append_new(repairs, time_json(repair->time));
	for (int i = 0; i < PLOT_STEPS; i++) {
		const struct column *step = &p->steps[i];

		if (step->has_events)
			json_array_append_new(steps, step_json(step, i));
		json_array_append_new(samples,
				      json_pack("[o o]", sample_json(step, 0),
						sample_json(step, 1)));
	}
	json_object_set_new(object, "from", time_json(p->from));
	json_object_set_new(object, "to", time_json(p->until));
	json_object_set_new(object, "repairs", repairs);
	json_object_set_new(object, "n_steps", json_integer(PLOT_STEPS));
	json_object_set_new(object, "steps", steps);
	json_object_set_new(object, "samples", samples);
}
