/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#ifndef IBWATCH_UNIT_H
#define IBWATCH_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* Seeds random() from $SEED, or with 1, and says so for when a test fails. */
static inline void seed_random(void)
{
	const char *text = getenv("SEED");
	unsigned int seed = text ? (unsigned int)strtoul(text, NULL, 10) : 1;

	print_message("SEED=%u\n", seed);
	srandom(seed);
}

static inline uint64_t below(uint64_t limit)
{
	uint64_t bits = (uint64_t)random() << 31 | (uint64_t)random();

	return limit ? bits % limit : 0;
}

#endif
