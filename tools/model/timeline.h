/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The facts about each link and device over time. They say nothing of causes:
 * tools/judge explains and judges them.
 * Times are Unix time in ms.
 */
#ifndef IBWATCH_TIMELINE_H
#define IBWATCH_TIMELINE_H

#include "hash_table.h"
#include "place.h"

#define MINUTE_MS 60000LL
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define MONTH_MS (30 * DAY_MS)
#define ONGOING INT64_MAX /* the end of a span that has not ended */
#define PRESENT (INT64_MAX - 1) /* a time at which only those hold */

/* A stretch of time that is asked about. */
struct window {
	int64_t since, until; /* `until` is PRESENT for now */
};

/*
 * When something happened, to five minutes. The bits go round in a little over a
 * day, so beyond that they can only say that it may have.
 */
#define MOMENT_MS (5 * MINUTE_MS)
#define N_MOMENTS 320

struct moments {
	uint64_t bits[N_MOMENTS / 64];
};

void moments_add(struct moments *moments, int64_t from, int64_t to);
void moments_add_all(struct moments *moments, const struct moments *more);
bool moments_meet(const struct moments *a, const struct moments *b);

/* Past this many rises, the oldest are forgotten. */
#define RISE_LIMIT 16000000

/*
 * The most errors that a port may count as it loses its link. Half of the
 * counter's range is more than a moment's worth.
 */
#define NOISE_LIMIT 32768
/* The errors that a drop is taken to have brought, if no restart explains it. */
#define NOISE_OF_A_DROP 4096

/* When something was told. A clock can step back, but a run's seq only rises. */
struct stamp {
	int64_t time;
	uint32_t seq; /* 0 if it is not known */
	uint16_t run; /* see timeline_run(); 0 if it is not known */
};

/* One counter rose at one reading, which covers the interval before its time. */
struct rise {
	int64_t time;
	uint32_t interval_ms, amount, seq;
	uint16_t run;
	uint8_t counter, flags;
};

/* One port's, oldest first. */
struct rises {
	struct rise *list;
	size_t count;
	counter_set counters; /* no others are among them */
};

/* A reading of registers gave a notable error rate, or else why the link fell. */
struct signal {
	struct stamp at;
	uint32_t interval_ms;
	float rate, limit;
	uint8_t end, ber, down_code;
};

/* What a port's counters held when a collector first read them. */
struct old_counts {
	int64_t time;
	uint64_t amount[N_COUNTERS];
};

/* What can hold for a span of time. Their numbers are stored. */
enum condition {
	IS_DOWN, /* from when a link was seen down until it was seen up */
	IS_HIDDEN, /* the link is out of sight */
	IS_SLOW, /* it fails the link check */
	IS_UNREAD, /* its first end gives no counters; plus 1 for the second */
	IS_FULL =
		IS_UNREAD + 2, /* a counter of that end stands at its maximum */
	IS_RUNNING = IS_FULL + 2, /* a device says so, since it started */
	IS_BLIND, /* at WHOLE_FABRIC: no counters were read */
	READ_CLEAN, /* one reading of an end's registers, on a link that they have faulted */
	N_CONDITIONS = READ_CLEAN + 2
};

#define WHOLE_FABRIC ((struct place){ 0 })

/* How a span began. */
enum onset {
	WATCHED,
	UNWATCHED, /* it held already when we looked */
	BY_NOISE, /* a counter was filled by a drop that was not the cable's */
};

struct time_span {
	struct stamp from;
	int64_t to;
	int64_t id;
	uint8_t onset;
	struct rate_check rate_check; /* of IS_SLOW */
	uint16_t counters; /* of IS_FULL */
};

/* Oldest first. They do not overlap. */
struct spans {
	struct time_span *list;
	size_t count;
};

/* All that is known of one place. Arrays of two are in the order of its ends. */
struct facts {
	struct place place;
	struct rises rises[2];
	struct old_counts *old[2]; /* or NULL */
	struct signals {
		struct signal *list;
		size_t count;
	} signals;
	struct spans spans[N_CONDITIONS];
	struct rate best; /* that an event has told of */
	struct stamp link_news; /* its latest link event */
	int64_t first_news; /* its earliest event of any kind */
	bool is_new; /* that event said that it has come up */
};

struct sweep {
	struct stamp end;
	int64_t start;
};

struct placed_span {
	struct place place;
	enum condition condition;
	struct time_span span;
};

struct placed_spans {
	struct placed_span *list;
	size_t count;
};

/* Start it with timeline_init(). */
struct timeline {
	struct hash_table facts;
	struct {
		struct sweep *list;
		size_t count;
	} sweeps;
	struct {
		struct run_name {
			char run[RUN_SIZE], *socket;
		} * list;
		size_t count;
	} runs;
	int64_t longest_pause; /* between sweeps; a longer one is IS_BLIND */

	struct placed_spans changed; /* for the owner to store, and to empty */
	int64_t last_span_id;
	size_t n_rises;
	int64_t floor; /* RISE_LIMIT has cost all that is older */
};

void timeline_init(struct timeline *t);
void timeline_free(struct timeline *t);

/*
 * Adding facts.
 */

/* Makes a run known, and gives its number. A socket's runs must come in order. */
uint16_t timeline_run(struct timeline *t, const char *run, const char *socket);
/* Link events must come in order. Call timeline_sort() after the last. */
void timeline_add(struct timeline *t, const struct event *event);
/* For an event whose spans have been stored with it, and are loaded by themselves. */
void timeline_add_stored(struct timeline *t, const struct event *event);
void timeline_sort(struct timeline *t);
/* Begins a span, unless the condition holds already. */
void timeline_begin(struct timeline *t, struct place place,
		    enum condition condition, struct time_span span);
/* Ends the ongoing span, if there is one. */
void timeline_end(struct timeline *t, struct place place,
		  enum condition condition, int64_t time);
/* Says that a link is up at a rate, which fails the check if there is a reason. */
void timeline_set_rate(struct timeline *t, struct place place,
		       struct rate_check rate_check, struct stamp at);
/* Says when a device started, or with 0 that it no longer tells. */
void timeline_set_start(struct timeline *t, uint64_t guid, int64_t started,
			int64_t last_look, int64_t now);
/* Takes back a span that was stored. They must come in order of id. */
void timeline_restore(struct timeline *t, const struct placed_span *stored);
void timeline_forget(struct timeline *t, int64_t before);

/*
 * Reading them.
 */

/* Never NULL: a place of which nothing is known has no facts. */
const struct facts *facts_at(const struct timeline *t, struct place place);
/* The spans that end after a time, and so the first that may hold at it. */
struct spans spans_after(const struct spans *spans, int64_t time);
/* The first span that overlaps a stretch of time, or NULL. */
const struct time_span *span_during(const struct spans *spans, int64_t from,
				    int64_t to);

static inline const struct time_span *span_at(const struct spans *spans,
					      int64_t time)
{
	return span_during(spans, time, time);
}

/* How much of the time between two moments the spans take. */
int64_t time_in_spans(const struct spans *spans, int64_t from, int64_t to);

/* The rises from one time to another. They stay in the timeline. */
struct rises rises_between(const struct rises *rises, int64_t since,
			   int64_t until);

static inline struct stamp stamp_of_rise(const struct rise *r)
{
	return (struct stamp){ r->time, r->seq, r->run };
}

/* The stamp of what came just after an event of a run. */
struct stamp stamp_after(const struct timeline *t, int64_t time,
			 const char *run, uint64_t seq);
/* Whether one came after the other: by seq where that tells, or else by time. */
bool is_after(const struct timeline *t, struct stamp one, struct stamp other);

/*
 * When the first sweep that began after a moment ended, or ONGOING if none has.
 * Before the first that is known, sweeps are taken to have come at each period.
 */
int64_t end_of_sweep_after(const struct timeline *t, struct stamp moment,
			   int64_t period);

#endif
