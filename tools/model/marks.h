/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What admins have said of a cable or a node. */
#ifndef IBWATCH_MARKS_H
#define IBWATCH_MARKS_H

#include "causes.h"
#include "place.h"

enum mark_kind {
	REPAIRED,
	KNOWN,
	MAINTENANCE,
	RETIRED,
	DISMISSED,
	N_MARK_KINDS
};

extern const char *const mark_names[N_MARK_KINDS];

/* One command makes a mark for each place that it names, all with one id. */
struct mark {
	struct place place;
	int64_t row, id;
	enum mark_kind kind;
	int64_t time, until; /* Unix time in ms; `until` may be 0 */
	struct position after; /* the collector's last event before it */
	int64_t ended; /* when the daemon found that it had lapsed, or 0 */
	char *who, *message, *place_text;
	/* Of the finding that is known or repaired; or NO_CAUSE. */
	enum cause cause;
	enum severity severity;
	enum work did; /* of a repair, if it says */
	struct rate rate; /* that `retired` accepts; unknown if it is gone */
};

/* In order of place, then of time. */
struct marks {
	struct mark *list;
	size_t count;
};

struct marks marks_copy(const struct marks *marks);
void marks_free(struct marks *marks);
bool marks_equal(const struct marks *a, const struct marks *b);
/* The marks at exactly this place. They stay in the list. */
struct marks marks_at(const struct marks *marks, struct place place);

/* Gives marks that were just read the ends of those that have lapsed. That list keeps only those that were missing. */
void end_marks_again(struct marks *marks, struct marks *lapsed);

/* A mark with this id, if that was made by a time and has not been undone; or NULL. */
const struct mark *mark_with_id(const struct marks *marks, int64_t id,
				int64_t time);
/* The latest mark, made by a time, that calls a link or either of its nodes gone; or NULL. */
const struct mark *retirement_of(const struct marks *marks, struct place place,
				 int64_t time);
/* The rate that a mark accepts for a link at a time. It is unknown if none does. */
struct rate accepted_rate(const struct marks *marks, struct place place,
			  int64_t time);

static inline bool mark_holds(const struct mark *mark, int64_t now)
{
	return !mark->ended && (!mark->until || now <= mark->until);
}

/* The same for any time, at which it may not yet have been made, or ended. */
static inline bool mark_holds_at(const struct mark *mark, int64_t time)
{
	return mark->time <= time && (!mark->ended || time < mark->ended);
}

#endif
