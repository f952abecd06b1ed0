/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The life of an incident. Rules say what the evidence shows now; this takes that,
 * the marks and the changes of parts, and opens, holds and closes incidents.
 *
 *   open -- someone acts --> proving -- clean --> probation -- clean for long --> closed
 *     ^                         |                     |
 *     +-------------------------+---------------------+-- it recurs
 */
#ifndef IBWATCH_INCIDENTS_H
#define IBWATCH_INCIDENTS_H

#include "marks_of_link.h"
#include "tools/ingest/feed.h"

/* A change of parts may be seen so long after a link has recovered. */
#define LATE_STEP_MS HOUR_MS

struct following {
	const struct evidence *evidence;
	struct incidents *incidents;
	const struct time_gaps *gaps; /* whose events are lost */
	int64_t last_judged; /* or 0 */
	bool can_hold; /* there is a database, so that repairs can be marked */
	bool sees_all; /* or else nothing ends */
};

/* Opens incidents for the symptoms, weighs their repairs, and closes the held ones that have ended. */
void follow_incidents(const struct following *following,
		      struct symptoms *symptoms);
/*
 * When the bad parts that follow from that are among the symptoms: closes the incidents of
 * states that have ended, gives each symptom its incident, and adds one for what only that knows.
 */
void settle_incidents(const struct following *following,
		      struct symptoms *symptoms);
void close_incident(struct incident *one, enum incident_outcome outcome,
		    int64_t time);

/* The link at a place, if it is still cabled so; or NULL. */
static inline const struct link *link_in(const struct evidence *e,
					 struct place place)
{
	const struct port *port = link_at_place(&e->snapshot->fabric, place);

	return port ? link_at(e, port) : NULL;
}

static inline bool has_a_link(const struct evidence *e,
			      const struct incident *one)
{
	for_each_in(place, &one->links)
		if (link_in(e, *place))
			return true;
	return false;
}

/* opening.c: opens an incident for each warning that has none. */
void open_incidents(const struct following *following,
		    const struct symptoms *symptoms);
/* The same for each repair that was marked before any judgement had kept its fault. */
void open_for_marks(const struct following *following);
/* Opens or closes one that is about no link. Returns it while it is open. */
struct incident *open_or_close(struct incidents *all, struct finding_id id,
			       bool is_open, int64_t now);
/* The link's latest incident before this one, if that was held and is under a month ago. */
struct incident *incident_before(const struct incidents *all,
				 const struct incident *one);

/* The symptoms of one open incident. */
struct assigned {
	struct symptom **list;
	size_t count;
};

/* Sets each symptom's `incident`, and returns a list for each incident. */
struct assigned *assign_symptoms(const struct following *following,
				 struct symptoms *symptoms);
void assigned_free(struct assigned *all, size_t count);

/* people.c: takes in what people have done since the last judgement. */
void heed_people(const struct following *following, struct incident *one);

/* steps.c: adds what marks, new serials and recabling tell, and follows the links. */
void take_steps(const struct evidence *evidence, struct incident *one);

/* Adds the serials that are in its links now. */
void note_serials(const struct evidence *evidence, struct incident *one);

/* together.c: gives the links of an XDR cable, or the chips of a switch, one place. */
void join_planes(const struct evidence *evidence, struct symptom *symptom);
/* Makes one incident of those that began together on one switch, host or module. */
void join_incidents(const struct evidence *evidence, struct incidents *all);

/* proof.c: when all its links had been shown to be within their limits since a time, or 0. */
int64_t time_of_proof(const struct evidence *evidence,
		      const struct incident *one, int64_t since);
/* The least time that such a proof takes, and whether it also waits for the registers. */
int64_t length_of_proof(const struct evidence *evidence,
			const struct incident *one, int64_t since,
			bool *needs_registers);
/* Adds to `clean_ms` the time for which it has been watched since it was last counted. */
void count_clean_time(const struct evidence *evidence, struct incident *one,
		      bool only_with_traffic);
/* Within this time a fault that was not mended has probably shown again. */
int64_t time_to_recur(const struct incident *one);
int64_t length_of_probation(const struct incident *one);
bool drains_on_probation(const struct incident *one);

/* recall.c: adds the symptoms that tell how an incident stands. */
void tell_of_incident(const struct evidence *evidence,
		      const struct incidents *all, size_t number,
		      const struct assigned *own, struct symptoms *symptoms);
/* Keeps a finding's words in its incident, unless that has been worse. */
void describe_incident(const struct evidence *evidence,
		       const struct finding *finding);

/* advice.c: works out a finding's part and its next step, and words that. */
void advise_on(const struct evidence *evidence, const struct incidents *all,
	       struct finding *finding);

#endif
