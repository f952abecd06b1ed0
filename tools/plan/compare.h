/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Pairs the cables of a plan with those of a fabric, and tells the rest. */
#ifndef IBWATCH_COMPARE_H
#define IBWATCH_COMPARE_H

#include "layout.h"

enum difference_kind {
	MISSING,
	EXTRA,
	MISPLACED,
	SLOWER,
	REPLACED,
	UNREACHABLE,
	UNNAMED, /* the peer has no name yet, so it may be the planned one */
	RENAMED, /* a host of another name has the planned one's cables */
	N_DIFFERENCE_KINDS
};

extern const char *const difference_names[N_DIFFERENCE_KINDS];

struct difference {
	enum difference_kind kind;
	const struct port *port; /* in the fabric, if the cable is there */
	const struct port *peer, *planned_peer; /* either may be NULL */
	/* Of two crossed cables: the port whose plug belongs in `port`. */
	const struct port *crossed;
	size_t cables; /* of a whole switch or host in another's place, or 0 */
	bool is_new_part; /* all cables are right, and only a GUID or a name is not */
	/* The fabric's ports at the ends of a missing cable; either may be NULL. */
	const struct port *empty[2];
};

struct differences {
	struct difference *list;
	size_t count;
};

#define for_each_difference(d, differences)              \
	for (struct difference *d = (differences)->list; \
	     d && d < (differences)->list + (differences)->count; d++)

/* The caller frees the list, which points into both. */
struct differences compare_plan(const struct layout *plan,
				const struct fabric *live);

/* What has happened, and the move that mends it or NULL. The caller frees them. */
char *difference_text(const struct difference *d);
char *difference_action(const struct difference *d);

#endif
