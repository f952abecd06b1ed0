// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What people do to a cluster, and how its cables break. */
#include "week.h"

static int dice(struct week *w, int low, int high)
{
	return roll(&w->site.cluster, low, high);
}

static const char *name_of(const struct cable *c)
{
	static char name[96];

	sprintf(name, "%s port %u to %s", c->ends[0]->device->name,
		c->ends[0]->num, c->ends[1]->device->name);
	return name;
}

/* Any but the manager's own, without which nothing can be seen, and the suspect. */
static struct cable *pick_cable(struct week *w)
{
	struct cluster *c = &w->site.cluster;
	struct cable *cable;

	do
		cable = &c->cables[dice(w, 0, (int)c->n_cables - 1)];
	while (cable == w->suspect || cable->ends[1]->device->host == 0);
	return cable;
}

static void change_power(struct week *w, struct device *d, bool on)
{
	set_power(d, on);
	site_changed(&w->site, false);
}

static void change_plug(struct week *w, struct cable *cable, bool in,
			bool is_brief)
{
	cable->is_in = in;
	site_changed(&w->site, is_brief);
}

static void reseat(struct week *w, struct cable *cable)
{
	change_plug(w, cable, false, false);
	pass_seconds(&w->site, dice(w, 3, 40));
	change_plug(w, cable, true, false);
	pass_seconds(&w->site, dice(w, 3, 20));
}

static void reboot_once(struct week *w, int host)
{
	int late = dice(w, 0, 2) ? 0 : dice(w, 1, 4);

	for_each_device(d, &w->site.cluster)
		if (d->host == host)
			set_power(d, false);
	site_changed(&w->site, false);
	pass_seconds(&w->site, dice(w, 35, 90));
	for_each_device(d, &w->site.cluster) {
		if (d->host != host)
			continue;
		d->silent_sweeps = late;
		change_power(w, d, true);
		pass_seconds(&w->site, dice(w, 0, 3));
	}
}

static void reboot_host(struct week *w)
{
	int host = dice(w, 1, HOSTS - 1), times = dice(w, 1, 3);

	write_diary(w, "host%d reboots %d times", host, times);
	while (times--) {
		reboot_once(w, host);
		pass_seconds(&w->site, dice(w, 20, 60));
	}
}

static void reset_adapters(struct week *w)
{
	int host = dice(w, 1, 2), rounds = dice(w, 1, 3);

	write_diary(w, "host%d resets its adapters in turn, %d times", host,
		    rounds);
	while (rounds--) {
		for_each_device(d, &w->site.cluster) {
			if (d->host != host)
				continue;
			change_power(w, d, false);
			pass_seconds(&w->site, dice(w, 4, 12));
			change_power(w, d, true);
			pass_seconds(&w->site, dice(w, 1, 5));
		}
	}
}

static bool may_restart(const struct week *w, int index)
{
	return unix_ms() - w->restarted[index][1] > DAY_MS + HOUR_MS;
}

static void switch_off(struct week *w, int index)
{
	w->restarted[index][1] = w->restarted[index][0];
	w->restarted[index][0] = unix_ms();
	set_power(&w->site.cluster.devices[index], false);
}

static void restart_switch(struct week *w)
{
	int index = dice(w, 0, SWITCHES - 1);
	struct device *d = &w->site.cluster.devices[index];

	if (!may_restart(w, index))
		return;
	write_diary(w, "%s restarts", d->name);
	switch_off(w, index);
	site_changed(&w->site, false);
	pass_seconds(&w->site, dice(w, 40, 120));
	change_power(w, d, true);
}

static void lose_power(struct week *w)
{
	int first = dice(w, 0, SWITCHES - 1);

	for (int index = 0; index < SWITCHES; index++)
		if (!may_restart(w, index))
			return;
	write_diary(w, "all switches lose power");
	for (int index = 0; index < SWITCHES; index++)
		switch_off(w, index);
	site_changed(&w->site, false);
	pass_seconds(&w->site, dice(w, 40, 120));
	for (int n = 0; n < SWITCHES; n++) {
		change_power(w,
			     &w->site.cluster.devices[(first + n) % SWITCHES],
			     true);
		pass_seconds(&w->site, dice(w, 0, 10));
	}
}

static void add_uplink(struct week *w)
{
	struct cluster *c = &w->site.cluster;
	struct device *leaf = &c->devices[dice(w, SPINES, SWITCHES - 1)];
	struct device *spine = &c->devices[dice(w, 0, SPINES - 1)];
	struct cable *cable = add_cable(c, spine, leaf);
	char *before;

	if (!cable)
		return;
	write_diary(w, "a new uplink joins %s", name_of(cable));
	before = explanations_before(w);
	change_plug(w, cable, true, false);
	pass_sweeps(&w->site, 2);
	check_explanations_stay(w, before);
}

static void replace_leaf(struct week *w)
{
	int index = dice(w, SPINES + 1, SWITCHES - 1);
	struct device *d = &w->site.cluster.devices[index];
	char *before;

	if (w->suspect)
		return;
	write_diary(w, "%s is replaced", d->name);
	before = explanations_before(w);
	change_power(w, d, false);
	pass_seconds(&w->site, dice(w, 60, 150));
	d->guid = w->site.cluster.next_guid += 0x100;
	change_power(w, d, true);
	pass_sweeps(&w->site, 2);
	check_explanations_stay(w, before);
}

static bool has_finding(const struct week *w, const struct cable *cable)
{
	return finding_at(&w->site.daemon.latest->judgement.findings,
			  place_of_cable(cable));
}

static void reseat_unannounced(struct week *w)
{
	struct cable *cable = pick_cable(w);
	int64_t *last = &w->reseated[cable - w->site.cluster.cables];

	/* Nobody can tell a second from a fault, nor one that comes in a probation. */
	if (unix_ms() - *last < DAY_MS + HOUR_MS || has_finding(w, cable))
		return;
	*last = unix_ms();
	write_diary(w, "%s is reseated without a mark", name_of(cable));
	reseat(w, cable);
}

static void mark_sound_cable(struct week *w)
{
	struct cable *cable = pick_cable(w);
	int reseats = dice(w, 0, 2);

	write_diary(w, "%s is reseated %d times and marked repaired",
		    name_of(cable), reseats);
	/* Until the mark, two reseats look like a fault, and so does one in a probation. */
	if (reseats == 2 || has_finding(w, cable))
		mark_and_check(w, MAINTENANCE, cable, HOUR_MS);
	for (int n = 0; n < reseats; n++)
		if (reseats == 2 ||
		    unix_ms() - w->reseated[cable - w->site.cluster.cables] >
			    DAY_MS + HOUR_MS)
			reseat(w, cable);
	mark_and_check(w, REPAIRED, cable, 0);
}

static void work_in_maintenance(struct week *w)
{
	struct cable *cable = pick_cable(w);
	int64_t start = unix_ms();

	write_diary(w, "%s is worked on in maintenance", name_of(cable));
	mark_and_check(w, MAINTENANCE, cable, 10 * MINUTE_MS);
	for (int times = dice(w, 2, 5); times--;)
		reseat(w, cable);
	pass_sweeps(&w->site, 2);
	leap(&w->site, later(0, start + 10 * MINUTE_MS - unix_ms()));
}

static void restart_collector(struct week *w)
{
	int host = dice(w, 0, HOSTS - 1);

	write_diary(w, "the collector restarts%s",
		    host ? ", and a host reboots meanwhile" : "");
	stop_collector(&w->site);
	if (host)
		reboot_once(w, host);
	pass_sweeps(&w->site, dice(w, 0, 3));
	start_collector(&w->site);
}

static void restart_daemon(struct week *w)
{
	write_diary(w, "the daemon restarts, and meanwhile:");
	stop_daemon(&w->site);
	(dice(w, 0, 1) ? reboot_host : restart_switch)(w);
	start_daemon(&w->site);
}

void let_fault_act(void *week)
{
	struct week *w = week;

	if (w->fault == HAS_BIT_ERRORS && w->suspect->is_up)
		count_at(w->suspect->ends[w->faulty_end],
			 (struct port_counts){ .symbol_errors = (uint64_t)dice(
						       w, 2000, 9000) });
	for (int n = 0; w->fault == FLAPS_OFTEN && n < 3; n++) {
		change_plug(w, w->suspect, false, true);
		change_plug(w, w->suspect, true, true);
	}
}

static void break_cable(struct week *w)
{
	static const char *const words[N_FAULTS] = { NULL, "has bit errors",
						     "flaps", "dies",
						     "comes up narrow" };
	bool is_unwatched = !dice(w, 0, 4);

	w->suspect = pick_cable(w);
	w->fault = (enum fault_kind)dice(w, 1, N_FAULTS - 1);
	w->faulty_end = w->site.setup.skips_hosts ? 0 : dice(w, 0, 1);
	w->counts->faults++;
	write_diary(w, "%s %s%s", name_of(w->suspect), words[w->fault],
		    is_unwatched ? " while the collector is down" : "");
	if (is_unwatched)
		stop_collector(&w->site);
	if (w->fault == DEAD_CABLE || w->fault == NARROW_CABLE)
		change_plug(w, w->suspect, false, false);
	if ((w->suspect->is_narrow = w->fault == NARROW_CABLE))
		change_plug(w, w->suspect, true, false);
	if (is_unwatched) {
		pass_sweeps(&w->site, 3);
		start_collector(&w->site);
	}
}

static void mend_cable(struct week *w)
{
	struct cable *cable = w->suspect;
	bool marks_first = dice(w, 0, 1);

	write_diary(w, "%s is mended, with the mark %s", name_of(cable),
		    marks_first ? "first" : "afterwards");
	w->fault = NO_FAULT;
	if (marks_first)
		mark_and_check(w, REPAIRED, cable, 0);
	change_plug(w, cable, false, false);
	cable->is_narrow = false;
	reseat(w, cable);
	clear_counters(cable);
	if (!marks_first)
		mark_and_check(w, REPAIRED, cable, 0);
	pass_seconds(&w->site, 10);
	pass_sweeps(&w->site, SWEEPS_TO_PROVE);
	w->suspect = NULL;
}

static void mark_in_vain(struct week *w)
{
	if (!w->suspect)
		return;
	/* A fault rests during a leap, so its finding may have aged out. */
	pass_sweeps(&w->site, SWEEPS_TO_FIND);
	write_diary(w, "%s is marked repaired, and nothing is done",
		    name_of(w->suspect));
	w->must_stay_open = true;
	mark_and_check(w, REPAIRED, w->suspect, 0);
	pass_sweeps(&w->site, SWEEPS_TO_PROVE + 1);
	w->must_stay_open = false;
}

/* There is one fault at a time. */
static void break_or_mend(struct week *w)
{
	(w->suspect ? mend_cable : break_cable)(w);
}

static void (*const tasks[])(struct week *) = {
	reboot_host,	  reboot_host,	       reset_adapters,
	restart_switch,	  restart_switch,      lose_power,
	add_uplink,	  replace_leaf,	       reseat_unannounced,
	mark_sound_cable, work_in_maintenance, restart_collector,
	restart_daemon,	  break_or_mend,       break_or_mend,
	break_or_mend,	  mark_in_vain,
};

const size_t n_tasks = ARRAY_SIZE(tasks);

/* As `ibwatch status` asks its admin to. */
static void clear_full_counters(struct week *w)
{
	for_each_cable(cable, &w->site.cluster)
		for (int end = 0; end < 2 && cable != w->suspect; end++)
			if (cable->ends[end]->counters.symbol_errors ==
				    UINT16_MAX ||
			    cable->ends[end]->counters.drops == UINT8_MAX)
				cable->ends[end]->counters =
					(struct port_counts){ 0 };
}

void do_task(struct week *w, unsigned int task)
{
	tasks[task](w);
	w->counts->tasks++;
	pass_sweeps(&w->site, SWEEPS_TO_FIND - 2);
	clear_full_counters(w);
	pass_sweeps(&w->site, 2);
}
