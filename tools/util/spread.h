/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A breadth-first search among things that are numbered from 0, such as nodes or
 * switches. The caller knows the neighbours:
 *
 *	spread_from(&s, first);
 *	while (spread_next(&s))
 *		for (each neighbour of s.at)
 *			spread_to(&s, neighbour);
 */
#ifndef IBWATCH_SPREAD_H
#define IBWATCH_SPREAD_H

#include "fail.h"

#define UNREACHED UINT32_MAX

struct spread {
	uint32_t *depth; /* by number: the steps from a start, or UNREACHED */
	uint32_t *list; /* those that have been reached, in that order */
	uint32_t count, done;
	uint32_t at; /* whose neighbours are next */
};

struct spread spread_create(size_t n);
/* Forgets all that was reached. */
void spread_clear(struct spread *s);
void spread_free(struct spread *s);

static inline bool is_reached(const struct spread *s, size_t number)
{
	return s->depth[number] != UNREACHED;
}

static inline bool spread_add(struct spread *s, size_t number, uint32_t depth)
{
	if (is_reached(s, number))
		return false;
	s->depth[number] = depth;
	s->list[s->count++] = (uint32_t)number;
	return true;
}

/* Both return whether it had not been reached before. */
static inline bool spread_from(struct spread *s, size_t start)
{
	return spread_add(s, start, 0);
}

static inline bool spread_to(struct spread *s, size_t neighbour)
{
	return spread_add(s, neighbour, s->depth[s->at] + 1);
}

static inline bool spread_next(struct spread *s)
{
	if (s->done == s->count)
		return false;
	s->at = s->list[s->done++];
	return true;
}

#endif
