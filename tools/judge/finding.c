// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "finding.h"

static int by_part(const void *x, const void *y)
{
	const struct symptom *a = x, *b = y;
	int order = by_place(&a->place, &b->place);

	return order ? order : worst_first(a, b);
}

static int by_worst(const void *a, const void *b)
{
	return worst_first(((const struct finding *)a)->symptoms.list,
			   ((const struct finding *)b)->symptoms.list);
}

static int by_port(const void *a, const void *b)
{
	return port_order(*(const struct port *const *)a,
			  *(const struct port *const *)b);
}

static int by_node(const void *a, const void *b)
{
	return node_order(*(const struct node *const *)a,
			  *(const struct node *const *)b);
}

static void name_hosts(struct finding *f)
{
	size_t kept = 0;

	SORT(f->nodes.list, f->nodes.count, by_node);
	for_each_in(node, &f->nodes)
		if (!kept || f->nodes.list[kept - 1] != *node)
			f->nodes.list[kept++] = *node;
	f->nodes.count = kept;
	for_each_in(node, &f->nodes)
		if ((*node)->host)
			texts_add(&f->hosts, "%s", (*node)->host);
	sort_unique(&f->hosts);
}

/* What a symptom means for the hosts that it touches. */
enum harm { HARMLESS, WARNS, DRAINS };

static enum harm harm_of(const struct symptom *s)
{
	return s->for_its_host == INFO ? HARMLESS : s->drains ? DRAINS : WARNS;
}

/* A host that shares only a lesser symptom, such as odd firmware, is left out. */
static void sum_up(struct finding *f)
{
	enum harm most = HARMLESS;

	for_each_in(s, &f->symptoms)
		most = harm_of(s) > most ? harm_of(s) : most;
	f->worst_for_host = f->symptoms.list;
	for_each_in(s, &f->symptoms) {
		const struct symptom *worst = f->worst_for_host;

		SORT(s->affected.list, s->affected.count, by_port);
		if (harm_of(s) == most && add_touched(&f->nodes, s))
			f->drain = most == DRAINS;
		if (s->doubt.len)
			f->doubt = s->doubt.data;
		if (s->for_its_host > worst->for_its_host ||
		    (s->for_its_host == worst->for_its_host &&
		     s->cause < worst->cause && !worst->is_summary))
			f->worst_for_host = s;
	}
	name_hosts(f);
}

struct findings group_symptoms(struct symptoms *symptoms,
			       const struct incidents *incidents)
{
	struct findings all = { 0 };
	struct finding *f = NULL;

	SORT(symptoms->list, symptoms->count, by_part);
	for_each_in(s, symptoms) {
		if (!f || !same_place(f->place, s->place)) {
			f = PUSH(&all);
			*f = (struct finding){ .place = s->place,
					       .id = id_of_place(s->place),
					       .symptoms.list = s };
		}
		f->symptoms.count++;
		if (s->incident && (!f->incident || f->incident->closed)) {
			f->incident = &incidents->list[s->incident - 1];
			f->id = f->incident->id;
		}
	}
	SORT(all.list, all.count, by_worst);
	for_each_in(one, &all) {
		sum_up(one);
		*PUSH(&all.index) = (struct placed_finding){ one->place, one };
		for (size_t i = 0; one->incident && !one->incident->closed &&
				   i < one->incident->links.count;
		     i++)
			*PUSH(&all.index) = (struct placed_finding){
				one->incident->links.list[i], one
			};
		for_each_in(s, &one->symptoms)
			if (!same_place(place_of(s->port), one->place))
				*PUSH(&all.index) = (struct placed_finding){
					place_of(s->port), one
				};
	}
	SORT(all.index.list, all.index.count, by_place);
	return all;
}

const struct finding *finding_at(const struct findings *all, struct place place)
{
	const struct placed_finding *found =
		SEARCH(&place, all->index.list, all->index.count, by_place);

	return found ? found->finding : NULL;
}

void findings_free(struct findings *findings)
{
	for_each_in(f, findings) {
		free(f->nodes.list);
		free(f->repairs.list);
		texts_free(&f->hosts);
		texts_free(&f->drain_first);
	}
	free(findings->list);
	free(findings->index.list);
}
