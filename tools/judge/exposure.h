/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The one test of all evidence: a count over an exposure is over its limit, within
 * it, or not yet known. The worst hour, old counts, drops, the proof of a repair and
 * a burn-in all use it.
 */
#ifndef IBWATCH_EXPOSURE_H
#define IBWATCH_EXPOSURE_H

#include "evidence.h"

#define BIT_ERRORS (COUNTER(SYMBOL_ERRORS) | COUNTER(RCV_ERRORS))
#define SEVERE_ERRORS (COUNTER(INTEGRITY_ERRORS) | COUNTER(BUFFER_OVERRUNS))

enum verdict { NOT_YET_KNOWN, WITHIN, OVER };

/* So many events in a period, in ms, are too many. */
struct limit {
	double events;
	int64_t period;
	counter_set counters; /* that count them, if they are errors */
};

struct count {
	double events;
	int64_t exposure; /* the time in which they were counted, in ms */
	bool is_lower_bound; /* there may have been more, or the time shorter */
};

enum verdict test_count(struct count count, struct limit limit);
/* The fewest events that are over the limit in such a time. */
double events_to_fail(struct limit limit, int64_t exposure);
/* How many times the limit a count is. A time shorter than the period is not scaled up. */
double times_limit(struct count count, struct limit limit);

/* The first two are limits of a rate, which a clean time can show to be kept. */
enum {
	BIT_ERROR_LIMIT,
	SYMBOL_ERROR_LIMIT,
	RETRAINING_LIMIT,
	SEVERE_ERROR_LIMIT,
	N_ERROR_LIMITS
};

/* A link's rate, or else the best that it has had, or else unknown. */
struct rate known_rate(const struct evidence *evidence,
		       const struct link *link);
struct limit error_limit(const struct evidence *evidence,
			 const struct link *link, int end, int which);

/* How one end's errors fared, in each stretch of a limit's period. */
struct excess {
	struct count worst;
	enum verdict verdict; /* of that */
	int64_t first, last; /* of the readings that found it over the limit */
	int64_t longest_gap; /* between those */
	struct moments when;
};

/* `exposure` is the time that all the rises come from. */
struct excess test_rises(const struct rises *rises, struct limit limit,
			 int64_t exposure);

/* What has been shown of a link that is to be sound throughout a time. */
struct standing {
	enum verdict verdict; /* WITHIN or NOT_YET_KNOWN */
	const char *
		lapse; /* the first thing that kept it from being tested, or NULL */
	int64_t lapse_end; /* which may be ONGOING */
	uint64_t errors; /* at both ends */
	int64_t needed; /* the time that would show so many to be within the limit */
};

/* An end that has not been read since before `from` is no lapse if `may_lack_an_end`. */
struct standing standing_of(const struct evidence *evidence,
			    const struct link *link, int64_t from, int64_t to,
			    bool may_lack_an_end);

#endif
