// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "answer.h"

#include <stdlib.h>

static int by_severity(const void *x, const void *y)
{
	const struct shown *a = x, *b = y;
	int order = COMPARE(b->severity, a->severity);

	return order ? order : COMPARE(a->rank, b->rank);
}

static void sort(struct answer *a)
{
	for (size_t i = 0; i < a->count; i++)
		a->findings[i].severity =
			record_severity(a->findings[i].record);
	SORT(a->findings, a->count, by_severity);
}

const json_t *wording_for(const struct entry *e, const bool *chosen)
{
	const json_t *asked = json_object_get(e->json, "asked"),
		     *wording = NULL;

	for (size_t i = 0; i < e->n_nodes; i++) {
		if (!chosen[e->nodes[i]->index])
			continue;
		if (asked && e->nodes[i]->info.kind == HOST)
			return asked;
		wording = e->json;
	}
	return wording;
}

void answer_conclude(struct answer *a)
{
	sort(a);
	for_each_shown(f, a)
		if ((int)f->severity > a->status && !is_muted(a, f))
			a->status = (int)f->severity;
}

/* Returns a chosen node that is out of sight with no finding to say why, or NULL. */
static const struct node *filter(struct answer *a)
{
	const struct judgement *j = a->judgement;
	bool *touched = NEW_ARRAY(bool, j->snapshot.fabric.count);
	const struct node *lost = NULL;

	for (const struct entry *e = j->entries; e < j->entries + j->n_entries;
	     e++) {
		const json_t *wording = a->scoped ? wording_for(e, a->chosen) :
						    e->json;

		for (size_t i = 0; wording && i < e->n_nodes; i++)
			touched[e->nodes[i]->index] = true;
		if (wording)
			*APPEND(a->findings, a->count) = (struct shown){
				json_object_get(wording, "record"),
				get_text(wording, "text"),
				(size_t)(e - j->entries)
			};
	}
	sort(a);
	for (size_t i = 0; a->scoped && i < j->snapshot.fabric.count; i++)
		if (a->chosen[i] && !touched[i] &&
		    !j->snapshot.fabric.entries[i].node->present)
			lost = j->snapshot.fabric.entries[i].node;
	free(touched);
	return lost;
}

/* How many of these cables are chosen, and one of them. */
static size_t count_chosen(const struct answer *a, const struct ports *ports,
			   const struct port **one)
{
	size_t n = 0;

	for (size_t i = 0; i < ports->count; i++) {
		const struct port *port = ports->list[i];

		if (a->chosen[port->node->index] ||
		    a->chosen[port->peer->node->index]) {
			*one = port;
			n++;
		}
	}
	return n;
}

/* Whether the chosen cables are seen well enough to say "fine". */
static bool are_all_seen(struct answer *a, const struct node *lost)
{
	const json_t *troubles = a->judgement->snapshot.troubles;
	const struct port *one = NULL;
	size_t n = count_chosen(a, &a->judgement->half_read, &one);

	if (n)
		add_text(
			a->caveats,
			"%zu cable%s not read at both ends; see \"ibwatch status\"",
			n, n > 1 ? "s are" : " is");
	if (lost)
		return fail(&a->why, "%s is out of sight", node_text(lost).s);
	n = count_chosen(a, &a->judgement->unseen, &one);
	if (!n)
		return true;
	fail(&a->why,
	     "%zu cable%s out of sight or unread, such as the one at %s", n,
	     n > 1 ? "s are" : " is", port_text(one).s);
	if (json_array_size(troubles) && !a->scoped)
		return fail(&a->why,
			    "part of the fabric is not being watched: %s",
			    json_string_value(json_array_get(troubles, 0)));
	/* On a whole fabric some always are, and the rest can still be judged. */
	if (!a->scoped)
		add_text(a->caveats, "%s", a->why.text);
	return !a->scoped;
}

void answer_init(struct answer *a, const struct judgement *j,
		 const struct selection *selection, const char *doubt)
{
	const struct node *lost;
	struct fault unmatched;

	*a = (struct answer){ j,
			      selection->n_words,
			      NEW_ARRAY(bool, j->snapshot.fabric.count),
			      .caveats = json_deep_copy(j->caveats),
			      .status = EXIT_UNKNOWN,
			      .why = j->why };
	/* Without the collector, a name that we do not know may yet be right. */
	a->misnamed =
		!selection_match(selection, &j->names, a->chosen, &unmatched) &&
		j->sight < SEES_ITSELF;
	lost = filter(a);
	if (j->sight == SEES_NOTHING && a->count)
		add_text(a->caveats, "these are the last known findings, of %s",
			 time_text(j->time).s);
	if (a->misnamed) {
		a->why = unmatched;
	} else if (doubt) {
		fail(&a->why, "%s", doubt);
	} else if (j->sight == SEES_ALL && are_all_seen(a, lost)) {
		a->status = EXIT_FINE;
		answer_conclude(a);
		if (j->forgetful && !answer_drain(a) &&
		    a->status < EXIT_CRITICAL) {
			a->status = EXIT_UNKNOWN;
			fail(&a->why,
			     "the inventory is damaged; move the database aside or restore a copy");
		}
	}
}

void answer_free(struct answer *a)
{
	free(a->chosen);
	free(a->findings);
	json_decref(a->caveats);
}

bool is_muted(const struct answer *a, const struct shown *f)
{
	return !a->scoped && record_is_marked(f->record, KNOWN);
}

const struct shown *answer_drain(const struct answer *a)
{
	for_each_shown(f, a)
		if (a->judgement->sight <= SEES_CABLING &&
		    get_bool(f->record, "drain"))
			return f;
	return NULL;
}
