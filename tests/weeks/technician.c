// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The technician comes some hours after a call, and does exactly the errand. */
#include "season.h"

#define WORK_TIME MINUTES(10)
#define SWITCH_WORK_TIME MINUTES(60)
#define FORGETS_TO_TELL 0.2
#define MEMORY DAYS(30)

const char *const handiwork_names[N_HANDIWORKS] = {
	"reseated", "cleaned", "cable", "module", "port", "adapter", "switch"
};

void fit_module(struct season *s, struct cable *cable, int end,
		struct dice *dice)
{
	struct true_module *m = &cable->modules[end];

	m->serial = ++s->cluster->next_serial;
	m->light_sent = evenly(dice, -1, 2);
	/* The loss is the fibre's, and is drawn only once. */
	if (!m->light_lost)
		m->light_lost = evenly(dice, 0.5, 2.5);
}

/* So a link's first, second and later visits take as long under each policy. */
void draw_delay(struct host_link *link)
{
	link->next_delay = log_evenly(&link->dice, HOURS(1), HOURS(24));
}

unsigned int times_tried(const struct season *s, const struct host_link *link)
{
	return s->now - link->last_visit > MEMORY ? 0 : link->visits;
}

static void remember_visit(const struct season *s, struct host_link *link)
{
	link->visits = times_tried(s, link) + 1;
	link->last_visit = s->now;
}

void call_technician(struct season *s, struct host_link *link,
		     struct errand errand)
{
	if (link->call == IS_AT_WORK)
		return;
	link->errand = errand;
	if (link->call == IS_CALLED)
		return;
	link->call = IS_CALLED;
	/* An alert that ends and returns does not put the visit off. */
	if (link->call_due <= s->now)
		link->call_due = s->now + link->next_delay;
	write_down(s, link, "alert, with the advice: %s",
		   handiwork_names[errand.work]);
}

void call_off_technician(struct season *s, struct host_link *link)
{
	if (link->call != IS_CALLED)
		return;
	link->call = NOBODY_CALLED;
	write_down(s, link, "the alert has ended");
}

/* A connector that is cleaned is also reseated. */
static bool mends(struct errand errand, const struct defect *d)
{
	switch (errand.work) {
	case DO_RESEAT:
		return d->part == LOOSE_CONNECTOR;
	case DO_CLEAN:
		return d->part <= DIRTY_CONNECTOR;
	case DO_CABLE:
		return d->part <= BAD_MODULE;
	case DO_MODULE:
		return (d->part == BAD_MODULE || d->part == LOOSE_CONNECTOR) &&
		       d->part_end == errand.end;
	case DO_PORT:
		return d->part == BAD_PORT;
	case DO_ADAPTER:
		return d->part == BAD_ADAPTER;
	default:
		return d->part == BAD_SWITCH || d->part == BAD_PORT;
	}
}

/* Returns whether the part that is worked on was at fault. */
static bool mend_link(struct season *s, const struct host_link *link,
		      struct errand errand)
{
	bool was_bad = false;

	for_each_defect(d, s) {
		if (!d->is_active || !d->is_on_link[link - s->links] ||
		    !mends(errand, d))
			continue;
		end_defect(s, d);
		was_bad |= d->part > DIRTY_CONNECTOR || errand.work == DO_CABLE;
	}
	return was_bad;
}

bool swap_switch(struct season *s, struct device *leaf)
{
	bool was_bad = false;

	leaf->guid = s->cluster->next_guid += 0x100;
	for_each_host_link(link, s)
		if (link->cable->ends[0]->device == leaf)
			was_bad |= mend_link(s, link,
					     (struct errand){ DO_SWITCH });
	return was_bad;
}

/* Returns whether the part was at fault. */
static bool do_errand(struct season *s, struct host_link *link)
{
	struct dice dice = split_dice(&link->dice);
	struct cable *cable = link->cable;
	const struct errand errand = link->errand;
	bool was_bad = mend_link(s, link, errand);

	for (int end = 0; end < 2; end++)
		if (errand.work == DO_CABLE ||
		    (errand.work == DO_MODULE && end == errand.end))
			fit_module(s, cable, end, &dice);
	if (errand.work == DO_CABLE)
		link->background = 0;
	if (errand.work == DO_PORT)
		move_cable(cable);
	if (errand.work == DO_ADAPTER)
		cable->ends[1]->device->guid = s->cluster->next_guid += 0x100;
	if (errand.work == DO_SWITCH)
		was_bad |= swap_switch(s, cable->ends[0]->device);
	return was_bad;
}

/* With +1 it takes out the hosts and what is worked on, and with -1 it puts them back. */
static void take_out(struct season *s, struct host_link *link, int reasons)
{
	struct device *leaf = link->cable->ends[0]->device;
	enum handiwork work = link->errand.work;

	for_each_host_link(other, s)
		if (other == link || (work == DO_SWITCH &&
				      other->cable->ends[0]->device == leaf))
			s->hosts[other->host].visitors += reasons;
	if (work == DO_SWITCH) {
		hold_off(s, leaf, reasons);
	} else if (work == DO_ADAPTER) {
		for_each_device(d, s->cluster)
			if (d->host == link->host)
				hold_off(s, d, reasons);
	} else {
		hold_down(s, link, reasons);
	}
}

static void arrive(struct season *s, struct host_link *link)
{
	link->call = IS_AT_WORK;
	link->call_due =
		s->now +
		(link->errand.work == DO_SWITCH ? SWITCH_WORK_TIME : WORK_TIME);
	take_out(s, link, +1);
}

static void finish(struct season *s, struct host_link *link)
{
	bool is_told = !chance(&link->dice, FORGETS_TO_TELL);
	struct defect *d = defect_on(s, link);
	struct losses *losses = d ? &d->losses : &s->blameless;
	enum handiwork work = link->errand.work;

	write_down(s, link, "VISIT: %s%s%s", handiwork_names[work],
		   work != DO_MODULE ? "" :
		   link->errand.end  ? " at the host" :
				       " at the switch",
		   is_told ? "" : ", and no mark");
	losses->visits++;
	if (!do_errand(s, link) && work >= DO_CABLE)
		losses->sound_parts++;
	take_out(s, link, -1);
	clear_counters(link->cable);
	link->call = NOBODY_CALLED;
	remember_visit(s, link);
	draw_delay(link);
	if (s->policy->visited)
		s->policy->visited(s, link, is_told);
}

double let_technician_work(struct season *s)
{
	double next = NEVER_DUE;

	for_each_host_link(link, s) {
		if (link->call != NOBODY_CALLED && link->call_due <= s->now)
			(link->call == IS_CALLED ? arrive : finish)(s, link);
		if (link->call != NOBODY_CALLED)
			next = MIN(next, link->call_due);
	}
	return next;
}
