/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * An incident is a fault from its first warning to its end. Incidents are what one
 * judgement carries to the next; judge/incidents.c moves them on. Times are Unix time
 * in ms, and 0 for what has not happened.
 */
#ifndef IBWATCH_INCIDENT_H
#define IBWATCH_INCIDENT_H

#include "causes.h"
#include "timeline.h"
#include "tools/util/lists.h"

/* New parts are seen within this time of being plugged in. */
#define NOTICE_MS (15 * MINUTE_MS)

enum incident_state { OPEN, PROVING, PROBATION, CLOSED, N_INCIDENT_STATES };
enum incident_outcome {
	NO_OUTCOME,
	WAS_REPAIRED,
	HAS_RECOVERED,
	WAS_DISMISSED,
	N_INCIDENT_OUTCOMES
};

extern const char *const incident_state_names[N_INCIDENT_STATES];
extern const char
	*const outcome_names[N_INCIDENT_OUTCOMES]; /* the first is NULL */

/* A piece of work, and for a module or a port the node at which it is done. */
struct task {
	enum work work;
	uint64_t node;
};

/* One visit to the rack. A mark and a change of parts can both tell of it. */
struct repair_step {
	int64_t time;
	struct task did;
	unsigned int included; /* a bit for each enum work that was part of it */
	int64_t mark; /* the id of the latest */
	char *who, *message; /* of that mark, or NULL */
	int64_t unplugged; /* when the link was, around that mark */
	int64_t parts_changed; /* when that was last seen */
	struct texts left, came; /* serials, GUIDs, or ports as GUID/NUM */
	int64_t proven, failed;
	int64_t was_critical_since; /* what its incident had before this step */
};

/* What its finding said at its worst. It owns its texts. */
struct description {
	enum severity severity;
	enum cause cause;
	double weight; /* as in struct symptom */
	struct end port, peer;
	char *summary;
	char *readings; /* of the modules, or NULL */
	struct module_label cable; /* without a part number if it is not known */
	struct texts hosts;
	struct places nodes; /* the others that it lists */
	int64_t time;
	char *record; /* the finding as JSON, for other programs; NULL if that is stored */
};

struct incident {
	struct finding_id id;
	struct place
		place; /* of its finding: a link, a switch, or an adapter for its host */
	struct places
		links; /* where the fault is now; the switch itself can be one */
	/* How those have followed a link through recabling, oldest first. */
	struct moves {
		struct move {
			int64_t time;
			struct place from, to;
		} * list;
		size_t count;
	} moves;
	struct texts serials; /* of all modules that have been in those */
	int64_t opened, closed;
	enum incident_outcome outcome;
	int64_t dismissal; /* the id of that mark */
	struct description worst;

	/* A fault that comes and goes is "held": its incident stays open while nothing shows. */
	enum cause held_for; /* physical, flapping, or NO_CAUSE for a state */
	int64_t held_since; /* when that was first known */
	int64_t first_event, last_event;
	int64_t longest_gap; /* between two events */
	int64_t critical_since; /* after the last step */
	bool is_second_fault; /* the link had another in the month before */
	bool needs_traffic; /* its errors do not show without */
	/* The time watched since its last event or proof, and up to when that is counted. */
	int64_t clean_ms, counted_until;

	enum part shared; /* by its links, if they failed together */
	enum part part; /* to act on next, or in the end the one that was at fault */
	struct task advised;
	struct repair_steps {
		struct repair_step *list; /* oldest first */
		size_t count;
	} steps;

	int64_t drains_since;
	int64_t drained_ms; /* for each of its hosts, summed */
	bool is_absorbed; /* by another, and so to be deleted */
	uint64_t fingerprint, change; /* for storing it; see number_changes() */
};

struct incidents {
	struct incident *list; /* oldest first */
	size_t count;
};

/* Things too slight to be incidents, that count if they come again within a month. */
struct repeats {
	/* An unexplained drop of a link, or a takeover at WHOLE_FABRIC. In order of both. */
	struct repeat {
		struct place place;
		int64_t time;
	} * list;
	size_t count;
};

/* All that a judgement leaves to the next. A zeroed one is empty. */
struct memory {
	struct incidents incidents;
	struct repeats repeats;
	int64_t judged; /* the time of that judgement */
	bool saw_all;
};

static inline struct repair_step *last_step(const struct incident *one)
{
	return one->steps.count ? &one->steps.list[one->steps.count - 1] : NULL;
}

static inline bool is_held(const struct incident *one)
{
	return one->held_for != NO_CAUSE;
}

enum incident_state state_of(const struct incident *one);
size_t count_failures(const struct incident *one);
/* The one step with which the fault has ended, as far as is known now; or NULL. */
const struct repair_step *cure_of(const struct incident *one);
/* What was worked on in that step, if that was one part. */
enum part part_at_fault(const struct incident *one);
/* That step, if the part that left in it was surely bad. */
const struct repair_step *bad_part_of(const struct incident *one);
/* Whether a later judgement may need it. Any other is only in the database. */
bool is_remembered(const struct incident *one, int64_t now, int64_t keep_ms);

/* The same incident in another list, as its id and its opening tell; or NULL. */
struct incident *find_incident(const struct incidents *all,
			       const struct incident *one);

/* Those of one place. They stay in the list. */
struct repeats repeats_at(const struct repeats *all, struct place place);
int by_place_and_time(const void *a, const void *b);

void move_incident(struct incident *one, struct move move);
/* Makes an incident as it was before that. */
void undo_last_step(struct incident *one);
/* With a name of its own, for a description. */
struct end end_copy(struct end end);
void description_free(struct description *description);
void incident_free(struct incident *one);
void incidents_free(struct incidents *all);
/* A copy, as it was at a time. What is known to have ended later is open in it. */
struct memory memory_as_of(const struct memory *memory, int64_t time);
/* A database may be behind a daemon, so this adds only the incidents that the memory lacks. */
void memory_add_stored(struct memory *memory, const struct incidents *stored);
void memory_free(struct memory *memory);

/* A port as a step has it among what left and came, and the reverse or NULL. */
char *port_name(uint64_t guid, unsigned int num);
struct port *port_named(const struct fabric *fabric, const char *name);

#endif
