/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * When each link went down. Link events and the drop counters at both ends are
 * three witnesses of the same drops, and are merged here into one list.
 */
#ifndef IBWATCH_OUTAGES_H
#define IBWATCH_OUTAGES_H

#include "tools/model/timeline.h"

/* The readings of one sweep are stamped within this of each other. */
#define SAME_SWEEP_MS 100

enum explanation {
	UNEXPLAINED,
	PENDING, /* the evidence that may explain it has yet to come */
	SWITCH_RESTART,
	HOST_REBOOT,
	ADAPTER_RESET,
	COMMAND,
	REPAIR, /* of this link, or of a module that it shares */
	MAINTENANCE_WORK,
};

struct outage {
	/* The link dropped between these two times. */
	int64_t earliest;
	struct stamp noticed;
	int64_t to; /* when it was known to be up again, or ONGOING */
	uint32_t count; /* more than 1 only if one reading counted several */
	bool was_seen; /* down, and not only counted */
	uint32_t counted[2]; /* by each end */
	bool was_kept[2]; /* in a counter that nothing had wiped */
	bool is_too_quick; /* no device restarts this often */

	enum explanation explanation;
	uint64_t device; /* that restarted, or may have */
	uint32_t other_drops; /* of `count`, those beyond its restarts, as its other links tell */
	/* Of an unexplained one: it cannot be told from that. */
	enum explanation resembles;
};

/* One link's, oldest first. */
struct outages {
	struct place place;
	struct outage *list;
	size_t count;
};

/* Those that were known at `until`, and reach into the time from `since` on. */
struct outages merge_outages(const struct facts *facts, int64_t since,
			     int64_t until, int64_t sweep_time);

/* The outages that may reach into the time from this one on. They stay in the list. */
struct outages outages_from(const struct outages *outages, int64_t time);
/* Whether the link may have been down at some moment between two times. */
bool outage_overlaps(const struct outage *outage, int64_t from, int64_t to);

#endif
