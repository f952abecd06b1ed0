// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "judgement.h"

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

/* The worst symptom at a place for which a host is drained, or would be; or NULL. */
static const struct symptom *fault_at(const struct finding *f,
				      struct place place)
{
	for_each_in(s, &f->symptoms)
		if (s->drains && s->for_its_host > INFO &&
		    same_place(place_of(s->port), place))
			return s;
	return NULL;
}

void place_mark(struct mark *mark, const struct judgement *j,
		struct place place)
{
	const struct finding *f = finding_at(&j->findings, place);
	const struct view view = {
		f, mark->kind != KNOWN || (f && is_marked(f, MAINTENANCE))
	};
	const struct symptom *s = NULL;

	if (f && mark->kind != DISMISSED)
		s = mark->kind == KNOWN ? lead_of(view) : fault_at(f, place);
	mark->place = place;
	mark->severity = s ? severity_in(view, s) : INFO;
	mark->cause = s ? s->cause : NO_CAUSE;
}
