/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What has happened to each cable, in a form that a day of it fits in memory. */
#ifndef IBWATCH_PAST_H
#define IBWATCH_PAST_H

#include "digest.h"

/* Past this many rises, the oldest are forgotten. */
#define PAST_LIMIT 16000000

/* One counter rose at one reading. Times are Unix time in ms. */
struct rise {
	int64_t time;
	uint32_t interval_ms, amount;
	uint8_t counter, flags;
	bool with_drop; /* the same reading counted the link going down */
	bool excused; /* by the judgement that is under way */
};

/* One port's, oldest first. */
struct rises {
	struct rise *list;
	size_t count;
	counter_set counters; /* no others are among them */
	bool unsorted;
};

/* A time for which the link was down, or failed the link check. */
struct spell {
	int64_t from, to; /* `to` is 0 if its end has not been seen */
	struct verdict verdict;
	bool excused;
};

struct spells {
	struct spell *list;
	size_t count;
};

/* A reading of registers gave a notable error rate, or else why the link fell. */
struct signal {
	int64_t time;
	uint32_t interval_ms;
	float rate, limit;
	uint8_t end; /* of the place */
	uint8_t ber, down_code;
	bool excused;
};

struct signals {
	struct signal *list;
	size_t count;
};

struct cable_past {
	struct place place;
	struct rises ends[2]; /* in the order of the place */
	struct spells outages, slow;
	struct signals signals;
	struct rate best; /* that an event has told of */
	struct cable_past *next;
};

/* A zeroed past is empty. */
struct past {
	struct cable_past **buckets;
	size_t rises;
	int64_t floor; /* nothing older is kept */
	int64_t oldest;
	struct digest digest;
};

#define for_each_rise(r, rises)              \
	for (struct rise *r = (rises)->list; \
	     r && r < (rises)->list + (rises)->count; r++)
#define for_each_spell(s, spells)              \
	for (struct spell *s = (spells)->list; \
	     s && s < (spells)->list + (spells)->count; s++)

#define for_each_signal(s, signals)              \
	for (struct signal *s = (signals)->list; \
	     s && s < (signals)->list + (signals)->count; s++)

/* An event_fn. Link events must come in order. */
void past_add(const struct event *event, void *past);
/* The past of the cable that is at a port now, or NULL. */
struct cable_past *past_at(const struct past *past, const struct port *port);
/* A port's rises from one time to another. They stay in the past. */
struct rises past_rises(struct cable_past *cable, const struct port *port,
			int64_t since, int64_t until);
void past_forget(struct past *past, int64_t before);
void past_free(struct past *past);

#endif
