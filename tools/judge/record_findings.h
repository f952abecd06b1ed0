/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a judgement of the present leaves for later ones. Judging itself writes nothing. */
#ifndef IBWATCH_RECORD_FINDINGS_H
#define IBWATCH_RECORD_FINDINGS_H

#include "judgement.h"

/* Remembers since when each finding is open, and which cables have failed. */
void learn_from_judgement(struct intake *in, const struct judgement *j);
/*
 * Ends the cables of the hosts and switches that were retired before a time. A single
 * rail or trunk stays, since it tells why its host or switch is unlike its peers.
 */
void end_retired_cables(struct inventory *inv, const struct judgement *j,
			int64_t before);

void openings_load(struct openings *openings, struct database *db);

#endif
