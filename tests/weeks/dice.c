// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "dice.h"

#include <math.h>

/* From this mean on, a count is near enough to its mean. */
#define LARGE_MEAN 30

/* This is SplitMix64. */
static uint64_t draw(struct dice *d)
{
	uint64_t z = d->state += 0x9e3779b97f4a7c15;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
	z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
	return z ^ (z >> 31);
}

struct dice split_dice(struct dice *d)
{
	return (struct dice){ draw(d) };
}

double evenly(struct dice *d, double low, double high)
{
	return low + (high - low) * (double)(draw(d) >> 11) * 0x1p-53;
}

bool chance(struct dice *d, double probability)
{
	return evenly(d, 0, 1) < probability;
}

int one_of(struct dice *d, int n)
{
	return (int)evenly(d, 0, n);
}

double log_evenly(struct dice *d, double low, double high)
{
	return low * pow(high / low, evenly(d, 0, 1));
}

double random_gap(struct dice *d, double mean)
{
	return -mean * log(1 - evenly(d, 0, 1));
}

uint64_t random_count(struct dice *d, double mean)
{
	uint64_t count = 0;

	if (mean >= LARGE_MEAN)
		return (uint64_t)(mean + evenly(d, 0, 1));
	while ((mean -= random_gap(d, 1)) > 0)
		count++;
	return count;
}
