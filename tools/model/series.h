/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Samples of every cable's two ends, in steps of time. A step is stored as one
 * array, in which an end has the place that its cable's slot gives it.
 */
#ifndef IBWATCH_SERIES_H
#define IBWATCH_SERIES_H

#include "inventory.h"

enum series_kind { TRAFFIC_SERIES, PHY_SERIES, N_SERIES };

/* What a port sent. Shares are from 0 to 1, of the step and of its worst sweep. */
struct traffic_sample {
	float load, peak_load;
	float stall, peak_stall; /* NaN if the port does not count that */
	struct rate rate; /* unknown if there is no sample */
	bool at_least; /* of the stall */
};

/* What it received. With no bits there are no errors, and 0 degrees is unknown. */
struct phy_sample {
	float bits, raw_errors, effective_errors, temperature;
};

/* The bytes of one end in a step. */
extern const size_t sample_size[N_SERIES];

/* A zeroed one is empty. */
struct step {
	enum series_kind series;
	int64_t from, to; /* Unix time in ms */
	size_t count; /* of the ends that it holds */
	uint8_t *data;
};

/* `end` is that of the cable's place. */
static inline size_t end_index(const struct known_cable *cable, int end)
{
	return 2 * (size_t)cable->slot + (size_t)end;
}

/* The same for a port, or NO_END. */
size_t port_end_index(const struct inventory *inv, const struct port *port);

#define NO_END SIZE_MAX
/* By end_index(), the port that is still cabled so; or NULL. The caller frees it. */
const struct port **ports_of_ends(const struct inventory *inv,
				  const struct fabric *fabric);

/* Makes it hold so many ends, none with a sample. */
void step_reset(struct step *step, size_t count);
size_t step_size(const struct step *step);
struct step step_copy(const struct step *step);

struct traffic_sample traffic_at(const struct step *step, size_t end);
/* Whether it may have waited so much in its worst sweep. */
bool has_stalled(const struct step *step, size_t end, double percent);
/* In thousandths, or -1 if there is no sample. It is far quicker than traffic_at(). */
int load_at(const struct step *step, size_t end);
struct phy_sample phy_at(const struct step *step, size_t end);
void set_traffic(struct step *step, size_t end, const struct traffic_sample *s);
void set_phy(struct step *step, size_t end, const struct phy_sample *s);

/* Adds a sample that covers `ms` to a mean that covers *total. */
static inline void traffic_add(struct traffic_sample *mean, double *total,
			       const struct traffic_sample *s, double ms)
{
	float share = *total + ms > 0 ? (float)(ms / (*total += ms)) : 1;

	mean->load += share * (s->load - mean->load);
	mean->stall += share * (s->stall - mean->stall);
	if (s->peak_load > mean->peak_load)
		mean->peak_load = s->peak_load;
	if (s->peak_stall > mean->peak_stall)
		mean->peak_stall = s->peak_stall;
	mean->rate = s->rate;
	mean->at_least |= s->at_least;
}

#endif
