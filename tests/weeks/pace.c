// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "pace.h"

/* ibwatch takes a gap of more than three sweeps for a time in which it was blind. */
#define QUIET_SWEEP_TIME (3 * SWEEP_TIME)
#define LONGEST_REST HOURS(6)
/* While a host is drained and no visit is due, only a judgement can resume it. */
#define LONGEST_REST_WHILE_HELD HOURS(1)
/* Errors are news from this share of what an hour allows, and each time they double. */
#define NOTABLE_HARM 0.5

static struct {
	bool skips_nothing;
	double swept, judged, stirred;
	bool has_changed; /* since the last sweep */
	struct link_pace {
		bool was_down;
		double light; /* at the last look */
		double judged_harm; /* in this hour */
	} links[HOST_LINKS];
} pace;

void pace_start(void)
{
	memset(&pace, 0, sizeof(pace));
	pace.skips_nothing = getenv("IBWATCH_EVERY_SWEEP");
}

void pace_stir(struct season *s)
{
	pace.stirred = s->now;
}

/* More of the same on such a link changes nothing until the technician comes. */
static bool awaits_visit(const struct season *s, const struct host_link *link)
{
	return link->call != NOBODY_CALLED && s->hosts[link->host].is_drained;
}

void pace_changed(struct season *s)
{
	pace.has_changed = true;
	if (!s->site.setup.is_poller)
		show_topology(&s->site);
	for_each_host_link(link, s) {
		struct link_pace *p = &pace.links[link - s->links];

		/* A link that returns soon may end its alert. */
		if (p->was_down == link->cable->is_up &&
		    (!awaits_visit(s, link) ||
		     s->now - pace.judged < MINUTES(10)))
			pace_stir(s);
		p->was_down = !link->cable->is_up;
	}
}

static bool has_new_errors(const struct host_link *link, struct link_pace *p)
{
	if (link->hourly_harm < p->judged_harm)
		p->judged_harm = 0;
	if (link->hourly_harm < MAX(NOTABLE_HARM, 2 * p->judged_harm))
		return false;
	p->judged_harm = link->hourly_harm;
	return true;
}

static bool has_new_light(const struct host_link *link, struct link_pace *p)
{
	const struct true_module *m = link->cable->modules;
	double before = p->light;

	p->light = m[0].light_sent - m[0].light_lost + m[1].light_sent -
		   m[1].light_lost;
	return p->light != before;
}

static bool holds_a_host(const struct season *s)
{
	bool is_awaited[HOSTS] = { false };

	for (int i = 0; i < HOST_LINKS; i++)
		is_awaited[s->links[i].host] |= s->links[i].call !=
						NOBODY_CALLED;
	for (int host = 1; host < HOSTS; host++)
		if (s->hosts[host].is_drained && !is_awaited[host])
			return true;
	return false;
}

static bool is_time_to_judge(struct season *s)
{
	double calm = pace.judged - pace.stirred;
	double rest = holds_a_host(s) ? MIN(calm / 4, LONGEST_REST_WHILE_HELD) :
					MIN(4 * calm, LONGEST_REST);
	bool is_time = pace.skips_nothing || s->now - pace.judged >= rest;

	for_each_host_link(link, s) {
		struct link_pace *p = &pace.links[link - s->links];

		is_time |= has_new_errors(link, p);
		is_time |= s->site.setup.tells_modules &&
			   has_new_light(link, p);
	}
	return is_time;
}

void pace_look(struct season *s)
{
	bool is_quiet = !pace.has_changed &&
			s->now - pace.stirred > MINUTES(20);
	double since = s->now - pace.swept;
	bool judges;

	if (since < SWEEP_TIME || (long)since % SWEEP_TIME)
		return;
	judges = is_time_to_judge(s);
	if (!judges && is_quiet && since < QUIET_SWEEP_TIME)
		return;
	if (s->site.setup.is_poller && (judges || pace.has_changed))
		show_topology(&s->site);
	read_ports(&s->site);
	pace.swept = s->now;
	pace.has_changed = false;
	if (!judges)
		return;
	let_daemon_judge(&s->site);
	let_daemon_record(&s->site);
	pace.judged = s->now;
}
