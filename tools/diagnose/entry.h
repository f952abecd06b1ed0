/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The findings of one cable or switch, as JSON that needs no fabric to be shown:
 *
 *   record  the finding, as ibwatch(1) describes it
 *   text    the same for people, after its severity and cause
 *   asked   those two again, if they differ for whoever asks about its host
 *   nodes   the GUIDs of the nodes that it touches
 */
#ifndef IBWATCH_ENTRY_H
#define IBWATCH_ENTRY_H

#include "finding.h"

struct finding_id {
	char s[17];
};

struct finding_id id_of_place(struct place place);

/* The group's first finding is its worst. This may reorder the group. */
json_t *entry_json(const struct evidence *evidence, struct findings *group);

enum severity record_severity(const json_t *record);
/* Whether a finding's record has a mark of this kind. */
bool record_is_marked(const json_t *record, enum mark_kind kind);

#endif
