/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The events that --since, --until and --db ask for. */
#ifndef IBWATCH_HISTORY_H
#define IBWATCH_HISTORY_H

#include "command.h"
#include "tools/ingest/feed.h"

/*
 * Chooses the nodes in call->snapshot, among them those that only the history
 * knows, and passes on at least their events. With --db it does without the
 * socket. Says what the answer lacks, and returns false if that is for damage.
 */
bool read_history(struct call *call, event_fn *take, void *context,
		  bool in_order);

/* Whether an end's node is chosen. */
bool is_chosen(const struct call *call, struct end end);

#endif
