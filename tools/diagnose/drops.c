// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A link that went down and came back. Its switch or its host restarted, which
 * says nothing against the cable, or else it is flapping.
 */
#include <math.h>
#include <stdlib.h>

#include "protocol.h"
#include "rules.h"

/* The readings of one sweep are stamped within this of each other. */
#define SLACK_MS 100
/*
 * The errors that a port may count as it loses the signal of a peer that
 * restarts. Half the counter's range is more than a moment's worth.
 */
#define RESTART_NOISE 32768

/* One reading can hold a few reboots, and one more in each such time. */
#define FEW_REBOOTS 5
#define BOOT_MS 60000

/* What the witnesses say of a cable's drops. */
struct testimony {
	struct tally total[N_WITNESSES], most;
	uint64_t in_a_day[N_WITNESSES], most_in_a_day;
};

static struct testimony hear(const struct drops *witnesses, int n)
{
	struct testimony t = { 0 };

	for (int w = 0; w < n; w++) {
		const struct drop *oldest = witnesses[w].list;
		struct tally *total = &t.total[w];
		uint64_t sum = 0;

		for_each_drop(d, &witnesses[w]) {
			if (!d->count)
				continue;
			total->sum += d->count;
			total->last = d->reading ? d->to : d->from;
			total->first = total->first ? total->first :
						      total->last;
			for (sum += d->count; oldest->to <= d->to - DAY_MS;
			     oldest++)
				sum -= oldest->count;
			t.in_a_day[w] = sum > t.in_a_day[w] ? sum :
							      t.in_a_day[w];
		}
		if (total->sum > t.most.sum)
			t.most = *total;
		if (t.in_a_day[w] > t.most_in_a_day)
			t.most_in_a_day = t.in_a_day[w];
	}
	return t;
}

static void set_times(struct finding *f, struct tally tally)
{
	f->began = tally.first;
	f->time = tally.last;
}

/* Excuses the reading that counted a drop, unless it has too many errors. */
static void excuse_noise(const struct rises *rises, const struct drop *d,
			 double allowed)
{
	struct rises reading = { d->reading, 1, ERROR_COUNTERS };

	if (!d->reading)
		return;
	for (; reading.list > rises->list && reading.list[-1].time == d->to;
	     reading.count++)
		reading.list--;
	while (reading.list + reading.count < rises->list + rises->count &&
	       reading.list[reading.count].time == d->to)
		reading.count++;
	if ((double)tally_of(&reading,
			     COUNTER(SYMBOL_ERRORS) | COUNTER(RCV_ERRORS))
		    .sum >= allowed)
		return;
	for_each_rise(r, &reading)
		r->excused = true;
}

/* A restart wipes a node's own counters, so a drop that they kept is none. */
static bool survived_in_counter(const struct drop *d)
{
	return d->reading && !(d->reading->flags & BIT(FLAG_CLEARED));
}

/* The first drop at the same moment that is still unexplained, or NULL. */
static struct drop *at_moment(const struct drops *drops,
			      const struct drop *moment)
{
	struct drops later = drops_from(drops, moment->from);

	for_each_drop(d, &later) {
		int64_t slack = d->reading && moment->reading ? SLACK_MS : 0;

		if (d->from >= moment->to)
			break;
		if (d->count && d->from < moment->to - slack &&
		    moment->from < d->to - slack)
			return d;
	}
	return NULL;
}

/* A link that the subnet manager would see go down if this switch did. */
static bool is_trunk(const struct evidence *e, const struct port *port)
{
	return port_is_up(port) &&
	       (port->peer->node->info.kind == SWITCH ||
		port->peer->info.guid ==
			get_guid(e->snapshot->status, "sm_guid"));
}

static bool dropped_with_switch(const struct cable *cable,
				const struct port *port,
				const struct drop *moment)
{
	bool dropped = false;

	for (int w = 0; w < N_WITNESSES; w++) {
		const struct drop *d = at_moment(&cable->drops[w], moment);

		if (d && w != LINK_EVENTS && cable->ends[w] == port &&
		    survived_in_counter(d))
			return false;
		dropped |= !!d;
	}
	return dropped;
}

static bool switch_restarted(const struct evidence *e, struct node *node,
			     const struct drop *moment)
{
	size_t witnesses = 0;

	for_each_port(port, node) {
		if (dropped_with_switch(cable_at(e, port), port, moment))
			witnesses++;
		else if (is_trunk(e, port))
			return false;
	}
	return witnesses > 1;
}

/* A restart explains one drop for each witness of each of the switch's cables. */
static void explain_restart(const struct evidence *e, struct node *node,
			    const struct drop *moment)
{
	for_each_port(port, node) {
		struct cable *cable = cable_at(e, port);

		for (int w = 0; w < N_WITNESSES; w++) {
			struct drop *d = at_moment(&cable->drops[w], moment);

			if (d && d->reading)
				excuse_noise(&cable->rises[w], d,
					     RESTART_NOISE);
			if (d)
				d->count--;
		}
	}
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct drop *)a)->to,
		       ((const struct drop *)b)->to);
}

static void judge_switch(const struct evidence *e, struct node *node,
			 const struct cable *trunk, struct findings *findings)
{
	struct drops restarts = { 0 };
	struct testimony t;
	struct finding *f;
	bool often;

	for (int w = N_WITNESSES; w--;) {
		for_each_drop(moment, &trunk->drops[w]) {
			if (!moment->count ||
			    !switch_restarted(e, node, moment))
				continue;
			explain_restart(e, node, moment);
			*APPEND(restarts.list, restarts.count) =
				(struct drop){ moment->to, moment->to, 1 };
		}
	}
	if (!restarts.count)
		return;
	SORT(restarts.list, restarts.count, by_time);
	t = hear(&restarts, 1);
	free(restarts.list);
	often = (double)t.most_in_a_day >= e->limit[DROPS];
	f = finding_add(
		findings, often ? CAUSE_FLAPPING : CAUSE_REBOOT,
		often ? WARNING : INFO, node_port(node, 0),
		often ? "Check the switch's power, temperature and log." :
			"Nothing, if the switch was meant to restart.");
	say(f,
	    "the switch left and came back %s: its links to the rest of the "
	    "fabric were all down together",
	    times_text(t.most.sum).s);
	set_times(f, t.most);
}

static size_t count_drops(const struct cable *c)
{
	return c->drops[LEADING_END].count + c->drops[OTHER_END].count +
	       c->drops[LINK_EVENTS].count;
}

void find_switch_restarts(const struct evidence *e, struct findings *findings)
{
	for_each_node(node, &e->snapshot->fabric) {
		const struct cable *quietest = NULL;

		if (node->info.kind != SWITCH)
			continue;
		for_each_port(port, node) {
			const struct cable *cable = cable_at(e, port);

			if (is_trunk(e, port) &&
			    (!quietest ||
			     count_drops(cable) < count_drops(quietest)))
				quietest = cable;
		}
		if (quietest)
			judge_switch(e, node, quietest, findings);
	}
}

/* Whether a host's port would have told us of a drop that it counted. */
static bool is_witness(const struct evidence *e, const struct cable *cable)
{
	const struct snapshot *s = e->snapshot;
	const struct port *port = cable->ends[OTHER_END];
	int64_t lately = s->now - 3 * get_ms(s->status, "sweep_time");

	if (get_bool(s->status, "perfmgr_ignore_cas") ||
	    port->missed >= MISSES_TO_REPORT)
		return false;
	/* A port that the collector has only just met has not had its turn. */
	return port->meter->known || port->state != LINK_UP || port->missed ||
	       get_count(s->status, "sweeps") < 2 ||
	       drops_from(&cable->drops[LINK_EVENTS], lately).count;
}

enum reboot { NO_REBOOT, MAYBE_REBOOT, REBOOT };

/* A reboot takes down all of a host's cables, and wipes their counters. */
static enum reboot is_reboot(const struct evidence *e,
			     const struct cable *cable, const struct drop *d)
{
	struct drops counted = drops_from(&cable->drops[OTHER_END], d->from);
	size_t rails = 0;

	if (!cable_has_host(cable) ||
	    d->count > FEW_REBOOTS + (d->to - d->from) / BOOT_MS)
		return NO_REBOOT;
	for_each_drop(own, &counted) {
		if (own->from > d->to)
			break;
		if (survived_in_counter(own))
			return NO_REBOOT;
	}
	for_each_adapter(adapter, cable->ends[OTHER_END]->node, e->hosts) {
		for_each_port(port, adapter) {
			if (dropped_during(cable_at(e, port), d->from, d->to))
				rails++;
			else if (port_is_up(port))
				return NO_REBOOT;
		}
	}
	return rails > 1 || is_witness(e, cable) ? REBOOT : MAYBE_REBOOT;
}

/* What the devices gave as the reason of a drop; of its last, if it counts several. */
static enum down_kind reason_of(const struct cable *cable,
				const struct drops *drops, const struct drop *d)
{
	int64_t next = d + 1 < drops->list + drops->count ? d[1].to : INT64_MAX;
	int64_t seen = d->reading ? d->to : d->from;
	enum down_kind kind = DOWN_OTHERWISE;

	if (d + 1 < drops->list + drops->count && !d->reading)
		next = d[1].from;
	for_each_signal(s, &cable->past->signals) {
		enum down_kind told = down_kind(s->down_code);

		/* An end that meant to go down is why the other lost its signal. */
		if (s->time >= seen - SLACK_MS && s->time < next && told > kind)
			kind = told;
	}
	return kind;
}

/* Drops that say nothing against the cable, for each witness. */
struct explained {
	struct drops reboots[N_WITNESSES], commands[N_WITNESSES];
};

static void move_drops(struct drops *to, struct drop *d, uint32_t count)
{
	*APPEND(to->list, to->count) =
		(struct drop){ d->from, d->to, count, d->reading };
	d->count -= count;
}

/* Returns whether all the drops that are left may be reboots too. */
static bool explain_drops(const struct evidence *e, struct cable *cable,
			  struct explained *x)
{
	bool all = true;

	for (int w = 0; w < N_WITNESSES; w++) {
		for_each_drop(d, &cable->drops[w]) {
			enum down_kind reason;
			enum reboot reboot;

			if (!d->count)
				continue;
			reboot = is_reboot(e, cable, d);
			reason = reason_of(cable, &cable->drops[w], d);
			/* A host that loses its power is a lost signal too. */
			if (reason == DOWN_BY_SIGNAL && reboot == MAYBE_REBOOT)
				reboot = NO_REBOOT;
			if (reboot == REBOOT)
				move_drops(&x->reboots[w], d, d->count);
			else if (reason == DOWN_BY_RESTART &&
				 cable_has_host(cable))
				move_drops(&x->reboots[w], d, 1);
			else if (reason >= DOWN_BY_RESTART)
				move_drops(&x->commands[w], d, 1);
			all &= reboot != NO_REBOOT || !d->count;
			if ((reboot || !d->count) && d->reading)
				excuse_noise(&cable->rises[w], d,
					     d->count ? e->limit[ERROR_BURST] :
							RESTART_NOISE);
		}
	}
	return all;
}

static void report_reboots(const struct cable *cable, struct tally tally,
			   struct findings *findings)
{
	struct finding *f =
		finding_add(findings, CAUSE_REBOOT, INFO, cable->ends[0],
			    "Nothing, if the host was meant to restart.");

	say(f, "%s left and came back %s", node_text(cable->ends[1]->node).s,
	    times_text(tally.sum).s);
	f->weight = (double)tally.sum;
	set_times(f, tally);
}

static void report_commands(const struct cable *cable, struct tally tally,
			    struct findings *findings)
{
	struct finding *f =
		finding_add(findings, CAUSE_REBOOT, INFO, cable->ends[0],
			    "Nothing, if someone meant to reset the link.");

	say(f, "the link was taken down %s by a command or a reset",
	    times_text(tally.sum).s);
	set_times(f, tally);
}

static void report_flaps(const struct cable *cable, const struct testimony *t,
			 double over, bool maybe_reboots,
			 struct findings *findings)
{
	bool near = t->total[LEADING_END].sum, far = t->total[OTHER_END].sum;
	struct finding *f = finding_add(
		findings, CAUSE_FLAPPING, severity_of(over, 1), cable->ends[0],
		over < 1      ? "Watch it, unless someone was at work there." :
		maybe_reboots ? "Check the host's uptime; if it has not been "
				"rebooting, reseat or replace the cable." :
				"Reseat the cable at both ends; if it goes "
				"on, replace it.");

	say(f, "the link went down %s", times_text(t->most.sum).s);
	if (t->most_in_a_day < t->most.sum)
		say(f, " (at most %s in a day)",
		    times_text(t->most_in_a_day).s);
	if (near && far)
		say(f, ", counted at both ends");
	else if (near || far)
		say(f, ", counted only by %s", port_text(cable->ends[far]).s);
	f->weight = over;
	f->blames_cable = over >= 1;
	set_times(f, t->most);
}

void judge_drops(const struct evidence *e, struct cable *cable,
		 struct findings *findings)
{
	struct explained x = { 0 };
	bool up = port_is_up(cable->ends[0]), maybe_reboots;
	struct testimony flaps;
	struct tally rebooted, commanded;
	double confirmed, over;

	if (!count_drops(cable))
		return;
	maybe_reboots = explain_drops(e, cable, &x);
	rebooted = hear(x.reboots, N_WITNESSES).most;
	commanded = hear(x.commands, N_WITNESSES).most;
	for (int w = 0; w < N_WITNESSES; w++) {
		free(x.reboots[w].list);
		free(x.commands[w].list);
	}

	flaps = hear(cable->drops, N_WITNESSES);
	confirmed = fmin((double)flaps.in_a_day[LEADING_END],
			 (double)flaps.in_a_day[OTHER_END]);
	over = fmax(confirmed / e->limit[FLAPS],
		    (double)flaps.most_in_a_day / e->limit[DROPS]);
	if (over >= 1 || (up && flaps.most.sum && !maybe_reboots))
		report_flaps(cable, &flaps, over, maybe_reboots, findings);
	else if (flaps.most.sum > rebooted.sum)
		rebooted = flaps.most;
	if (up && rebooted.sum)
		report_reboots(cable, rebooted, findings);
	if (up && commanded.sum)
		report_commands(cable, commanded, findings);
}
