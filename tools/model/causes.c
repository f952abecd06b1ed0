// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "causes.h"

#include "text.h"

const char *const severity_names[N_SEVERITIES] = { "info", "warning",
						   "critical" };
const char *const cause_names[N_CAUSES] = {
	"manager",   "switch_down", "module",	     "physical", "flapping",
	"link_down", "degraded",    "miscabled",     "shape",	 "routing",
	"reboot",    "congestion",  "configuration",
};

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
