// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* OpenSM's state and its log. */
#include "internals.h"

static const char *state_name(unsigned int state)
{
	return state <= MANAGER_MASTER ? manager_state_names[state] : "unknown";
}

struct host_state sm_state(const osm_opensm_t *osm)
{
	const osm_perfmgr_t *pm = &osm->perfmgr;
	const osm_subn_opt_t *opt = &osm->subn.opt;
	/* Plugins are created before the performance manager is. */
	bool exists = PEEK(pm->db), skips_hosts = PEEK(pm->ignore_cas);
	bool on = exists ? PEEK(pm->state) == PERFMGR_STATE_ENABLED :
			   opt->perfmgr;

	return (struct host_state){
		.guid = cl_ntoh64(PEEK(osm->subn.sm_port_guid)),
		.sweeping_on = on,
		.sweep_time = exists ? PEEK(pm->sweep_time_s) :
				       opt->perfmgr_sweep_time_s,
		.skips_hosts = skips_hosts,
		.counts_heavy_sweeps = runs_heavy_sweeps(osm),
		.facts = {
			{ "collector", "plugin" },
			{ "opensm_version", osm->osm_version },
			{ "sm_state", state_name(PEEK(osm->subn.sm_state)) },
			{ "perfmgr", .yes = on },
			{ "perfmgr_ignore_cas", .yes = skips_hosts },
			{ "perfmgr_query_cpi", .yes = exists ? PEEK(pm->query_cpi) : opt->perfmgr_query_cpi },
			{ "perfmgr_log_errors", .yes = PEEK(opt->perfmgr_log_errors) },
		},
	};
}

bool sm_is_querying(const osm_opensm_t *osm)
{
	return PEEK(osm->perfmgr.sweep_state) != PERFMGR_SWEEP_SLEEP ||
	       PEEK(osm->perfmgr.outstanding_queries) > 0 ||
	       PEEK(osm->disp.msg_fifo.count);
}

void sm_log(osm_opensm_t *osm, const char *line)
{
	/*
	 * osm_log() overruns its stack at 4,096 bytes, log_prefix included.
	 * ERROR is the level that it flushes at once.
	 */
	osm_log(&osm->log, OSM_LOG_ERROR, "ibwatch: %.3500s\n", line);
}
