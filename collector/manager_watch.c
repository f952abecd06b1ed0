// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "manager_watch.h"

#include <stdio.h>

#include "text.h"

#define FORGET_LOST_AFTER (24 * 3600 * SECOND)

/* The order of the list, and so of what is kept when it is full. */
static const uint8_t listing_order[] = { MANAGER_MASTER, MANAGER_STANDBY,
					 MANAGER_SILENT, MANAGER_DISCOVERING,
					 MANAGER_INACTIVE };

/* The index of the manager with this port GUID, or `count`. */
static size_t find(const struct manager *list, size_t count, uint64_t guid)
{
	size_t i = 0;

	while (i < count && list[i].guid != guid)
		i++;
	return i;
}

/* Lists a manager, with what was known of it before. */
static void add(struct manager_watch *w, const struct manager_watch *before,
		struct manager manager, int64_t last_seen)
{
	const struct managers *old = &before->report;
	size_t at = find(old->list, old->count, manager.guid);
	bool is_new = at == old->count;
	bool serves = manager.state == MANAGER_MASTER ||
		      manager.state == MANAGER_STANDBY;

	if (w->report.count == MANAGER_LIMIT)
		return;
	manager.since = !is_new && old->list[at].state == manager.state ?
				old->list[at].since :
				unix_ms();
	if (!is_new && manager.state == MANAGER_SILENT)
		manager.priority = old->list[at].priority;
	w->past[w->report.count] = (struct manager_past){
		serves || (!is_new && before->past[at].has_served), last_seen
	};
	w->report.list[w->report.count++] = manager;
}

/* Beside a second master, the first one stays the master until it gives way. */
static void follow_master(struct manager_watch *w)
{
	struct managers *m = &w->report;
	size_t at = find(m->list, m->count, w->master);

	if (!m->count || m->list[0].state != MANAGER_MASTER ||
	    (at < m->count && m->list[at].state == MANAGER_MASTER))
		return;
	if (w->master)
		m->takeover = (struct takeover){ unix_ms(), w->master,
						 m->list[0].guid };
	w->master = m->list[0].guid;
}

void manager_watch_take(struct manager_watch *w, const struct manager *seen,
			size_t count, int64_t now)
{
	const struct manager_watch before = *w;

	w->report.known = seen;
	if (!seen)
		return;
	w->report.count = 0;
	for (size_t rank = 0; rank < ARRAY_SIZE(listing_order); rank++)
		for (size_t i = 0; i < count; i++)
			if (seen[i].state == listing_order[rank])
				add(w, &before, seen[i], now);
	for (size_t i = 0; i < before.report.count; i++) {
		const struct manager_past *past = &before.past[i];
		struct manager gone = before.report.list[i];

		gone.state = MANAGER_LOST;
		if (past->has_served && find(seen, count, gone.guid) == count &&
		    now - past->last_seen < FORGET_LOST_AFTER)
			add(w, &before, gone, past->last_seen);
	}
	follow_master(w);
}

void manager_watch_take_duplicates(struct manager_watch *w,
				   const struct duplicate *seen, size_t count)
{
	struct managers *m = &w->report;

	m->n_duplicates = count < DUPLICATE_LIMIT ? count : DUPLICATE_LIMIT;
	for (size_t i = 0; i < m->n_duplicates; i++)
		m->duplicates[i] = seen[i];
}

void manager_watch_count_sweeps(struct manager_watch *w, uint64_t so_far,
				int64_t now)
{
	int64_t step = now / HEAVY_SWEEP_STEP;

	if (!w->step)
		w->step = step;
	while (w->step < step)
		w->heavy_sweeps_then[++w->step % HEAVY_SWEEP_STEPS] = so_far;
	w->report.heavy_sweeps =
		so_far - w->heavy_sweeps_then[(step + 1) % HEAVY_SWEEP_STEPS];
}

static void copy_name(char name[MANAGER_NAME_SIZE], const struct fabric *fabric,
		      uint64_t guid)
{
	const struct node *node = fabric_find(fabric, guid);

	if (node || !*name)
		snprintf(name, MANAGER_NAME_SIZE, "%s",
			 node ? node->name : UNKNOWN_NAME);
	text_clean(name);
}

const struct managers *manager_watch_report(struct manager_watch *w,
					    const struct fabric *fabric)
{
	struct managers *m = &w->report;

	for (size_t i = 0; i < m->count; i++)
		copy_name(m->list[i].name, fabric, m->list[i].node);
	for (size_t i = 0; i < m->n_duplicates; i++)
		copy_name(m->duplicates[i].name, fabric, m->duplicates[i].node);
	return m;
}
