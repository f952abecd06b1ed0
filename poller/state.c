// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The poller's members of the `status` record; see ibwatch-protocol(7). */
#include "poller.h"

const char *const activity_names[N_ACTIVITIES] = {
	"discovering", "reading counters", "reading routes", "resting"
};

static struct host_fact count(const char *name, uint64_t number)
{
	return (struct host_fact){ name, .is_count = true, .count = number };
}

struct host_state poller_state(void *poller)
{
	const struct poller *p = poller;
	struct host_state s = {
		.guid = p->choice.port.guid,
		.sweeping_on = true,
		.sweep_time = p->settings ? (unsigned int)p->settings->interval : 0,
		.log_ready = true,
		.facts = {
			{ "collector", "poller" },
			{ "perfmgr", .yes = true },
			{ "scan", .yes = p->options.is_scan },
			{ "activity", activity_names[p->activity] },
			{ "local_port", p->local_port },
			{ "trouble", p->trouble ? p->trouble : "" },
			{ "answered_before", .yes = p->has_seen_fabric },
			{ "key_error", p->key_fault },
			{ "limited_member", .yes = p->is_limited },
			count("ports_barred", p->ports_barred),
			{ "manager", p->master },
			count("handovers", p->managers.handovers),
			count("silent_peers", p->silent_peers),
			count("queries", p->queries),
			{ "routes_off", .yes = p->settings && !p->settings->reads_routes },
			{ "routes_stale", .yes = tables_are_stale(&p->tables) },
		},
	};
	struct host_fact *fact = s.facts;

	while (fact->name)
		fact++;
	if (p->tables.oldest)
		*fact++ = count(
			"routes_age",
			(uint64_t)((now_ns() - p->tables.oldest) / SECOND));
	for (int i = 0; p->inspector.interval && i < N_OUTCOMES; i++)
		*fact++ = count(outcome_facts[i], p->inspector.ports[i]);
	return s;
}
