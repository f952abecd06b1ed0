// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The passing of time, the scheduler, and what is lost. */
#include "season.h"

#include <math.h>

#define LOAD 0.3 /* of a link whose host runs jobs */

void write_down(const struct season *s, const struct host_link *link,
		const char *format, ...)
{
	long seconds = (long)s->now;
	va_list args;

	if (!s->diary)
		return;
	fprintf(s->diary, "day %2ld %02ld:%02ld:%02ld  ", seconds / 86400,
		seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
	if (link)
		fprintf(s->diary, "%s: ", link->cable->ends[1]->device->name);
	va_start(args, format);
	vfprintf(s->diary, format, args);
	va_end(args);
	fputc('\n', s->diary);
}

double link_bits_per_second(const struct season *s)
{
	return rate_bps((struct rate){ WIDTH_4X, (uint8_t)s->cluster->speed });
}

static void settle(struct season *s)
{
	cluster_settle(s->cluster);
	if (s->policy->changed)
		s->policy->changed(s);
}

void hold_down(struct season *s, struct host_link *link, int reasons)
{
	link->reasons_to_be_down += reasons;
	link->cable->is_in = !link->reasons_to_be_down;
	settle(s);
}

void hold_off(struct season *s, struct device *d, int reasons)
{
	int *all = &s->reasons_to_be_off[d - s->cluster->devices];

	*all += reasons;
	set_power(d, !*all);
	settle(s);
}

/* A host is also taken out while the technician works on it. */
static bool is_out(const struct true_host *host)
{
	return host->is_drained || host->visitors;
}

bool is_in_service(const struct season *s, int host)
{
	return !is_out(&s->hosts[host]) &&
	       s->now >= s->hosts[host].planned_until;
}

void hit_job(struct season *s, struct host_link *link, struct defect *d)
{
	if (!is_in_service(s, link->host) || s->hosts[link->host].is_hit)
		return;
	s->hosts[link->host].is_hit = true;
	d->losses.jobs_hit++;
	write_down(s, link, "a job is hit");
}

/* One for which the technician has been called comes first. */
static struct defect *defect_of_host(struct season *s, int host)
{
	struct defect *found = NULL;

	for_each_host_link(link, s) {
		struct defect *d = link->host == host ? defect_on(s, link) :
							NULL;

		if (d && (!found || link->call != NOBODY_CALLED))
			found = d;
	}
	return found;
}

/* The time of routine work is lost under any policy, and is not counted. */
static void count_time_lost(struct season *s, int index)
{
	struct true_host *host = &s->hosts[index];
	struct losses *losses;
	struct defect *d;

	if (host->was_out != is_out(host))
		write_down(s, NULL, "host%d is %s", index,
			   is_out(host) ? "drained" : "resumed");
	host->was_out = is_out(host);
	if (!is_out(host))
		host->blamed = NULL;
	if (!is_out(host) || s->now < host->planned_until)
		return;
	d = defect_of_host(s, index);
	host->blamed = d ? d : host->blamed;
	losses = host->blamed ? &host->blamed->losses : &s->blameless;
	losses->hours_lost += TICK / HOURS(1);
	losses->sound_hours_lost += d ? 0 : TICK / HOURS(1);
}

static void carry_traffic(struct season *s)
{
	uint64_t bytes = (uint64_t)(LOAD * link_bits_per_second(s) / 8 * TICK);

	for_each_cable(cable, s->cluster) {
		if (!cable->is_up ||
		    (host_of(cable) >= 0 && !is_in_service(s, host_of(cable))))
			continue;
		cable->ends[0]->bytes += bytes;
		cable->ends[1]->bytes += bytes;
	}
}

static void begin_hour(struct season *s)
{
	for_each_host_link(link, s) {
		link->hourly_harm = 0;
		s->hosts[link->host].is_hit = false;
	}
}

static void tick(struct season *s)
{
	if ((long)s->now % 3600 == 0)
		begin_hour(s);
	carry_traffic(s);
	count_steady_errors(s);
	s->policy->look(s);
	for (int host = 1; host < HOSTS; host++)
		count_time_lost(s, host);
}

static void build_cluster(struct season *s, struct dice dice)
{
	enum speed speed = SPEED_EDR + one_of(&dice, 3);
	int noise = chance(&dice, 0.5) ? 0 : (int)log_evenly(&dice, 300, 30000);
	struct host_link *link = s->links;

	*s->cluster = (struct cluster){
		.random = { (unsigned short)one_of(&dice, UINT16_MAX) }
	};
	cluster_init(s->cluster, speed, noise);
	write_down(
		s, NULL,
		"the links are %s, and count up to %d errors as they go down",
		speed_names[speed], noise);
	for_each_cable(cable, s->cluster) {
		fit_module(s, cable, 0, &dice);
		fit_module(s, cable, 1, &dice);
		if (host_of(cable) <= 0)
			continue;
		*link = (struct host_link){ cable, host_of(cable),
					    .drop_ends = NEVER_DUE,
					    .dice = split_dice(&dice) };
		if (chance(&dice, 0.25))
			link->background = log_evenly(&dice, 0.001, 0.1);
		draw_delay(link++);
	}
	s->background_dice = split_dice(&dice);
}

void play_season(struct season *s, const struct policy *policy,
		 unsigned long seed, FILE *diary)
{
	struct dice dice = { seed };
	double next_tick = TICK;
	int64_t start;

	reset_clock();
	*s = (struct season){ policy, diary };
	s->cluster = &s->site.cluster;
	build_cluster(s, split_dice(&dice));
	plan_defects(s, split_dice(&dice));
	plan_routine(s, split_dice(&dice));
	if (policy->start)
		policy->start(s);
	start = read_clock();
	while (s->now < SEASON_LENGTH) {
		double next = do_chores(s);

		next = fmin(next, let_defects_act(s));
		next = fmin(next, let_technician_work(s));
		if (s->now >= next_tick) {
			tick(s);
			next_tick += TICK;
		}
		s->now = fmin(next, next_tick);
		advance_clock(start + (int64_t)(1000 * s->now));
	}
	if (policy->stop)
		policy->stop(s);
	free(s->chores.list);
}
