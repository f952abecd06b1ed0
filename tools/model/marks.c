// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "marks.h"

#include "search.h"

const char *const mark_names[N_MARK_KINDS] = { "repaired", "known",
					       "maintenance", "retired",
					       "dismissed" };

struct marks marks_copy(const struct marks *marks)
{
	struct marks copy = { COPY_LIST(marks), marks->count };

	for_each_in(m, &copy) {
		m->who = copy_text(m->who);
		m->message = copy_text(m->message);
		m->place_text = copy_text(m->place_text);
	}
	return copy;
}

void marks_free(struct marks *marks)
{
	for_each_in(m, marks) {
		free(m->who);
		free(m->message);
		free(m->place_text);
	}
	free(marks->list);
	*marks = (struct marks){ 0 };
}

bool marks_equal(const struct marks *a, const struct marks *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (a->list[i].row != b->list[i].row ||
		    a->list[i].time != b->list[i].time ||
		    a->list[i].ended != b->list[i].ended)
			return false;
	return a->count == b->count;
}

struct marks marks_at(const struct marks *marks, struct place place)
{
	size_t first = LOWER_BOUND(&place, marks->list, marks->count, by_place);
	size_t end = first;

	while (end < marks->count && same_place(marks->list[end].place, place))
		end++;
	return (struct marks){ end > first ? marks->list + first : NULL,
			       end - first };
}

void end_marks_again(struct marks *marks, struct marks *lapsed)
{
	size_t kept = 0;

	for_each_in(known, lapsed) {
		struct marks here = marks_at(marks, known->place);

		for_each_in(m, &here) {
			if (m->row != known->row || m->id != known->id ||
			    m->ended)
				continue;
			m->ended = known->ended;
			lapsed->list[kept++] = *known;
		}
	}
	lapsed->count = kept;
}

const struct mark *mark_with_id(const struct marks *marks, int64_t id,
				int64_t time)
{
	for_each_in(m, marks)
		if (m->id == id)
			return m->time <= time ? m : NULL;
	return NULL;
}

const struct mark *retirement_of(const struct marks *marks, struct place place,
				 int64_t time)
{
	const struct place places[] = { place, place_of_node(place.guid[0]),
					place_of_node(place.guid[1]) };
	const struct mark *latest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		struct marks here = marks_at(marks, places[i]);

		for_each_in(m, &here)
			if (m->kind == RETIRED && !m->rate.width &&
			    m->time <= time &&
			    (!latest || m->time > latest->time))
				latest = m;
	}
	return latest;
}

struct rate accepted_rate(const struct marks *marks, struct place place,
			  int64_t time)
{
	struct marks here = marks_at(marks, place);
	struct rate rate = { 0 };

	for_each_in(m, &here)
		if (m->kind == RETIRED && m->rate.width &&
		    mark_holds_at(m, time))
			rate = m->rate;
	return rate;
}
