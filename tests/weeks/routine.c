// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The work that people do on a sound cluster, and a sound link's stray events. */
#include "season.h"

#define MEAN_GAP DAYS(2)

/* A piece of work while it is being laid out in time. */
struct agenda {
	struct season *season;
	struct dice dice;
	double time;
};

static struct chore *add(struct agenda *a, double time, enum chore_kind kind,
			 int target)
{
	struct chore *chore = PUSH(&a->season->chores);

	*chore = (struct chore){ time, kind, target };
	return chore;
}

static void wait_for(struct agenda *a, double least, double most)
{
	a->time += log_evenly(&a->dice, least, most);
}

/* The work is announced, or not, a minute before it starts, and has a minute to spare. */
static void announce(struct agenda *a, double start, enum chore_kind kind,
		     int target, bool is_marked)
{
	struct chore *chore = add(a, start - MINUTES(1), kind, target);

	chore->length = a->time - start + MINUTES(2);
	chore->is_marked = is_marked;
}

static int host_of_device(const struct agenda *a, int device)
{
	return a->season->cluster->devices[device].host;
}

static void announce_for_host(struct agenda *a, double start, int host)
{
	bool is_marked = chance(&a->dice, 0.5);

	for (int d = 0; d < DEVICES; d++)
		if (host_of_device(a, d) == host)
			announce(a, start, BEGIN_ON_DEVICE, d, is_marked);
}

static void reboot_host(struct agenda *a)
{
	int host = 1 + one_of(&a->dice, HOSTS - 1);
	double start = a->time;

	for (int times = 1 + one_of(&a->dice, 3); times > 0; times--) {
		double off = a->time,
		       spread = log_evenly(&a->dice, 1, MINUTES(1));

		wait_for(a, 10, MINUTES(15));
		for (int d = 0; d < DEVICES; d++) {
			if (host_of_device(a, d) != host)
				continue;
			add(a, off, POWER_OFF, d);
			add(a, a->time + evenly(&a->dice, 0, spread), POWER_ON,
			    d);
		}
		a->time += spread;
		wait_for(a, 20, MINUTES(10));
	}
	announce_for_host(a, start, host);
}

static void reset_adapters(struct agenda *a)
{
	int host = 1 + one_of(&a->dice, 2);
	double start = a->time;

	for (int rounds = 1 + one_of(&a->dice, 3); rounds > 0; rounds--) {
		for (int d = 0; d < DEVICES; d++) {
			if (host_of_device(a, d) != host)
				continue;
			add(a, a->time, POWER_OFF, d);
			wait_for(a, 4, 12);
			add(a, a->time, POWER_ON, d);
			wait_for(a, 1, 5);
		}
	}
	announce_for_host(a, start, host);
}

static void restart_switches(struct agenda *a, int first, int count)
{
	bool is_marked = chance(&a->dice, 0.5);
	double start = a->time;

	wait_for(a, 40, MINUTES(5));
	for (int d = first; d < first + count; d++) {
		add(a, start, POWER_OFF, d);
		add(a, a->time, POWER_ON, d);
		wait_for(a, 1, 10);
	}
	for (int d = first; d < first + count; d++)
		announce(a, start, BEGIN_ON_DEVICE, d, is_marked);
}

static void restart_switch(struct agenda *a)
{
	restart_switches(a, one_of(&a->dice, SWITCHES), 1);
}

static void lose_power(struct agenda *a)
{
	restart_switches(a, 0, SWITCHES);
}

static void replace_leaf(struct agenda *a)
{
	int leaf = SPINES + 1 + one_of(&a->dice, LEAVES - 1);

	add(a, a->time + 1, SWAP_LEAF, leaf);
	restart_switches(a, leaf, 1);
}

static void replug_cable(struct agenda *a)
{
	int link = one_of(&a->dice, HOST_LINKS);
	double start = a->time;

	for (int times = 1 + one_of(&a->dice, 3); times > 0; times--) {
		add(a, a->time, UNPLUG, link);
		wait_for(a, 3, 40);
		add(a, a->time, PLUG_IN, link);
		wait_for(a, 3, 20);
	}
	announce(a, start, BEGIN_ON_LINK, link, chance(&a->dice, 0.5));
}

static void restart_program(struct agenda *a)
{
	add(a, a->time,
	    chance(&a->dice, 0.5) ? RESTART_COLLECTOR : RESTART_DAEMON, 0);
}

/* In a hundred pieces of work. */
static const struct {
	void (*lay_out)(struct agenda *a);
	int share;
} works[] = {
	{ reboot_host, 45 },	 { reset_adapters, 10 }, { replug_cable, 15 },
	{ restart_switch, 12 },	 { lose_power, 2 },	 { replace_leaf, 1 },
	{ restart_program, 15 },
};

/* Each sound link has about one a year. */
static void add_stray_events(struct agenda *a)
{
	a->time = 0;
	while ((a->time += random_gap(&a->dice, DAYS(365) / HOST_LINKS)) <
	       SEASON_LENGTH) {
		int link = one_of(&a->dice, HOST_LINKS);

		if (chance(&a->dice, 0.5)) {
			add(a, a->time, STRAY_BURST, link)->length =
				log_evenly(&a->dice, HOURS(0.1), HOURS(100));
			continue;
		}
		add(a, a->time, UNPLUG, link);
		wait_for(a, 2, MINUTES(10));
		add(a, a->time, PLUG_IN, link);
	}
}

static int in_order(const void *a, const void *b)
{
	const struct chore *x = a, *y = b;

	return x->time != y->time ? COMPARE(x->time, y->time) :
				    COMPARE(x->target, y->target);
}

void plan_routine(struct season *s, struct dice dice)
{
	struct agenda a = { s, dice };

	while ((a.time += MINUTES(3) + random_gap(&a.dice, MEAN_GAP)) <
	       SEASON_LENGTH - DAYS(1)) {
		int number = one_of(&a.dice, 100), work = 0;

		while ((number -= works[work].share) >= 0)
			work++;
		works[work].lay_out(&a);
	}
	add_stray_events(&a);
	SORT(s->chores.list, s->chores.count, in_order);
}

static void begin_work(struct season *s, const struct chore *c)
{
	const struct device *d =
		c->kind == BEGIN_ON_DEVICE ?
			&s->cluster->devices[c->target] :
			s->links[c->target].cable->ends[1]->device;

	write_down(s, NULL, "%s work on %s%s, for %.0f min",
		   c->is_marked ? "marked" : "unmarked",
		   c->kind == BEGIN_ON_LINK ? "the cable of " : "", d->name,
		   c->length / MINUTES(1));
	for_each_host_link(link, s) {
		if (link->cable->ends[0]->device != d &&
		    link->cable->ends[1]->device != d)
			continue;
		s->hosts[link->host].planned_until = s->now + c->length;
		if (c->is_marked)
			link->marked_until = s->now + c->length;
	}
}

static void do_chore(struct season *s, const struct chore *c)
{
	switch (c->kind) {
	case POWER_OFF:
	case POWER_ON:
		hold_off(s, &s->cluster->devices[c->target],
			 c->kind == POWER_OFF ? +1 : -1);
		break;
	case UNPLUG:
	case PLUG_IN:
		hold_down(s, &s->links[c->target], c->kind == UNPLUG ? +1 : -1);
		break;
	case BEGIN_ON_DEVICE:
	case BEGIN_ON_LINK:
		begin_work(s, c);
		break;
	case SWAP_LEAF:
		write_down(s, NULL, "%s is replaced",
			   s->cluster->devices[c->target].name);
		swap_switch(s, &s->cluster->devices[c->target]);
		break;
	case STRAY_BURST:
		write_down(s, &s->links[c->target], "a stray burst");
		count_at(s->links[c->target].cable->ends[0],
			 (struct port_counts){
				 (uint64_t)(hourly_limit(s) * c->length /
					    HOURS(1)) });
		break;
	case RESTART_COLLECTOR:
	case RESTART_DAEMON:
		break; /* only ibwatch has them */
	}
	if (s->policy->chore_done)
		s->policy->chore_done(s, c);
}

double do_chores(struct season *s)
{
	for (; s->chores.done < s->chores.count; s->chores.done++) {
		const struct chore *c = &s->chores.list[s->chores.done];

		if (c->time > s->now)
			return c->time;
		do_chore(s, c);
	}
	return NEVER_DUE;
}
