// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Links that went down and came back: flapping, or the restarts that explain it. */
#include "tools/judge/marks_of_link.h"
#include "rules.h"
#include <inttypes.h>

/* No routine restarts a host so often in a day. */
#define TOO_MANY_REBOOTS 12

/* Some of a link's outages, summed. */
struct drops {
	uint64_t count, counted[2];
	double in_a_day,
		confirmed_in_a_day; /* the second by both ends' counters */
	int64_t first, last, longest_gap;
	struct moments when;
};

/* Which outages are to be summed. */
struct choice {
	enum explanation explanation,
		resembles; /* the second only if it is set */
	const struct node *device; /* or NULL for any */
	const struct marks_of_link
		*marks; /* leaves out what they cover, unless NULL */
};

static bool is_chosen(const struct evidence *e, const struct choice *choice,
		      const struct outage *o)
{
	return o->explanation == choice->explanation &&
	       o->noticed.time >= e->scope.since &&
	       (!choice->resembles || o->resembles == choice->resembles) &&
	       (!choice->device || o->device == choice->device->info.guid) &&
	       !(choice->marks && marks_cover(choice->marks, o->noticed, NULL));
}

static uint32_t drops_of(const struct outage *o)
{
	return o->count - o->other_drops;
}

/* Of a reading that covers more than a day, only a day's share is certain. */
static double share_of_a_day(const struct outage *o, uint32_t count)
{
	return count * fmin(1, DAY_MS / (double)later(1, o->noticed.time -
								 o->earliest));
}

static double confirmed_share(const struct outage *o)
{
	return share_of_a_day(o, o->counted[0] < o->counted[1] ? o->counted[0] :
								 o->counted[1]);
}

static struct drops sum_drops(const struct evidence *e, const struct link *link,
			      struct choice choice)
{
	const struct outage *oldest = link->outages.list;
	double in_a_day = 0, confirmed = 0;
	struct drops d = { 0 };

	for_each_in(o, &link->outages) {
		if (!is_chosen(e, &choice, o))
			continue;
		d.count += drops_of(o);
		d.counted[0] += o->counted[0];
		d.counted[1] += o->counted[1];
		if (d.last)
			d.longest_gap =
				later(d.longest_gap, o->noticed.time - d.last);
		moments_add(&d.when, o->earliest, earlier(o->to, e->now));
		d.first = d.first ? d.first : o->noticed.time;
		d.last = o->noticed.time;
		in_a_day += share_of_a_day(o, drops_of(o));
		confirmed += confirmed_share(o);
		for (; oldest->noticed.time <= d.last - DAY_MS; oldest++) {
			if (!is_chosen(e, &choice, oldest))
				continue;
			in_a_day -= share_of_a_day(oldest, drops_of(oldest));
			confirmed -= confirmed_share(oldest);
		}
		d.in_a_day = fmax(d.in_a_day, in_a_day);
		d.confirmed_in_a_day = fmax(d.confirmed_in_a_day, confirmed);
	}
	return d;
}

/* What restarts explain at each of a device's links. */
struct restarts {
	struct drops most, next;
};

static void add_link(struct restarts *r, struct drops d)
{
	if (d.count > r->most.count) {
		r->next = r->most;
		r->most = d;
	} else if (d.count > r->next.count) {
		r->next = d;
	}
}

/* One link alone may have had drops of its own among the restarts. */
static struct drops restarts_in(const struct restarts *r)
{
	return r->next.count ? r->next : r->most;
}

static struct symptom *add(struct symptoms *symptoms, enum cause cause,
			   enum severity severity, const struct port *port,
			   const struct drops *d, const char *action)
{
	struct symptom *s =
		symptom_add(symptoms, cause, severity, port, action);

	s->began = d->first;
	s->time = d->last;
	s->longest_gap = d->longest_gap;
	s->when = d->when;
	s->weight = (double)d->count;
	return s;
}

/* What was left out as the noise of drops is still shown, for the link that had the most. */
static void say_excused(struct symptom *s, const struct link *link)
{
	if (link && link->excused)
		say(s,
		    "; %" PRIu64
		    " error%s that came with this on the cable at %s %s not counted",
		    link->excused, plural(link->excused),
		    port_text(link->ends[0]).s,
		    link->excused > 1 ? "are" : "is");
}

static const struct link *noisiest_of(const struct evidence *e,
				      struct node *node,
				      const struct link *most)
{
	for_each_port(port, node)
		if (!most || link_at(e, port)->excused > most->excused)
			most = link_at(e, port);
	return most;
}

/* The link's drops of the last month that no mark covers. */
static struct repeats drops_of_month(const struct evidence *e,
				     const struct link *link)
{
	struct repeats month = repeats_at(&e->repeats, link->facts->place);

	while (month.count && month.list->time <= last_repair(link)) {
		month.list++;
		month.count--;
	}
	return month;
}

static bool is_over(double drops, double limit, int64_t period)
{
	return test_count((struct count){ drops, period },
			  (struct limit){ limit, period }) == OVER;
}

static void add_month(struct symptom *s, struct repeats month)
{
	say(s, "; that makes %s since %s", times_text(month.count).s,
	    time_text(month.list->time).s);
	s->began = month.list->time;
	for (size_t i = 1; i < month.count; i++)
		s->longest_gap =
			later(s->longest_gap,
			      month.list[i].time - month.list[i - 1].time);
}

void judge_drops(const struct evidence *e, const struct link *link,
		 struct symptoms *symptoms)
{
	struct repeats month;
	bool may_be_reboots, is_flapping;
	struct symptom *s;
	struct drops d;
	double times;

	if (!link->outages.count ||
	    !(d = sum_drops(e, link, (struct choice){ UNEXPLAINED })).count)
		return;
	may_be_reboots =
		sum_drops(e, link, (struct choice){ UNEXPLAINED, HOST_REBOOT })
			.count == d.count;
	month = drops_of_month(e, link);
	times = fmax(d.confirmed_in_a_day / e->limit[FLAPS],
		     d.in_a_day / e->limit[DROPS]);
	is_flapping = is_over(d.confirmed_in_a_day, e->limit[FLAPS], DAY_MS) ||
		      is_over(d.in_a_day, e->limit[DROPS], DAY_MS) ||
		      (!may_be_reboots &&
		       is_over((double)month.count, e->limit[DROPS], MONTH_MS));
	if (!is_flapping && (may_be_reboots || !port_is_up(link->ends[0])))
		return;
	s = add(symptoms,
		d.count == 1 && !is_flapping ? CAUSE_LINK_DOWN : CAUSE_FLAPPING,
		severity_of(fmax(times, is_flapping), 1), link->ends[0], &d,
		is_flapping ? RESEAT :
			      "Watch it, unless someone was at work there.");
	say(s, "the link went down %s%s", times_text(d.count).s,
	    d.count == 1 ? " and came back" : "");
	if (ceil(d.in_a_day) < (double)d.count)
		say(s, " (at most %s in a day)",
		    times_text((uint64_t)ceil(d.in_a_day)).s);
	if (d.counted[0] && d.counted[1])
		say(s, ", counted at both ends");
	else if (d.counted[0] || d.counted[1])
		say(s, ", counted only by %s",
		    port_text(link->ends[!d.counted[0]]).s);
	if (month.count > d.count)
		add_month(s, month);
	if (may_be_reboots)
		say(s,
		    "; the host's port is not read, so see first by its uptime that it has not been rebooting");
	say_excused(s, link);
	s->weight = times;
	s->is_drop = true;
	s->blames_cable = is_flapping;
	s->first_event = is_flapping ? s->began : 0;
}

void judge_commands(const struct evidence *e, const struct link *link,
		    struct symptoms *symptoms)
{
	const struct drops d = sum_drops(e, link, (struct choice){ COMMAND });

	if (d.count && port_is_up(link->ends[0]))
		say(add(symptoms, CAUSE_REBOOT, INFO, link->ends[0], &d,
			"Nothing, if someone meant to reset the link."),
		    "the link was taken down %s by a command or a reset",
		    times_text(d.count).s);
}

static void judge_switch(const struct evidence *e, struct node *node,
			 struct symptoms *symptoms)
{
	const struct marks_of_link *marks =
		link_at(e, node_port(node, 0))->marks;
	struct restarts restarts = { 0 };
	struct drops most;
	struct symptom *s;
	bool is_often;

	for_each_port(port, node)
		add_link(&restarts,
			 sum_drops(e, link_at(e, port),
				   (struct choice){ SWITCH_RESTART,
						    .device = node, marks }));
	most = restarts_in(&restarts);
	is_often = most.in_a_day >= e->limit[DROPS];
	if (!most.count)
		return;
	s = add(symptoms, is_often ? CAUSE_FLAPPING : CAUSE_REBOOT,
		is_often ? WARNING : INFO, node_port(node, 0), &most,
		is_often ? "Check the switch's power, temperature and log." :
			   "Nothing, if the switch was meant to restart.");
	s->part = is_often ? PART_SWITCH : NO_PART;
	s->first_event = is_often ? most.first : 0;
	say(s,
	    "the switch left and came back %s: its links to the rest of the fabric were all down together",
	    times_text(most.count).s);
	say_excused(s, noisiest_of(e, node, NULL));
}

/* The port of a host that comes first by name, of those that are up; or NULL. */
static const struct port *first_rail(const struct evidence *e, struct node *one)
{
	const struct port *first = NULL;

	for_each_adapter(adapter, one, e->hosts)
		for_each_port(port, adapter)
			if (port_is_cabled(port) && port_is_up(port) &&
			    (!first || port_order(port, first) < 0))
				first = port;
	return first;
}

static struct drops restarts_of_host(const struct evidence *e, struct node *one,
				     struct choice choice)
{
	struct restarts restarts = { 0 };

	for_each_adapter(adapter, one, e->hosts)
		for_each_port(port, adapter)
			add_link(&restarts,
				 sum_drops(e, link_at(e, port), choice));
	return restarts_in(&restarts);
}

static struct symptom *add_for_host(const struct evidence *e,
				    const struct port *first,
				    const struct drops *d,
				    struct symptoms *symptoms)
{
	bool is_often = d->in_a_day >= TOO_MANY_REBOOTS;
	struct symptom *s = add(
		symptoms, CAUSE_REBOOT, is_often ? WARNING : INFO, first->peer,
		d,
		is_often ?
			"Check the host's uptime, log and power supply; if it has not been restarting, reseat the cable at both ends." :
			"Nothing, if the host was meant to restart.");

	s->part = is_often ? PART_HOST : NO_PART;
	for_each_adapter(adapter, first->node, e->hosts)
		*PUSH(&s->also_touched) = adapter;
	if (has_several_cables(first->node, e->hosts))
		s->host = first->node;
	if (s->also_touched.count > 1)
		say(s, "the host \"%s\"", host_name(first->node).s);
	else
		say(s, "%s", node_text(first->node).s);
	return s;
}

static void judge_host(const struct evidence *e, struct node *node,
		       struct symptoms *symptoms)
{
	struct drops reboots =
		restarts_of_host(e, node, (struct choice){ HOST_REBOOT });
	struct drops resets =
		restarts_of_host(e, node, (struct choice){ ADAPTER_RESET });
	struct drops maybe = restarts_of_host(
		e, node, (struct choice){ UNEXPLAINED, HOST_REBOOT });
	const struct link *noisiest = NULL;
	const struct port *first;

	if (!(reboots.count || resets.count || maybe.count) ||
	    !(first = first_rail(e, node)) || first->node != node)
		return;
	if (reboots.count)
		say(add_for_host(e, first, &reboots, symptoms),
		    " left and came back %s", times_text(reboots.count).s);
	if (resets.count)
		say(add_for_host(e, first, &resets, symptoms),
		    " had an adapter reset %s, while others stayed up",
		    times_text(resets.count).s);
	if (maybe.count)
		say(add_for_host(e, first, &maybe, symptoms),
		    " or its link left and came back %s; its port is not read, so "
		    "only its uptime can tell which",
		    times_text(maybe.count).s);
	for_each_adapter(adapter, node, e->hosts)
		noisiest = noisiest_of(e, adapter, noisiest);
	say_excused(&symptoms->list[symptoms->count - 1], noisiest);
}

void find_restarts(const struct evidence *e, struct symptoms *symptoms)
{
	for_each_node(node, &e->snapshot->fabric) {
		if (e->outages.count && node->info.kind == SWITCH)
			judge_switch(e, node, symptoms);
		else if (e->outages.count && is_adapter(node))
			judge_host(e, node, symptoms);
	}
}
