// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "health.h"

#include <inttypes.h>

#include "text.h"
#include "tools/util/phrases.h"

#define SLOW_SWEEP_MS 120000

/* The plugin's first sweep reads nothing, so the clock starts with the second. */
static int64_t sweep_age(const struct status *s)
{
	if (s->sweeps)
		return later(0, s->sweep_age);
	return s->uptime - 2 * s->sweep_time;
}

static struct phrase ms_text(int64_t ms)
{
	return duration_text((double)ms / 1000);
}

const char *collector_role(const struct status *s)
{
	return s->collector == POLLER ? "the poller" : "the subnet manager";
}

static bool has_trouble(const struct status *s, const char *trouble)
{
	return !strcmp(s->trouble, trouble);
}

int64_t longest_pause(const struct status *s)
{
	return 3 * s->sweep_time + 2000 + 2 * s->sweep_duration;
}

bool is_stale(const struct status *s)
{
	if (s && s->collector == FOREIGN_FILE)
		return false;
	return !s || !s->sweeping_on || has_trouble(s, "no_answer") ||
	       sweep_age(s) > longest_pause(s);
}

enum extent_of_spot { PARTLY, WHOLLY };

PRINTF(5, 6)
static void add(struct blind_spots *spots, const char *cause,
		enum extent_of_spot extent, const char *action,
		const char *format, ...)
{
	struct blind_spot *spot = PUSH(spots);
	va_list args;

	*spot = (struct blind_spot){ cause, action, extent == WHOLLY };
	va_start(args, format);
	vsnprintf(spot->summary.text, sizeof(spot->summary.text), format, args);
	va_end(args);
	text_clean(spot->summary.text);
}

static void check_plugin(struct blind_spots *spots, const struct status *s)
{
	if (!s->sweeping_on) {
		add(spots, "perfmgr_off", WHOLLY,
		    "set \"perfmgr TRUE\" in opensm.conf and restart OpenSM, or "
		    "type \"perfmgr enable\" at its console",
		    "the performance manager is off, so no counters are read");
		return;
	}
	if (is_stale(s))
		add(spots, "stale", WHOLLY,
		    "check this host's own link, and OpenSM's log",
		    "the data is stale: no counter sweep for %s, though one is due every %s",
		    ms_text(sweep_age(s)).s, ms_text(s->sweep_time).s);
	else if (s->sweeps < 2)
		add(spots, "warming_up", PARTLY,
		    "wait, or lower perfmgr_sweep_time_s in opensm.conf",
		    "still warming up: the first increments come %s after OpenSM starts",
		    ms_text(3 * s->sweep_time).s);
	if (s->sweep_time > SLOW_SWEEP_MS)
		add(spots, "perfmgr_slow", PARTLY,
		    "set \"perfmgr_sweep_time_s 30\" in opensm.conf",
		    "the performance manager is slow: it reads counters only every %s",
		    ms_text(s->sweep_time).s);
}

static void check_poller(struct blind_spots *spots, const struct status *s)
{
	if (has_trouble(s, "no_answer") && s->answered_before)
		add(spots, "no_answer", WHOLLY,
		    "check this host's adapter and the switch that it is cabled to; see no_answer in ibwatch-poller(8)",
		    "the fabric answered the poller before, and has gone silent");
	else if (has_trouble(s, "no_answer"))
		add(spots, "no_answer", WHOLLY,
		    "set m_key or keys under [poller] to the subnet manager's",
		    "the fabric does not answer the poller, most likely because its M_Key is wrong");
	else if (is_stale(s))
		add(spots, "stale", WHOLLY,
		    "raise queries_per_second or interval under [poller]",
		    "the data is stale: no pass has ended for %s, though one is due every %s",
		    ms_text(sweep_age(s)).s, ms_text(s->sweep_time).s);
	else if (s->is_scan && !s->sweeps)
		add(spots, "scan_stopped", WHOLLY, "let it run to its end",
		    "the scan was stopped before it had read all counters");
	else if (!s->is_scan && s->sweeps < 2)
		add(spots, "warming_up", PARTLY,
		    "wait, or lower interval under [poller]",
		    "still warming up: the first increments come with the second pass");
	if (has_trouble(s, "own_link_down"))
		add(spots, "own_link_down", WHOLLY,
		    "check this host's cable and its switch",
		    "the poller's own link is down, so it cannot see the fabric");
	if (s->ports_barred)
		add(spots, "limited_member", WHOLLY,
		    "make its port a full member in the subnet manager's partitions file, or run the poller on the manager's host",
		    "this host is only a limited member of the default partition, so the counters of %" PRIu64
		    " ports cannot be read",
		    s->ports_barred);
	if (*s->key_error)
		add(spots, "key_unread", PARTLY,
		    "mend the file; it is read again by itself",
		    "cannot read the M_Key: %s", s->key_error);
}

static void check_master(struct blind_spots *spots, const struct status *s)
{
	const struct managers *all = &s->managers;
	bool has_none = all->known ? !all->count || all->list->state !=
							    MANAGER_MASTER :
				     s->collector == POLLER && !*s->master;

	if (has_none && !is_stale(s) && s->sweeps &&
	    !has_trouble(s, "own_link_down"))
		add(spots, "no_manager", PARTLY,
		    "start one, or restart one that does not answer",
		    "no subnet manager is running as master, so new links stay inactive and unread");
}

static void check_file(struct blind_spots *spots, const struct status *s)
{
	if (!s->sweeps)
		add(spots, "no_counters", WHOLLY,
		    "run \"ibwatch scan\", or ibdiagnet without \"--skip pm\"",
		    "the file has no error counters");
}

static void check_options(struct blind_spots *spots, const struct status *s)
{
	if (s->skips_hosts)
		add(spots, "hosts_ignored", PARTLY,
		    "set \"perfmgr_ignore_cas FALSE\" in opensm.conf",
		    "host ports are ignored, so errors at their end of a cable go unseen");
	if (s->skips_capabilities)
		add(spots, "capabilities_unread", PARTLY,
		    "set \"perfmgr_query_cpi TRUE\" in opensm.conf",
		    "perfmgr_query_cpi is off, so neither PortXmitWait nor the 64-bit "
		    "traffic counters are read: stalls go unseen, and load is too low");
	if (s->sweeping_on && s->opensm_logs_errors)
		add(spots, "double_logging", PARTLY,
		    "set \"perfmgr_log_errors FALSE\" in opensm.conf",
		    "OpenSM's own error lines double ours, with wrong peers and amounts");
	if (*s->settings_error)
		add(spots, "settings_unread", PARTLY,
		    "mend the file or its path; it is read again by itself",
		    "cannot read %s: %s", s->settings_file, s->settings_error);
}

/* These ought to be zero. What was dropped long ago is no blind spot now. */
static void check_counts(struct blind_spots *spots, const struct status *s)
{
	const struct {
		uint64_t count;
		const char *cause, *what, *action;
	} counts[] = {
		{ s->ports_barred ? 0 : s->ports_never_read,
		  "ports_never_polled", "ports that are up but never polled",
		  "check that they have a LID; OpenSM itself overlooks a host's port that "
		  "comes up after its other one, until you restart OpenSM" },
		{ s->ports_full, "counters_full",
		  "ports with a counter that stands full",
		  "clear it with the command below, so that new errors can be seen" },
		{ s->silent_peers, "peers_not_answering",
		  "links that are up, with no answer from behind",
		  "check those nodes, and whether they have another M_Key or another node's GUID" },
		{ s->ports_silent, "ports_not_answering",
		  "ports that are up but not answering",
		  "check those nodes; with the plugin, look for ERR 5402 in OpenSM's log" },
		{ s->phy_slow, "phy_slow",
		  "ports whose device was busy or silent about its registers",
		  "it is asked again later; try one with ibwatch-poller --try, and see whether it has a vendor key" },
		{ s->lost_lately[LOST_READINGS], "readings_dropped",
		  "counter readings dropped",
		  "check this host's load and free memory" },
		{ s->lost_lately[LOST_EVENTS], "events_dropped",
		  "events dropped for clients that read too slowly",
		  "have them read faster, or subscribe to less" },
		{ s->lost_lately[LOST_CLIENTS], "clients_refused",
		  "clients refused", "keep fewer than 64 connections open" },
		{ s->lost_lately[LOST_LOG_LINES], "log_lines_dropped",
		  "log lines dropped while the log daemon was away",
		  "check the daemon behind /dev/log" },
		{ s->lost_lately[HELD_BACK_LOG_LINES], "log_lines_held_back",
		  "log lines held back",
		  "see \"ibwatch errors\", or raise max_lines_per_sweep" },
		{ s->settings_lines_skipped, "settings_skipped",
		  "wrong lines in the settings file",
		  "the log names each of them" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (counts[i].count)
			add(spots, counts[i].cause, PARTLY, counts[i].action,
			    "%s: %" PRIu64, counts[i].what, counts[i].count);
}

struct blind_spots blind_spots(const struct status *s)
{
	struct blind_spots spots = { 0 };

	if (s->collector == PLUGIN)
		check_plugin(&spots, s);
	else if (s->collector == POLLER)
		check_poller(&spots, s);
	else
		check_file(&spots, s);
	check_master(&spots, s);
	check_options(&spots, s);
	check_counts(&spots, s);
	return spots;
}

bool counters_are_current(const struct status *s, struct fault *why)
{
	/* Who watches for good needs a second reading, to see what rises. */
	uint64_t sweeps_needed =
		s->collector == FOREIGN_FILE || s->is_scan ? 1 : 2;
	struct blind_spots spots;

	if (!is_stale(s) && s->sweeps >= sweeps_needed)
		return true;
	spots = blind_spots(s);
	fail(why, "%s; %s", spots.list->summary.text, spots.list->action);
	free(spots.list);
	return false;
}

bool topology_is_current(const struct status *s, struct fault *why)
{
	if (s->topology_age == NO_AGE && !has_trouble(s, "no_answer"))
		return fail(why, "%s has not discovered the fabric yet",
			    s->collector == POLLER ? "the poller" : "OpenSM");
	/* Only a counter sweep makes a standby look at the fabric again. */
	if (!strcmp(s->sm_state, "master") || !is_stale(s))
		return true;
	return counters_are_current(s, why);
}
