// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "credit_loop.h"

#include "tools/util/fail.h"

#define NO_OUTLET UINT32_MAX

enum { UNSEEN, ON_PATH, DONE };

/* A depth-first search, with a stack of its own since a path can be very long. */
struct cycle_search {
	const struct switch_graph *graph;
	const struct turns *turns;
	uint8_t *state;
	uint16_t *tried; /* how many port numbers of the next switch */
	uint32_t *path;
	size_t length;
};

/* The next outlet that this one waits for, or NO_OUTLET after the last. */
static uint32_t next_awaited(struct cycle_search *s, uint32_t outlet)
{
	const struct vertex *next =
		&s->graph->switches[s->graph->outlets[outlet].to];

	while (s->tried[outlet] < next->end - next->first) {
		unsigned int num = s->tried[outlet]++;

		if (s->turns[outlet].bits[num / 64] >> num % 64 & 1)
			return next->first + num;
	}
	return NO_OUTLET;
}

static void enter(struct cycle_search *s, uint32_t outlet)
{
	s->state[outlet] = ON_PATH;
	s->path[s->length++] = outlet;
}

/* Drops the part of the path that only leads to the cycle. */
static void keep_path_from(struct cycle_search *s, uint32_t outlet)
{
	size_t at = 0;

	while (s->path[at] != outlet)
		at++;
	s->length -= at;
	memmove(s->path, s->path + at, s->length * sizeof(*s->path));
}

/* Leaves a cycle as the path, or an empty path if none can be reached. */
static void search_from(struct cycle_search *s, uint32_t first)
{
	enter(s, first);
	while (s->length) {
		uint32_t next = next_awaited(s, s->path[s->length - 1]);

		if (next == NO_OUTLET) {
			s->state[s->path[--s->length]] = DONE;
		} else if (s->state[next] == UNSEEN) {
			enter(s, next);
		} else if (s->state[next] == ON_PATH) {
			keep_path_from(s, next);
			return;
		}
	}
}

uint32_t *find_credit_loop(const struct switch_graph *graph,
			   const struct turns *turns, size_t *length)
{
	struct cycle_search s = {
		graph,
		turns,
		NEW_ARRAY(uint8_t, graph->n_outlets),
		NEW_ARRAY(uint16_t, graph->n_outlets),
		NEW_ARRAY(uint32_t, graph->n_outlets),
	};

	for (uint32_t o = 0; o < graph->n_outlets && !s.length; o++)
		if (graph->outlets[o].to != NO_SWITCH && s.state[o] == UNSEEN)
			search_from(&s, o);
	free(s.state);
	free(s.tried);
	*length = s.length;
	if (s.length)
		return s.path;
	free(s.path);
	return NULL;
}
