// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "answer.h"
#include "exposure.h"

#include <inttypes.h>
#include <math.h>

#define MARKS_TO_NAME 3
#define ONE_UNSEEN_IN 10

const char *const where_names[OWN + 1] = { NULL, "possible", "path", "own" };

/* Of equally severe ones, a job's nearest comes first, and then its most crossed. */
static int by_severity(const void *x, const void *y)
{
	const struct shown *a = x, *b = y;

	if (a->has_missed != b->has_missed)
		return COMPARE(a->has_missed, b->has_missed);
	if (severity_of_view(a->view) != severity_of_view(b->view))
		return COMPARE(severity_of_view(b->view),
			       severity_of_view(a->view));
	if (a->where != b->where)
		return COMPARE(b->where, a->where);
	if (a->pairs != b->pairs)
		return COMPARE(b->pairs, a->pairs);
	return COMPARE(a->view.finding, b->view.finding);
}

struct view view_for(const struct finding *f, const bool *chosen)
{
	struct view view = { 0 };

	for_each_in(node, &f->nodes) {
		if (!chosen[(*node)->index])
			continue;
		view.finding = f;
		view.is_for_host |= (*node)->info.kind == HOST;
	}
	return view;
}

void answer_conclude(struct answer *a)
{
	SORT(a->findings.list, a->findings.count, by_severity);
	for_each_in(f, &a->findings)
		if ((int)severity_of_view(f->view) > a->status &&
		    !is_muted(a, f))
			a->status = (int)severity_of_view(f->view);
}

void answer_doubt(struct answer *a, const char *why)
{
	if (a->status == EXIT_FINE)
		a->status = EXIT_UNKNOWN;
	else
		texts_add(&a->caveats, "%s", why);
	if (!a->is_unsure)
		fail(&a->why, "%s", why);
	a->is_unsure = true;
}

static void filter(struct answer *a, struct unknowns *u)
{
	const struct fabric *fabric = &a->judgement->snapshot.fabric;
	bool *touched = NEW_ARRAY(bool, fabric->count);

	for_each_in(f, &a->judgement->findings) {
		struct view view = a->scoped ? view_for(f, a->chosen) :
					       (struct view){ f };

		if (!view.finding ||
		    (!a->scoped && f->symptoms.list->is_folded))
			continue;
		PUSH(&a->findings)->view = view;
		if (view.is_for_host && !u->doubt)
			u->doubt = f->doubt;
		for_each_in(node, &f->nodes)
			touched[(*node)->index] = true;
	}
	for (size_t i = 0; a->scoped && i < fabric->count; i++)
		if (a->chosen[i] && !touched[i] &&
		    !fabric->entries[i].node->present)
			u->lost = fabric->entries[i].node;
	free(touched);
}

static bool is_chosen(const struct answer *a, const struct port *port)
{
	return a->chosen[port->node->index] ||
	       (peer_of(port) && a->chosen[port->peer->node->index]);
}

/* How many of these links are chosen, and the last of them. */
static size_t count_chosen(const struct answer *a, const struct ports *ports,
			   const struct port *const **last)
{
	size_t n = 0;

	for_each_in(port, ports) {
		if (is_chosen(a, *port)) {
			*last = port;
			n++;
		}
	}
	return n;
}

/* Whether the chosen links are seen well enough for any verdict. */
static bool are_all_seen(struct answer *a, const struct unknowns *u)
{
	const struct texts *troubles = &a->judgement->snapshot.troubles;
	size_t n = u->n_unseen;

	if (u->doubt)
		return fail(&a->why, "%s", u->doubt);
	if (u->lost)
		return fail(&a->why, "%s is out of sight",
			    node_text(u->lost).s);
	if (!u->unseen)
		return true;
	fail(&a->why,
	     "%zu cable%s out of sight or unread, such as the one at %s", n,
	     n > 1 ? "s are" : " is", port_text(*u->unseen).s);
	if (troubles->count && !a->scoped)
		return fail(&a->why,
			    "part of the fabric is not being watched: %s",
			    troubles->list[0]);
	/* On a whole fabric a few always are, and the rest can still be judged. */
	if (a->scoped || (n > 1 && n * ONE_UNSEEN_IN > a->judgement->n_links))
		return false;
	texts_add(&a->caveats, "%s", a->why.text);
	return true;
}

void answer_weigh(struct answer *a, const struct unknowns *u, const char *doubt)
{
	const struct judgement *j = a->judgement;
	struct fault why;

	if (doubt)
		fail(&a->why, "%s", doubt);
	else
		a->why = j->why;
	a->is_unsure = doubt || j->sight != SEES_ALL || !are_all_seen(a, u);
	a->status = a->is_unsure ? EXIT_UNKNOWN : EXIT_FINE;
	answer_conclude(a);
	if (a->is_unsure)
		return;
	if (a->scoped && u->not_counting) {
		fail(&why, "a counter stands full on the cable at %s",
		     port_text(*u->not_counting).s);
		answer_doubt(a, why.text);
	}
}

static void name_half_read(struct answer *a)
{
	const struct port *const *unused;
	size_t n = count_chosen(a, &a->judgement->half_read, &unused);

	if (n)
		texts_add(
			&a->caveats,
			"%zu cable%s not read at both ends; see \"ibwatch status\"",
			n, n > 1 ? "s are" : " is");
}

static void name_marks(struct answer *a)
{
	size_t n = 0;

	for_each_in(s, &a->judgement->set_aside)
		if (is_chosen(a, s->port) && n++ < MARKS_TO_NAME)
			texts_add(&a->caveats,
				  "mark %" PRId64
				  " (%s, by %s at %s) sets aside %" PRIu64
				  " errors, and any drops, of the cable at %s",
				  s->mark->id, mark_names[s->mark->kind],
				  s->mark->who, time_text(s->mark->time).s,
				  s->errors, port_text(s->port).s);
	if (n > MARKS_TO_NAME)
		texts_add(&a->caveats, "marks do the same for %zu more cable%s",
			  n - MARKS_TO_NAME, plural(n - MARKS_TO_NAME));
}

/* A look that is over in minutes finds only the faults that show in minutes. */
static void name_short_look(struct answer *a)
{
	const struct judgement *j = a->judgement;
	const struct limit limit = { TOLERANCE_OFF, HOUR_MS };
	int64_t look = j->time - j->begin;

	if (a->status != EXIT_FINE || look <= 0 || look >= limit.period)
		return;
	texts_add(
		&a->caveats,
		"a look of %s finds no rare drop, and only errors that come at %.0f or more times the limit's rate",
		duration_text((double)look / 1000).s,
		ceil(events_to_fail(limit, look) / limit.events *
		     (double)limit.period / (double)look));
}

void answer_init(struct answer *a, const struct judgement *j,
		 const struct selection *selection, const char *doubt)
{
	struct unknowns u = { 0 };
	struct fault unmatched;

	*a = (struct answer){ j, selection->n_words,
			      NEW_ARRAY(bool, j->snapshot.fabric.count) };
	texts_add_all(&a->caveats, &j->caveats);
	/* Without the collector, a name that we do not know may yet be right. */
	a->misnamed =
		!selection_match(selection, &j->names, a->chosen, &unmatched) &&
		j->sight < SEES_ITSELF;
	filter(a, &u);
	u.n_unseen = count_chosen(a, &j->unseen, &u.unseen);
	count_chosen(a, &j->not_counting, &u.not_counting);
	name_marks(a);
	if (j->sight == SEES_NOTHING && a->findings.count)
		texts_add(&a->caveats,
			  "these are the last known findings, of %s",
			  time_text(j->time).s);
	doubt = a->misnamed ? unmatched.text : doubt;
	if (!doubt)
		name_half_read(a);
	answer_weigh(a, &u, doubt);
	name_short_look(a);
}

void answer_free(struct answer *a)
{
	free(a->chosen);
	free(a->findings.list);
	texts_free(&a->caveats);
}

bool is_muted(const struct answer *a, const struct shown *f)
{
	return !a->scoped && is_marked(f->view.finding, KNOWN);
}
