/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Walks the forwarding tables back in time, and keeps what it can for the next walk. */
#ifndef IBWATCH_ROUTE_HISTORY_H
#define IBWATCH_ROUTE_HISTORY_H

#include "tools/model/routing.h"
#include "tools/store/store.h"

/* Start it with the first three set. */
struct route_history {
	const struct routing *present; /* the collectors' */
	struct database *db; /* or NULL */
	size_t room; /* the bytes that it may yet keep */
	struct {
		struct routing *list; /* newest first */
		size_t count;
	} kept;
	struct routing passing[2]; /* for which there was no room */
};

/*
 * The routes before the last n changes. A walk asks for 0, 1, 2 and so on, and each
 * stays valid until it asks for the next but one.
 */
struct routing routes_back(struct route_history *history, size_t n);
void route_history_free(struct route_history *history);

#endif
