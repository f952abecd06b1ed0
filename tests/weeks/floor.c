// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The policy that knows the truth. It sends the technician to the right part as soon
 * as a fault begins, and drains a host only while a job would be hit.
 */
#include "season.h"

static const enum handiwork remedies[N_BAD_PARTS] = {
	[LOOSE_CONNECTOR] = DO_RESEAT, [DIRTY_CONNECTOR] = DO_CLEAN,
	[BAD_CABLE] = DO_CABLE,	       [BAD_MODULE] = DO_MODULE,
	[BAD_PORT] = DO_PORT,	       [BAD_ADAPTER] = DO_ADAPTER,
	[BAD_SWITCH] = DO_SWITCH,
};

/* Whether it would do harm before the next look. */
static bool is_about_to_harm(const struct season *s, const struct defect *d)
{
	return d->next_event <= s->now + TICK ||
	       (d->is_active && !d->mean_gap && strength_now(s, d) > 1);
}

static void look(struct season *s)
{
	for (int host = 0; host < HOSTS; host++)
		s->hosts[host].is_drained = false;
	for_each_defect(d, s) {
		bool needs_visit =
			d->is_active &&
			(d->mean_gap || d->tenfold_time || d->strength > 1);
		bool harms = is_about_to_harm(s, d);

		for (int i = 0; i < HOST_LINKS && (harms || needs_visit); i++) {
			if (!d->is_on_link[i])
				continue;
			s->hosts[s->links[i].host].is_drained |= harms;
			if (needs_visit)
				call_technician(
					s, &s->links[i],
					(struct errand){ remedies[d->part],
							 d->part_end });
			needs_visit = false;
		}
	}
}

const struct policy floor_policy = { "floor", .look = look };
