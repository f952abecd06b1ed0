// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "digest.h"

#include "backpressure.h"

struct loader {
	struct digest *digest;
	const struct inventory *inv;
	double limit;
	struct pressed
		*ends; /* each with its two nodes; made when first needed */
	struct pressed *pressed;
};

static void list_ends(struct loader *l)
{
	const struct inventory *inv = l->inv;
	struct digest *d = l->digest;

	l->ends = NEW_ARRAY(struct pressed, 2 * inv->n_slots);
	l->pressed = NEW_ARRAY(struct pressed, 2 * inv->n_slots);
	for (size_t i = 0; i < inv->cables.count; i++) {
		const struct known_cable *c = &inv->cables.list[i];
		const struct known_node *nodes[] = {
			inventory_node(inv, c->place.guid[0]),
			inventory_node(inv, c->place.guid[1])
		};

		for (int end = 0; end < 2 && nodes[0] && nodes[1]; end++)
			l->ends[end_index(c, end)] = (struct pressed){
				(uint32_t)(nodes[end] - inv->nodes.list),
				(uint32_t)(nodes[!end] - inv->nodes.list),
				nodes[!end]->info.kind == SWITCH, 1,
				end_index(c, end)
			};
	}
	d->stalls = must(reallocarray(d->stalls, 2 * inv->n_slots + 1,
				      sizeof(*d->stalls)));
	while (d->n_stalls < 2 * inv->n_slots)
		d->stalls[d->n_stalls++] = (struct stalls){ 0 };
}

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

static void take_traffic(const struct step *step, void *context)
{
	struct loader *l = context;
	struct digest *d = l->digest;
	size_t n = 0, count = 2 * l->inv->n_slots;

	for (size_t end = 0; (end = next_stalled(step, end, l->limit)) < count;
	     end++) {
		if (!l->ends)
			list_ends(l);
		l->pressed[n] = l->ends[end];
		l->pressed[n].excess = traffic_at(step, end).peak_stall;
		n += l->ends[end].excess > 0;
	}
	find_roots(l->pressed, n, l->inv->nodes.count);
	for (size_t i = 0; i < n; i++) {
		const struct pressed *p = &l->pressed[i];
		struct stalls *s = &d->stalls[p->id];

		if (p->root == p)
			add_stall(&s->as_root, step, p);
		else if (add_stall(&s->held_up, step, p))
			s->root = p->root->id;
	}
	if (n && !d->oldest)
		d->oldest = step->to;
}

static void take_phy(const struct step *step, void *context)
{
	struct loader *l = context;
	struct digest *d = l->digest;
	int64_t ago = (d->days_end - step->from) / DAY_MS;

	if (!d->days) {
		d->n_days = 2 * l->inv->n_slots;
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

static void loader_free(struct loader *l)
{
	free(l->ends);
	free(l->pressed);
}

void digest_add_traffic(struct digest *d, const struct step *step,
			const struct inventory *inv, double limit)
{
	struct loader l = { d, inv, limit };

	take_traffic(step, &l);
	loader_free(&l);
}

void digest_load_stalls(struct digest *d, const struct kept_steps *traffic,
			const struct inventory *inv, double limit,
			int64_t since, int64_t until)
{
	struct loader l = { d, inv, limit };

	d->n_stalls = 0;
	d->oldest = 0;
	steps_recall(traffic,
		     &(struct step_filter){ TRAFFIC_SERIES, since, until, NULL,
					    take_traffic, &l });
	loader_free(&l);
}

void digest_load(struct digest *d, struct database *db,
		 const struct inventory *inv, double limit, int64_t since,
		 int64_t until)
{
	struct loader l = { d, inv, limit };

	digest_free(d);
	d->days_end = until;
	digest_load_stalls(d, &(struct kept_steps){ db }, inv, limit, since,
			   until);
	steps_read(db, &(struct step_filter){ PHY_SERIES,
					      until - TREND_DAYS * DAY_MS,
					      until, NULL, take_phy, &l });
}

void digest_free(struct digest *d)
{
	free(d->stalls);
	free(d->days);
	*d = (struct digest){ 0 };
}
