// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Links that are one thing to whoever holds it are one finding. */
#include "tools/judge/rules/rules.h"
#include "tools/names/parts.h"

static struct place lowest_place(struct place place, const struct mates *mates)
{
	for (size_t i = 0; i < mates->count; i++) {
		struct place other = place_of(mates->list[i]);

		place = by_place(&other, &place) < 0 ? other : place;
	}
	return place;
}

static void join_xdr(struct symptom *s, struct node *const *chips)
{
	struct mates links = s->port->num ? cable_mates(s->port, chips) :
					    (struct mates){ 0 };
	struct node *node = s->port->node;

	if (!s->port->num)
		for (struct node *chip = chips[node->index];
		     chip != node && links.count < MATES_LIMIT;
		     chip = chips[chip->index])
			links.list[links.count++] = chip->ports;
	if (!links.count)
		return;
	s->part = lowest_place(s->part, &links);
	s->part_text = s->port->num ? "This is one XDR cable of four links" :
				      "This is one XDR switch of several chips";
}

/* By link, its worst symptom for which the cable is blamed. */
static struct symptom **list_failures(const struct evidence *e,
				      struct symptoms *symptoms)
{
	struct symptom **worst = NEW_ARRAY(struct symptom *, e->n_links);

	for_each_in(s, symptoms) {
		struct symptom **at = &worst[link_at(e, s->port) - e->links];

		if (s->blames_cable && s->severity > INFO && !s->part_text &&
		    (!*at || worst_first(s, *at) < 0))
			*at = s;
	}
	return worst;
}

/* The links of the module in a port that have failed with its own. */
static struct mates failed_with(const struct evidence *e,
				struct symptom *const *failures,
				const struct port *port)
{
	const struct symptom *own = failures[link_at(e, port) - e->links];
	struct mates all = module_mates(port), failed = { 0 };

	for (size_t i = 0; i < all.count; i++) {
		const struct symptom *s =
			failures[link_at(e, all.list[i]) - e->links];

		if (s && s != own && llabs(s->began - own->began) <= HOUR_MS)
			failed.list[failed.count++] = all.list[i];
	}
	return failed;
}

static void join_module(const struct evidence *e,
			struct symptom *const *failures, struct symptom *s)
{
	const struct link *link = link_at(e, s->port);

	for (int end = 0;
	     end < 2 && link->ends[end] && failures[link - e->links]; end++) {
		const struct mates failed =
			failed_with(e, failures, link->ends[end]);

		if (!failed.count)
			continue;
		s->part = lowest_place(s->part, &failed);
		if (s != failures[link - e->links])
			return;
		say(s, "; port %u of the same module has failed with it",
		    failed.list[0]->num);
		advise(s,
		       "Reseat the module in %s, which all of these links share; if that does not help, replace it.",
		       port_text(link->ends[end]).s);
		return;
	}
}

void join_shared_parts(const struct evidence *e, struct symptoms *symptoms)
{
	struct symptom **failures;

	for_each_in(s, symptoms)
		join_xdr(s, e->survey->chips);
	failures = list_failures(e, symptoms);
	for_each_in(s, symptoms)
		join_module(e, failures, s);
	free(failures);
}
