// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "marking.h"

void stamp_mark(struct mark *mark, const struct judgement *j, int64_t length_ms)
{
	const struct status *status = j->snapshot.status;

	mark->time = j->snapshot.now;
	mark->until = length_ms ? mark->time + length_ms : 0;
	if (status) {
		memcpy(mark->after.run, status->run, sizeof(mark->after.run));
		mark->after.seq = status->seq;
	}
}

void place_mark(struct mark *mark, const struct judgement *j,
		struct place place)
{
	const struct finding *f = finding_at(&j->findings, place);
	const struct view view = { f, f && is_marked(f, MAINTENANCE) };

	mark->place = place;
	mark->severity = f ? (char *)severity_names[severity_of_view(view)] :
			     NULL;
	mark->cause = f ? (char *)cause_names[lead_of(view)->cause] : NULL;
}
