// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "spread.h"

struct spread spread_create(size_t n)
{
	struct spread s = { .depth = NEW_ARRAY(uint32_t, n),
			    .list = NEW_ARRAY(uint32_t, n) };

	for (size_t i = 0; i < n; i++)
		s.depth[i] = UNREACHED;
	return s;
}

void spread_clear(struct spread *s)
{
	for_each_in(number, s)
		s->depth[*number] = UNREACHED;
	s->count = s->done = 0;
}

void spread_free(struct spread *s)
{
	free(s->depth);
	free(s->list);
}
