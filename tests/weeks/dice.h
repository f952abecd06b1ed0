/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Streams of random numbers. Drawing from one never changes another. */
#ifndef IBWATCH_DICE_H
#define IBWATCH_DICE_H

#include <stdbool.h>
#include <stdint.h>

struct dice {
	uint64_t state;
};

/* A new stream, seeded from this one. */
struct dice split_dice(struct dice *d);

bool chance(struct dice *d, double probability);
/* From 0 to n - 1. */
int one_of(struct dice *d, int n);
double evenly(struct dice *d, double low, double high);
/* Evenly on a log scale: 1 to 10 is as likely as 10 to 100. */
double log_evenly(struct dice *d, double low, double high);
/* For events that come at random: the gap to the next, and their number in a time. */
double random_gap(struct dice *d, double mean);
uint64_t random_count(struct dice *d, double mean);

#endif
