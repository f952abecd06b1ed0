// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "causes.h"

#include "text.h"

const char *const severity_names[N_SEVERITIES] = { "info", "warning",
						   "critical" };
const char *const cause_names[N_CAUSES] = {
	"manager",   "switch_down", "module",	     "physical",  "flapping",
	"link_down", "degraded",    "miscabled",     "shape",	  "routing",
	"reboot",    "congestion",  "configuration", "collector",
};
const char *const part_names[N_PARTS] = { NULL,	     "cable",  "module", "port",
					  "adapter", "switch", "host" };
const char *const work_names[N_WORKS] = { NULL,	     "reseated", "cleaned",
					  "cable",   "module",	 "port",
					  "adapter", "switch" };

enum severity severity_named(const char *name)
{
	int found = FIND_WORD(severity_names, name);

	return found < 0 ? INFO : (enum severity)found;
}

enum cause cause_named(const char *name)
{
	int found = FIND_WORD(cause_names, name);

	return found < 0 ? NO_CAUSE : (enum cause)found;
}

enum part part_of_work(enum work work)
{
	static const enum part parts[N_WORKS] = {
		[RESEATED] = PART_CABLE,    [CLEANED] = PART_CABLE,
		[NEW_CABLE] = PART_CABLE,   [NEW_MODULE] = PART_MODULE,
		[NEW_PORT] = PART_PORT,	    [NEW_ADAPTER] = PART_ADAPTER,
		[NEW_SWITCH] = PART_SWITCH,
	};

	return parts[work];
}
