// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Keeps the times of a month's drops and takeovers, so that none of its events need be read. */
#include "evidence.h"

/* Of one place, the latest. No limit is likely to be set higher. */
#define REPEATS_TO_KEEP 32

static void add_drops(struct repeats *all, const struct link *link,
		      int64_t from)
{
	for_each_in(o, &link->outages) {
		if (o->explanation != UNEXPLAINED ||
		    o->resembles == HOST_REBOOT || o->noticed.time < from)
			continue;
		for (uint32_t i = 0; i < MIN(o->count, REPEATS_TO_KEEP); i++)
			*PUSH(all) = (struct repeat){ link->facts->place,
						      o->noticed.time };
	}
}

/* A collector tells only of the latest, and each of several at a time of its own. */
static void add_takeover(struct repeats *all, const struct evidence *e,
			 int64_t time)
{
	for_each_in(known, all)
		if (!known->place.guid[0] &&
		    llabs(known->time - time) <= e->scope.status->sweep_time)
			return;
	if (time && time <= e->now)
		*PUSH(all) = (struct repeat){ .time = time };
}

void recall_repeats(struct evidence *e, const struct memory *memory)
{
	/* From then on the timeline knows better, as an explanation can come late. */
	int64_t from = earlier(e->scope.since, memory->judged);
	struct repeats all = { 0 };

	for_each_in(known, &memory->repeats)
		if (known->time < from || !known->place.guid[0])
			*PUSH(&all) = *known;
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (e->snapshot->sources[i])
			add_takeover(
				&all, e,
				e->snapshot->sources[i]->managers.takeover.time);
	for_each_link(link, e)
		add_drops(&all, link, from);
	SORT(all.list, all.count, by_place_and_time);
	for (size_t i = 0; i < all.count; i++)
		if (all.list[i].time > e->now - MONTH_MS &&
		    !(i + REPEATS_TO_KEEP < all.count &&
		      !by_place(&all.list[i], &all.list[i + REPEATS_TO_KEEP])))
			*PUSH(&e->repeats) = all.list[i];
	free(all.list);
}
