/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which port of a fabric an end of a planned cable means. */
#ifndef IBWATCH_RESOLVE_H
#define IBWATCH_RESOLVE_H

#include "name_index.h"
#include "plan.h"

struct resolver {
	struct name_index names;
	bool is_sketch; /* see lay_out() */
};

struct resolved {
	struct node_info info; /* a kind or a last port of 0 is not known */
	char *name; /* the caller frees it */
	uint64_t port_guid;
	uint8_t num;
	bool by_name;
};

/* A name that no node has gets a GUID that no node can have. */
static inline bool guid_is_made_up(uint64_t guid)
{
	return guid >> 56 == 0xff;
}

/* Fails, with the line and the reason, if an end may mean several ports or none. */
bool resolve_cable(const struct resolver *r, const struct plan_cable *cable,
		   struct resolved ends[2], struct fault *fault);

#endif
