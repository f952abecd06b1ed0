/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* True increments from raw readings, through every kind of clear. */
#ifndef IBWATCH_METER_H
#define IBWATCH_METER_H

#include "counters.h"

/* One bank of one port's counters, as the hardware gave it. */
struct reading {
	uint64_t guid; /* of the node */
	int64_t time; /* monotonic */
	counter_set counters; /* those of the bank that it holds */
	counter_set cleared; /* what the host cleared afterwards, of any bank */
	counter_set full; /* they count no more, though below their maximum */
	uint8_t num, bank;
	uint8_t bits; /* of each counter; 0 for the widths in the table */
	uint64_t value[N_COUNTERS];
};

/* What is known of a port's counters. */
struct meter {
	counter_set known; /* those that have been read */
	counter_set saturated; /* those whose `last` is a lower bound */
	counter_set full; /* at their maximum, and left so: they count no more */
	counter_set cleared; /* by the host, after they were read */
	counter_set implausible; /* their value is more than a link can count */
	uint32_t interval_ms[N_BANKS]; /* that `last` covers, or 0 */
	bool zeroed[N_BANKS]; /* all read as 0 for no known reason; `raw` is older */
	uint8_t total_flags; /* flags that any part of the error totals had */
	bool wait_was_full; /* so that its total is a lower bound */
	uint64_t *baseline; /* the errors of the first reading, or NULL */
	uint64_t raw[N_COUNTERS]; /* in the hardware's units */
	uint64_t last[N_COUNTERS]; /* the rise at the latest reading */
	uint64_t total[N_COUNTERS];
};

/* What only the taker of the readings needs, from one to the next. */
struct meter_memory {
	int64_t time[N_BANKS];
	uint8_t bits[N_BANKS];
	uint8_t flags[N_BANKS]; /* of the latest increments */
	bool errors_moved; /* the latest reading changed an error counter's value */
};

/*
 * Takes in a reading, and leaves the increments in meter->last. Returns false
 * for a bank's first reading, its baseline.
 */
bool meter_update(struct meter *meter, struct meter_memory *memory,
		  const struct reading *reading);

/* A counter's value at the latest reading, in our unit; 0 if implausible. */
uint64_t meter_raw(const struct meter *meter, int counter);

/* The value at which a counter of a reading stops. */
static inline uint64_t reading_maximum(const struct reading *r, int counter)
{
	return UINT64_MAX >>
	       (64 - (r->bits ? r->bits : counters[counter].bits));
}

#endif
