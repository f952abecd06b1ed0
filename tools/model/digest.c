// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "digest.h"

#include "backpressure.h"

/* Returns whether it is the worst so far. */
static bool add_stall(struct stall *s, const struct step *step,
		      const struct pressed *p)
{
	struct traffic_sample t;

	s->first = s->first ? s->first : step->from;
	s->last = step->to > s->last ? step->to : s->last;
	if (p->excess < s->peak)
		return false;
	t = traffic_at(step, p->id);
	s->worst = step->from;
	s->peak = p->excess;
	s->at_least = t.at_least;
	return true;
}

/* The ends that waited past the limit in a step. `id` is their end_index(). */
static size_t list_pressed(struct pressed **list, const struct step *step,
			   const struct inventory *inv, double limit)
{
	size_t n = 0;

	for_each_in(c, &inv->cables) {
		for (int end = 0; end < 2; end++) {
			size_t at = end_index(c, end);
			const struct known_node *own, *peer;

			if (!has_stalled(step, at, limit) ||
			    !(own = inventory_node(inv, c->place.guid[end])) ||
			    !(peer = inventory_node(inv, c->place.guid[!end])))
				continue;
			*APPEND(*list, n) = (struct pressed){
				.node = (uint32_t)(own - inv->nodes.list),
				.peer = (uint32_t)(peer - inv->nodes.list),
				.peer_is_switch = peer->info.kind == SWITCH,
				.excess = traffic_at(step, at).peak_stall,
				.id = at,
			};
		}
	}
	return n;
}

void digest_add_traffic(struct digest *d, const struct step *step,
			const struct inventory *inv, double limit)
{
	struct pressed *pressed = NULL;
	size_t n = list_pressed(&pressed, step, inv, limit);

	while (n && d->n_stalls < 2 * inv->n_slots)
		(void)APPEND(d->stalls, d->n_stalls);
	find_roots(pressed, n, inv->nodes.count);
	for (const struct pressed *p = pressed; n && p < pressed + n; p++) {
		struct stalls *s = &d->stalls[p->id];

		moments_add(&s->when, step->from, step->to - 1);
		if (p->root == p)
			add_stall(&s->as_root, step, p);
		else if (add_stall(&s->held_up, step, p))
			s->root = p->root->id;
	}
	if (n && !d->oldest)
		d->oldest = step->to;
	free(pressed);
}

void digest_add_phy(struct digest *d, const struct step *step,
		    const struct inventory *inv)
{
	int64_t ago = (d->days_end - step->from) / DAY_MS;

	if (!d->days) {
		d->n_days = 2 * inv->n_slots;
		d->days = NEW_ARRAY(struct days, d->n_days);
	}
	for (size_t end = 0; ago < TREND_DAYS && end < d->n_days; end++) {
		struct phy_sample s = phy_at(step, end);

		if (!(s.bits > 0 && s.effective_errors >= 0))
			continue;
		d->days[end].ago[ago].bits += s.bits;
		d->days[end].ago[ago].errors += s.effective_errors;
	}
}

void digest_free(struct digest *d)
{
	free(d->stalls);
	free(d->days);
	*d = (struct digest){ 0 };
}
