// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "sampler.h"

#include "tools/metrics/analysis.h"

#define SWEEPS_IN_STEP 10
#define PHY_STEP_MS HOUR_MS

struct sums {
	uint64_t bytes, ticks; /* the port's totals at the last sweep */
	double seconds; /* that have been sampled */
	struct traffic_sample traffic;
	int64_t phy_time;
	char serial[MODULE_TEXT_SIZE]; /* of the module that was read then */
	struct phy_sample phy;
};

/* Sweeps that we have missed are in the totals, and count with their mean. */
static void add_traffic(struct sums *s, const struct port *port,
			double since_last)
{
	const struct meter *own = port->meter;
	bool read_here = own->known & COUNTER(XMIT_BYTES);
	const struct port *counting = read_here ? port : port->peer;
	int counter = read_here ? XMIT_BYTES : RCV_BYTES;
	const struct meter *m = counting->meter;
	struct traffic_sample now = sweep_traffic(port);
	uint64_t bytes = m->total[counter] - s->bytes;
	uint64_t ticks = own->total[XMIT_WAIT] - s->ticks;
	double seconds = port_interval(counting);
	bool follows = since_last > 0 && s->bytes &&
		       m->total[counter] >= s->bytes &&
		       own->total[XMIT_WAIT] >= s->ticks;

	s->bytes = m->total[counter];
	s->ticks = own->total[XMIT_WAIT];
	/* Its own collector may not have swept again. */
	if (!now.rate.width ||
	    (follows && !bytes && !ticks && m->last[counter]))
		return;
	if (follows && since_last > seconds &&
	    (bytes > m->last[counter] || ticks > own->last[XMIT_WAIT])) {
		seconds = since_last;
		now.load = (float)fmin(1, 8 * (double)bytes /
						  rate_bps(now.rate) / seconds);
		if (!isnan(now.stall))
			now.stall = (float)fmin(1, stall_seconds(port, ticks) /
							   seconds);
	}
	now.peak_load = fmaxf(now.peak_load, now.load);
	now.peak_stall = fmaxf(now.peak_stall, now.stall);
	traffic_add(&s->traffic, &s->seconds, &now, seconds);
}

static bool add_phy(struct sums *s, const struct phy *phy)
{
	if (!phy || phy->time == s->phy_time)
		return false;
	s->phy_time = phy->time;
	if (*phy->module.label.serial)
		memcpy(s->serial, phy->module.label.serial, sizeof(s->serial));
	if (!isnan(phy->module.temperature) &&
	    (s->phy.temperature == 0 ||
	     phy->module.temperature > s->phy.temperature))
		s->phy.temperature = phy->module.temperature;
	if (phy->bits > 0) {
		s->phy.bits += phy->bits;
		s->phy.raw_errors += phy->errors[RAW_BER];
		s->phy.effective_errors += phy->errors[EFFECTIVE_BER];
	}
	return true;
}

static void write_step(struct sampler *s, enum series_kind series, int64_t from)
{
	struct step *step = &s->steps.of[series][1];

	*step = (struct step){ series, from, s->time, .data = step->data };
	step_reset(step, s->count);
	for (size_t end = 0; end < s->count; end++) {
		if (series == PHY_SERIES)
			set_phy(step, end, &s->sums[end].phy);
		else
			set_traffic(step, end, &s->sums[end].traffic);
	}
}

static void end_step(struct sampler *s, enum series_kind series)
{
	struct step *steps = s->steps.of[series];

	free(steps[0].data);
	steps[0] = steps[1];
	steps[1] = (struct step){ 0 };
	for (struct sums *sums = s->sums; sums < s->sums + s->count; sums++) {
		if (series == PHY_SERIES) {
			sums->phy = (struct phy_sample){ 0 };
		} else {
			sums->traffic = (struct traffic_sample){ 0 };
			sums->seconds = 0;
		}
	}
}

/* No sample may mix the readings of two modules. */
static bool has_new_module(const struct sampler *s,
			   const struct port *const *ends)
{
	for (size_t end = 0; end < s->count; end++) {
		const char *was = s->sums[end].serial;
		const struct phy *phy = *was && ends[end] ? ends[end]->phy :
							    NULL;

		if (phy && *phy->module.label.serial &&
		    strcmp(phy->module.label.serial, was) != 0)
			return true;
	}
	return false;
}

static void resize(struct sampler *s, size_t n_ends)
{
	s->sums = must(reallocarray(s->sums, n_ends + 1, sizeof(*s->sums)));
	while (s->count < n_ends)
		s->sums[s->count++] = (struct sums){ 0 };
}

static bool add_ports(struct sampler *s, const struct port *const *ends,
		      double since_last)
{
	bool any_phy = false;

	for (size_t end = 0; end < s->count; end++) {
		if (!ends[end])
			continue;
		add_traffic(&s->sums[end], ends[end], since_last);
		any_phy |= add_phy(&s->sums[end], ends[end]->phy);
	}
	return any_phy;
}

bool sampler_take(struct sampler *s, const struct snapshot *snapshot,
		  const struct port *const *ends, size_t n_ends)
{
	const struct status *status = snapshot->status;
	uint64_t sweep = status->sweeps;
	int64_t period = status->sweep_time, now = snapshot->now;
	bool same_run = !strcmp(s->run, status->run);
	bool follows = same_run && now > s->time && sweep > s->sweep &&
		       sweep - s->sweep <= SWEEPS_IN_STEP &&
		       now - s->time <= (SWEEPS_IN_STEP + 1) * period;
	int64_t from = s->steps.of[TRAFFIC_SERIES][1].from;
	bool has_new_phy;

	if (same_run && sweep == s->sweep)
		return false;
	resize(s, n_ends);
	if (!follows || s->sweeps_in_step >= SWEEPS_IN_STEP) {
		end_step(s, TRAFFIC_SERIES);
		from = follows || (now > s->time && now - s->time < period) ?
			       s->time :
			       now - period;
		s->sweeps_in_step = 0;
	}
	if (s->phy_from &&
	    (now < s->phy_from || now - s->phy_from > PHY_STEP_MS ||
	     has_new_module(s, ends))) {
		write_step(s, PHY_SERIES, s->phy_from);
		end_step(s, PHY_SERIES);
		s->phy_from = 0;
	}
	has_new_phy = add_ports(s, ends,
				follows && sweep - s->sweep > 1 ?
					(double)(now - s->time) / 1000 :
					0.001 * follows);
	if (has_new_phy && !s->phy_from)
		s->phy_from = now - 1;
	s->sweeps_in_step += follows ? sweep - s->sweep : 1;
	s->sweep = sweep;
	s->time = now;
	snprintf(s->run, sizeof(s->run), "%s", status->run);
	write_step(s, TRAFFIC_SERIES, from);
	if (has_new_phy)
		write_step(s, PHY_SERIES, s->phy_from);
	return true;
}

void sampler_free(struct sampler *s)
{
	steps_free(&s->steps);
	free(s->sums);
}

struct steps steps_copy(const struct steps *steps)
{
	struct steps copy;

	for (int series = 0; series < N_SERIES; series++)
		for (int i = 0; i < 2; i++)
			copy.of[series][i] = step_copy(&steps->of[series][i]);
	return copy;
}

void steps_free(struct steps *steps)
{
	for (int series = 0; series < N_SERIES; series++)
		for (int i = 0; i < 2; i++)
			free(steps->of[series][i].data);
}
