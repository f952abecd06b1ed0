/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Which ports wait for which others' credits, if all traffic has one virtual
 * lane. A cycle among them can deadlock.
 */
#ifndef IBWATCH_CREDIT_LOOP_H
#define IBWATCH_CREDIT_LOOP_H

#include "switch_graph.h"

/* For one outlet, the ports by which its packets leave the next switch. */
struct turns {
	uint64_t bits[4];
};

static inline void turns_add(struct turns *turns, unsigned int num)
{
	turns->bits[num / 64] |= 1ULL << num % 64;
}

/*
 * `turns` is by outlet, and names only trunks. Returns the outlets of one cycle,
 * which the caller frees, or NULL.
 */
uint32_t *find_credit_loop(const struct switch_graph *graph,
			   const struct turns *turns, size_t *length);

#endif
