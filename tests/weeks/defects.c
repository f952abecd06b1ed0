// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* How the hosts' links fail. All ranges are assumptions; doc/score.md lists them. */
#include <math.h>

#include "season.h"

/* Each week, none to three faults begin within a day. The last weeks have no new ones. */
#define WEEKS_WITH_FAULTS (DEFECT_LIMIT / 3)
#define MOST_STRENGTH 1e4
/* The share of a fault's symbol errors that spoil a packet, if there is traffic. */
#define SPOILING 0.1
/* At any speed, so many receive errors are allowed in a bit. */
#define RECEIVE_ERROR_LIMIT 1e-12

const char *const bad_part_names[N_BAD_PARTS] = {
	"loose connector", "dirty connector", "cable", "module", "port",
	"adapter",	   "switch"
};
const char *const behaviour_names[N_BEHAVIOURS] = { "steady errors",
						    "growing errors",
						    "errors under traffic",
						    "bursts", "drops" };

double hourly_limit(const struct season *s)
{
	static const double limits[N_SPEEDS] = {
		[SPEED_EDR] = 1e-12, [SPEED_HDR] = 1e-13, [SPEED_NDR] = 1e-14
	};

	return limits[s->cluster->speed] * link_bits_per_second(s) * HOURS(1);
}

/* A connector or a weak transmitter shows at the end that receives its light. */
static void draw_part(struct defect *d, struct dice *dice)
{
	static const enum bad_part parts[] = { LOOSE_CONNECTOR, LOOSE_CONNECTOR,
					       DIRTY_CONNECTOR, DIRTY_CONNECTOR,
					       BAD_CABLE,	BAD_CABLE,
					       BAD_MODULE,	BAD_MODULE,
					       BAD_MODULE,	BAD_PORT,
					       BAD_ADAPTER,	BAD_SWITCH };
	bool is_transmitter, dims;

	d->part = parts[one_of(dice, ARRAY_SIZE(parts))];
	d->part_end = d->part < BAD_PORT ? one_of(dice, 2) :
					   d->part == BAD_ADAPTER;
	is_transmitter = d->part == BAD_MODULE && chance(dice, 0.5);
	d->counting_end = is_transmitter ? !d->part_end : d->part_end;
	/* A port sends as well as it receives, so either end may count its errors. */
	if (d->part >= BAD_PORT)
		d->counting_end = one_of(dice, 2);
	dims = is_transmitter || d->part == DIRTY_CONNECTOR ||
	       d->part == BAD_CABLE;
	if (dims && chance(dice, 0.8))
		d->dimming = evenly(dice, 3, 10);
}

static void draw_behaviour(struct defect *d, struct dice *dice)
{
	static const enum behaviour behaviours[] = {
		ERRS_STEADILY,	    ERRS_STEADILY,  ERRS_EVER_MORE,
		ERRS_UNDER_TRAFFIC, ERRS_IN_BURSTS, ERRS_IN_BURSTS,
		DROPS_AT_TIMES,	    DROPS_AT_TIMES
	};

	d->behaviour = behaviours[one_of(dice, ARRAY_SIZE(behaviours))];
	d->strength = log_evenly(
		dice, 0.1,
		d->behaviour == ERRS_IN_BURSTS ? 1000 : MOST_STRENGTH);
	if (d->behaviour == ERRS_EVER_MORE)
		d->tenfold_time = log_evenly(dice, DAYS(1), DAYS(10));
	if (d->behaviour >= ERRS_IN_BURSTS)
		d->mean_gap = log_evenly(dice, MINUTES(1), DAYS(5));
}

/* A switch fails on this link and on one to three more of its hosts' links. */
static void spread_over_switch(struct season *s, struct defect *d, int first,
			       struct dice *dice)
{
	const struct device *leaf = s->links[first].cable->ends[0]->device;
	int more = 1 + one_of(dice, 3);

	for (int n = 1; n < HOST_LINKS && more; n++) {
		int i = (first + n) % HOST_LINKS;

		if (s->links[i].cable->ends[0]->device != leaf)
			continue;
		d->is_on_link[i] = true;
		more--;
	}
}

/* No link is chosen twice until each has been chosen once. */
static int draw_link(const struct season *s, bool was_chosen[HOST_LINKS],
		     struct dice *dice)
{
	int link;

	if (s->defects.count % HOST_LINKS == 0)
		memset(was_chosen, 0, HOST_LINKS * sizeof(*was_chosen));
	do
		link = one_of(dice, HOST_LINKS);
	while (was_chosen[link]);
	was_chosen[link] = true;
	return link;
}

void plan_defects(struct season *s, struct dice dice)
{
	bool was_chosen[HOST_LINKS];

	for (int week = 0; week < WEEKS_WITH_FAULTS; week++) {
		for (int n = one_of(&dice, 4); n > 0; n--) {
			int link = draw_link(s, was_chosen, &dice);
			struct defect *d = &s->defects.list[s->defects.count++];

			draw_part(d, &dice);
			draw_behaviour(d, &dice);
			d->is_on_link[link] = true;
			if (d->part == BAD_SWITCH)
				spread_over_switch(s, d, link, &dice);
			d->begins = DAYS(7 * week + evenly(&dice, 1, 2));
			d->next_event = d->begins;
			d->event_dice = split_dice(&dice);
			d->count_dice = split_dice(&dice);
			d->losses.faults = 1;
		}
	}
}

struct defect *defect_on(struct season *s, const struct host_link *link)
{
	for_each_defect(d, s)
		if (d->is_active && d->is_on_link[link - s->links])
			return d;
	return NULL;
}

double strength_now(const struct season *s, const struct defect *d)
{
	if (!d->tenfold_time)
		return d->strength;
	return fmin(MOST_STRENGTH,
		    d->strength *
			    pow(10, (s->now - d->begins) / d->tenfold_time));
}

static void dim_light(struct season *s, const struct defect *d, double db)
{
	for_each_host_link(link, s) {
		struct true_module *modules = link->cable->modules;

		if (!d->is_on_link[link - s->links])
			continue;
		if (d->part == BAD_MODULE)
			modules[d->part_end].light_sent -= db;
		else
			modules[d->part_end].light_lost += db;
		if (d->part == BAD_CABLE)
			modules[!d->part_end].light_lost += db;
	}
}

static void begin_defect(struct season *s, struct defect *d)
{
	d->is_active = true;
	dim_light(s, d, d->dimming);
	for_each_host_link(link, s)
		if (d->is_on_link[link - s->links])
			write_down(
				s, link,
				"FAULT %td begins: %s at the %s, %s; strength %.3g, mean gap %.0f min, light down by %.0f dB",
				d - s->defects.list, bad_part_names[d->part],
				d->part_end ? "host" : "switch",
				behaviour_names[d->behaviour], d->strength,
				d->mean_gap / MINUTES(1), d->dimming);
}

void end_defect(struct season *s, struct defect *d)
{
	d->is_active = false;
	d->next_event = NEVER_DUE;
	d->losses.mended = 1;
	dim_light(s, d, -d->dimming);
	write_down(s, NULL, "FAULT %td is mended", d - s->defects.list);
}

/* `harm` is 1 for as many errors as the limit allows in an hour. */
static void cause_errors(struct season *s, struct defect *d,
			 struct host_link *link, double harm)
{
	bool has_traffic = is_in_service(s, link->host);
	double symbols = harm * hourly_limit(s);
	double packets = has_traffic ? SPOILING * symbols : 0;

	if (!link->cable->is_up ||
	    (d->behaviour == ERRS_UNDER_TRAFFIC && !has_traffic))
		return;
	if (d->behaviour == ERRS_UNDER_TRAFFIC) {
		symbols = 0;
		packets = harm * RECEIVE_ERROR_LIMIT * link_bits_per_second(s) *
			  HOURS(1);
	}
	symbols = (double)random_count(&d->count_dice, symbols);
	count_at(link->cable->ends[d->counting_end],
		 (struct port_counts){ (uint64_t)symbols,
				       random_count(&d->count_dice, packets) });
	if (has_traffic && (link->hourly_harm += harm) > 1)
		hit_job(s, link, d);
}

static void cause_drop(struct season *s, struct defect *d,
		       struct host_link *link, double length)
{
	if (!link->cable->is_up)
		return;
	hit_job(s, link, d);
	link->drop_ends = s->now + length;
	hold_down(s, link, +1);
}

/* It draws the same numbers whatever state the links are in. */
static void cause_event(struct season *s, struct defect *d)
{
	double length = log_evenly(&d->event_dice, 2, MINUTES(10));
	double size = d->strength * log_evenly(&d->event_dice, 0.5, 2);

	for_each_host_link(link, s) {
		if (!d->is_on_link[link - s->links])
			continue;
		if (d->behaviour == DROPS_AT_TIMES)
			cause_drop(s, d, link, length);
		else
			cause_errors(s, d, link, size);
	}
}

double let_defects_act(struct season *s)
{
	double next = NEVER_DUE;

	for_each_defect(d, s) {
		if (d->next_event <= s->now) {
			(d->is_active ? cause_event : begin_defect)(s, d);
			d->next_event =
				d->mean_gap ?
					s->now + random_gap(&d->event_dice,
							    d->mean_gap) :
					NEVER_DUE;
		}
		next = MIN(next, d->next_event);
	}
	for_each_host_link(link, s) {
		if (link->drop_ends <= s->now) {
			link->drop_ends = NEVER_DUE;
			hold_down(s, link, -1);
		}
		next = MIN(next, link->drop_ends);
	}
	return next;
}

void count_steady_errors(struct season *s)
{
	const double hours = TICK / HOURS(1);

	for_each_defect(d, s) {
		if (!d->is_active || d->mean_gap)
			continue;
		for_each_host_link(link, s)
			if (d->is_on_link[link - s->links])
				cause_errors(s, d, link,
					     strength_now(s, d) * hours);
	}
	for_each_host_link(link, s)
		if (link->background && link->cable->is_up)
			count_at(link->cable->ends[(link - s->links) % 2],
				 (struct port_counts){ random_count(
					 &s->background_dice,
					 link->background * hourly_limit(s) *
						 hours) });
}
