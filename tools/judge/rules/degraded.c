// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A link that is slower than it should be, or was for a time. */
#include "tools/judge/marks_of_link.h"
#include "rules.h"

struct likeness {
	size_t alike, faster;
};

/* Counts a node's links to the kind of device that is at the far end of `like`. */
static void compare(struct likeness *l, struct node *node,
		    const struct port *like)
{
	for_each_port(port, node) {
		if (!port_is_up(port) || port->peer->node->info.device !=
						 like->peer->node->info.device)
			continue;
		l->alike++;
		l->faster += rate_bps(port_rate(port)) >
			     rate_bps(port_rate(like));
	}
}

/*
 * A rack is cabled alike, so the same switch's other links are the measure. If
 * it has none of the kind, those of all switches of its model are.
 */
static bool like_links_are_faster(const struct evidence *e,
				  const struct port *port)
{
	struct likeness l = { 0 };

	compare(&l, port->node, port);
	if (l.alike == 1)
		for_each_node(node, &e->snapshot->fabric)
			if (node != port->node &&
			    node->info.device == port->node->info.device)
				compare(&l, node, port);
	return 3 * l.faster >= l.alike;
}

/* Ends enable rates that a lower-rated or a split cable was never meant for. */
static bool may_be_as_built(const struct evidence *e, const struct link *link)
{
	const struct port *port = link->ends[0];

	return port->rate_check.reason == TRAINING && !port->ran_faster &&
	       rate_bps(link->facts->best) <= rate_bps(port_rate(port)) &&
	       !like_links_are_faster(e, port);
}

static void report_state(const struct evidence *e, const struct link *link,
			 struct symptoms *symptoms)
{
	static const char *const sources[N_REASONS] = {
		[EXPECTED] = "its [expect] rule asks for",
		[TRAINING] = "both ends have enabled",
		[HISTORY] = "it has reached",
		[SETTINGS] = "both ends support",
	};
	const struct port *port = link->ends[0];
	const struct time_span *slow =
		span_at(&link->facts->spans[IS_SLOW], e->scope.until);
	bool as_built = may_be_as_built(e, link);
	struct symptom *f = symptom_add(
		symptoms, CAUSE_DEGRADED, as_built ? INFO : WARNING, port,
		as_built ?
			"Nothing, if the cable is rated for no more; [expect] "
			"can say so." :
		port->rate_check.reason == SETTINGS ?
			"Enable the better rate with ibportstate, and reset the link." :
			"Reset the link; if it stays slow, replace the cable, "
			"or accept it in [expect].");

	f->is_state = true;
	f->blames_cable = !as_built && port->rate_check.reason != SETTINGS;
	say(f, "the link runs at %s, though %s %s",
	    rate_text(port_rate(port)).s, sources[port->rate_check.reason],
	    rate_parts(port->rate_check.could_be).s);
	if (as_built)
		say(f,
		    "; it has not been seen to run faster, nor have most links like it");
	f->began = slow ? slow->from.time : 0;
}

static void report_slow_times(const struct evidence *e, const struct link *link,
			      struct symptoms *symptoms)
{
	const struct spans slow =
		spans_after(&link->facts->spans[IS_SLOW], e->scope.since);
	const struct time_span *last = NULL;
	struct symptom *f;
	int64_t first = 0;
	size_t n = 0;

	for_each_in(s, &slow) {
		if (s->to > e->scope.until ||
		    marks_cover(link->marks, s->from, NULL) ||
		    rate_bps(s->rate_check.rate) >=
			    rate_bps(port_rate(link->ends[0])))
			continue;
		first = n++ ? first : s->from.time;
		last = s;
	}
	if (!last)
		return;
	f = symptom_add(symptoms, CAUSE_DEGRADED, INFO, link->ends[0],
			"Watch it; jobs of that time may have been slow.");
	f->began = first;
	f->time = last->to;
	say(f, "the link ran at %s from %s to %s",
	    rate_text(last->rate_check.rate).s, time_text(last->from.time).s,
	    time_text(last->to).s);
	if (n > 1)
		say(f, ", and was slow %s before", times_text(n - 1).s);
}

void judge_degraded(const struct evidence *e, const struct link *link,
		    struct symptoms *symptoms)
{
	if (!port_is_up(link->ends[0]))
		return;
	if (link->ends[0]->rate_check.reason)
		report_state(e, link, symptoms);
	else if (link->facts->spans[IS_SLOW].count)
		report_slow_times(e, link, symptoms);
}
