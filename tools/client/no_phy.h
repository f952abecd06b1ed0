/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Why some ports have no error rates or cable data, to follow "not read; ". */
#ifndef IBWATCH_NO_PHY_H
#define IBWATCH_NO_PHY_H

#include "snapshot.h"

static inline const char *why_no_phy(const struct snapshot *s)
{
	const char *source = s->status ? s->status->source : "";

	if (!s->status)
		return "no collector answers";
	if (*source)
		return strcmp(source, "ibdiagnet") ?
			       "this kind of file has no error rates" :
			       "their rates would be in the .net_dump_ext of a run with --get_phy_info";
	for (size_t i = 0; i < SOURCE_LIMIT; i++)
		if (s->sources[i] && s->sources[i]->collector == POLLER &&
		    s->sources[i]->reads_phy)
			return "\"ibwatch status\" says whether they are waiting for their turn or do not answer";
	if (s->status->reads_phy)
		return "only ibwatch-poller reads them, and this is the plugin";
	return "that takes ibwatch-poller with \"read = on\" under [phy]";
}

#endif
