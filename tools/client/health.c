// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "health.h"

#include <inttypes.h>

#include "tools/util/phrases.h"

#define SLOW_SWEEP_S 120

static double sweep_time(const json_t *status)
{
	return get_real(status, "sweep_time");
}

/* The first sweep reads nothing, so the clock starts with the second. */
static double sweep_age(const json_t *status)
{
	if (get_count(status, "sweeps"))
		return get_real(status, "sweep_age");
	return get_real(status, "uptime") - 2 * sweep_time(status);
}

bool is_poller(const json_t *status)
{
	return !strcmp(get_text(status, "collector"), "poller");
}

const char *collector_role(const json_t *status)
{
	return is_poller(status) ? "the poller" : "the subnet manager";
}

static bool has_trouble(const json_t *status, const char *trouble)
{
	return !strcmp(get_text(status, "trouble"), trouble);
}

bool is_stale(const json_t *status)
{
	return !get_bool(status, "perfmgr") ||
	       has_trouble(status, "no_answer") ||
	       sweep_age(status) >
		       3 * sweep_time(status) + 2 +
			       2 * get_real(status, "sweep_duration");
}

static void add(json_t *spots, const char *cause, const char *severity,
		json_t *summary, const char *action)
{
	json_array_append_new(spots, json_pack("{ss ss so ss}", "cause", cause,
					       "severity", severity, "summary",
					       summary, "action", action));
}

static void check_sweeps(json_t *spots, const json_t *status)
{
	if (!get_bool(status, "perfmgr")) {
		add(spots, "perfmgr_off", "unknown",
		    json_string(
			    "the performance manager is off, so no counters "
			    "are read"),
		    "set \"perfmgr TRUE\" in opensm.conf and restart OpenSM, or "
		    "type \"perfmgr enable\" at its console");
		return;
	}
	if (is_stale(status))
		add(spots, "stale", "unknown",
		    json_sprintf("the data is stale: no counter sweep for %s, "
				 "though one is due every %s",
				 duration_text(sweep_age(status)).s,
				 duration_text(sweep_time(status)).s),
		    "check this host's own link, and OpenSM's log");
	else if (get_count(status, "sweeps") < 2)
		add(spots, "warming_up", "warning",
		    json_sprintf("still warming up: the first increments come "
				 "%s after OpenSM starts",
				 duration_text(3 * sweep_time(status)).s),
		    "wait, or lower perfmgr_sweep_time_s in opensm.conf");
	if (sweep_time(status) > SLOW_SWEEP_S)
		add(spots, "perfmgr_slow", "warning",
		    json_sprintf("the performance manager is slow: it reads "
				 "counters only every %s",
				 duration_text(sweep_time(status)).s),
		    "set \"perfmgr_sweep_time_s 30\" in opensm.conf");
}

static void check_poller(json_t *spots, const json_t *status)
{
	if (has_trouble(status, "no_answer"))
		add(spots, "no_answer", "unknown",
		    json_string(
			    "the fabric does not answer the poller, most likely "
			    "because its M_Key is wrong"),
		    "set m_key under [poller] to the subnet manager's");
	else if (is_stale(status))
		add(spots, "stale", "unknown",
		    json_sprintf(
			    "the data is stale: no pass has ended for %s, though one is due every %s",
			    duration_text(sweep_age(status)).s,
			    duration_text(sweep_time(status)).s),
		    "raise queries_per_second or interval under [poller]");
	else if (get_count(status, "sweeps") < 2)
		add(spots, "warming_up", "warning",
		    json_string(
			    "still warming up: the first increments come with the second pass"),
		    "wait, or lower interval under [poller]");
	if (has_trouble(status, "own_link_down"))
		add(spots, "own_link_down", "unknown",
		    json_string(
			    "the poller's own link is down, so it cannot see the fabric"),
		    "check this host's cable and its switch");
	else if (!is_stale(status) && get_count(status, "sweeps") &&
		 !*get_text(status, "manager"))
		add(spots, "no_manager", "warning",
		    json_string(
			    "no subnet manager is running, so new links stay inactive and unread"),
		    "start one");
	if (*get_text(status, "key_error"))
		add(spots, "key_unread", "warning",
		    json_sprintf("cannot read the M_Key: %s",
				 get_text(status, "key_error")),
		    "mend the file; it is read again by itself");
}

static void check_options(json_t *spots, const json_t *status)
{
	const json_t *settings = json_object_get(status, "settings");

	if (get_bool(status, "perfmgr_ignore_cas"))
		add(spots, "hosts_ignored", "warning",
		    json_string("host ports are ignored, so errors at their "
				"end of a cable go unseen"),
		    "set \"perfmgr_ignore_cas FALSE\" in opensm.conf");
	if (json_is_false(json_object_get(status, "perfmgr_query_cpi")))
		add(spots, "capabilities_unread", "warning",
		    json_string(
			    "perfmgr_query_cpi is off, so neither PortXmitWait nor the 64-bit "
			    "traffic counters are read: stalls go unseen, and load is too low"),
		    "set \"perfmgr_query_cpi TRUE\" in opensm.conf");
	if (get_bool(status, "perfmgr") &&
	    get_bool(status, "perfmgr_log_errors"))
		add(spots, "double_logging", "warning",
		    json_string("OpenSM's own error lines double ours, with "
				"wrong peers and amounts"),
		    "set \"perfmgr_log_errors FALSE\" in opensm.conf");
	if (*get_text(settings, "file_error"))
		add(spots, "settings_unread", "warning",
		    json_sprintf("cannot read %s: %s",
				 get_text(settings, "file"),
				 get_text(settings, "file_error")),
		    "mend the file or its path; it is read again by itself");
}

/* What was dropped long ago is no blind spot now. Older dumps cannot tell. */
static const json_t *group_of(const json_t *status, const char *name)
{
	const json_t *lately = json_object_get(status, "dropped_lately");

	if (!name)
		return status;
	if (lately && !strcmp(name, "dropped"))
		return lately;
	return json_object_get(status, name);
}

/* Counts in the status that ought to be zero. */
static const struct {
	const char *group, *key, *cause, *what, *action;
} counts[] = {
	{ NULL, "ports_never_read", "ports_never_polled",
	  "ports that are up but never polled",
	  "check that they have a LID; OpenSM itself overlooks a host's port that "
	  "comes up after its other one, until you restart OpenSM" },
	{ NULL, "ports_full", "counters_full",
	  "ports with a counter that stands full",
	  "clear it with the command below, so that new errors can be seen" },
	{ NULL, "silent_peers", "peers_not_answering",
	  "links that are up, with no answer from behind",
	  "check those nodes, and whether they have another M_Key or another node's GUID" },
	{ NULL, "ports_silent", "ports_not_answering",
	  "ports that are up but not answering",
	  "check those nodes; with the plugin, look for ERR 5402 in OpenSM's log" },
	{ NULL, "phy_slow", "phy_slow",
	  "ports whose device was busy or silent about its registers",
	  "it is asked again later; try one with ibwatch-poller --try, and see whether it has a vendor key" },
	{ "dropped", "readings", "readings_dropped", "counter readings dropped",
	  "check this host's load and free memory" },
	{ "dropped", "events", "events_dropped",
	  "events dropped for clients that read too slowly",
	  "have them read faster, or subscribe to less" },
	{ "dropped", "clients", "clients_refused", "clients refused",
	  "keep fewer than 64 connections open" },
	{ "dropped", "log_lines", "log_lines_dropped",
	  "log lines dropped while the log daemon was away",
	  "check the daemon behind /dev/log" },
	{ "dropped", "log_lines_held_back", "log_lines_held_back",
	  "log lines held back",
	  "see \"ibwatch errors\", or raise max_lines_per_sweep" },
	{ "settings", "lines_skipped", "settings_skipped",
	  "wrong lines in the settings file", "the log names each of them" },
};

json_t *blind_spots(const json_t *status)
{
	json_t *spots = json_array();

	(is_poller(status) ? check_poller : check_sweeps)(spots, status);
	check_options(spots, status);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		uint64_t n = get_count(group_of(status, counts[i].group),
				       counts[i].key);

		if (n)
			add(spots, counts[i].cause, "warning",
			    json_sprintf("%s: %" PRIu64, counts[i].what, n),
			    counts[i].action);
	}
	return spots;
}

bool counters_are_current(const json_t *status, struct fault *why)
{
	json_t *spots, *first;

	if (!is_stale(status) && get_count(status, "sweeps") >= 2)
		return true;
	spots = blind_spots(status);
	first = json_array_get(spots, 0);
	fail(why, "%s; %s", get_text(first, "summary"),
	     get_text(first, "action"));
	json_decref(spots);
	return false;
}

bool topology_is_current(const json_t *status, struct fault *why)
{
	if (!json_is_number(json_object_get(status, "topology_age")) &&
	    !has_trouble(status, "no_answer"))
		return fail(why, "%s has not discovered the fabric yet",
			    is_poller(status) ? "the poller" : "OpenSM");
	/* Only a counter sweep makes a standby look at the fabric again. */
	if (!strcmp(get_text(status, "sm_state"), "master") ||
	    !is_stale(status))
		return true;
	return counters_are_current(status, why);
}
