/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the rules judge: the fabric at one time, and for each link its explained
 * outages and the errors outside them. No rule changes any of it.
 */
#ifndef IBWATCH_EVIDENCE_H
#define IBWATCH_EVIDENCE_H

#include "explain.h"
#include "lost.h"
#include "tools/model/digest.h"
#include "tools/model/marks.h"
#include "tools/names/hosts.h"
#include "tools/survey/survey.h"
#include "tools/model/incident.h"

/* What marks and new serials say of one link, or for port 0 of its switch. */
struct marks_of_link {
	const struct timeline *timeline;
	/* The latest repair or dismissal, before which nothing counts; or NULL. */
	const struct mark *latest;
	/* When that was made by today's clock, or when the work followed it. */
	struct stamp marked;
	bool was_unplugged; /* shortly before or after that mark */
	bool awaits_work; /* nobody has touched the link yet, and someone may be on the way */
	int64_t swapped; /* when a new serial last came, or 0 */
	struct {
		struct maintenance {
			const struct mark *mark;
			int64_t end; /* a repair ends it early */
		} * list;
		size_t count;
	} maintenance;
};

/* Arrays of two are in the order of `ends`, those in its outages too. */
struct link {
	const struct port *ends[2]; /* the leading one; the other, or NULL */
	const struct facts *facts;
	struct marks_of_link *marks;
	struct outages outages;
	/* Of the window, less the noise of outages and what marks have set aside. */
	struct rises errors[2];
	struct signals rates;
	const struct mark *set_aside_by; /* if a mark has hidden any evidence */
	int64_t last_set_aside; /* when maintenance last did that to errors */
	uint64_t excused; /* the symbol and receive errors that `errors` leaves out */
	bool is_flipped; /* its place has the ends the other way round */
	bool owns_errors;
};

struct evidence {
	struct scope scope;
	int64_t now; /* the time that is judged */
	const double *limit; /* of [diagnose] */
	const struct snapshot *snapshot;
	const struct marks *marks;
	const struct digest *digest;
	const struct incidents *incidents; /* which this judgement moves on */
	struct repeats repeats; /* of the month up to now */
	const struct survey *survey;
	struct node **hosts; /* the survey's; see group_hosts() */
	const struct port *const *ends; /* see ports_of_ends() */
	bool sees_only_itself; /* the collector's own node is all that is in sight */
	struct lost_parts lost;
	struct link *links; /* a port that has no cable is one too */
	uint32_t n_links, *link_of_port;
	size_t n_ports;
	size_t *first_port; /* of each node */
	struct hash_table outages;
};

#define for_each_link(l, evidence)                     \
	for (const struct link *l = (evidence)->links; \
	     l < (evidence)->links + (evidence)->n_links; l++)

/* The fabric and its survey must be as of that time. */
void evidence_init(struct evidence *evidence, const struct scope *scope,
		   const struct snapshot *snapshot, const struct survey *survey,
		   const struct port *const *ends, const struct marks *marks,
		   const struct digest *digest);
void evidence_free(struct evidence *evidence);

/* Sets `repeats`, from the timeline as far as that reaches, and before that from memory. */
void recall_repeats(struct evidence *evidence, const struct memory *memory);

/* For arrays with an element for each port. */
size_t port_index(const struct evidence *evidence, const struct port *port);
const struct link *link_at(const struct evidence *evidence,
			   const struct port *port);
const struct rises *errors_at(const struct evidence *evidence,
			      const struct port *port);
bool link_has_host(const struct link *link);

/* The spans of IS_UNREAD or IS_FULL at one end. */
static inline const struct spans *
spans_at_end(const struct link *link, enum condition condition, int end)
{
	return &link->facts->spans[(int)condition + (end ^ link->is_flipped)];
}

/* Whether that end's counters were being read, at the time that is judged. */
bool is_read(const struct evidence *evidence, const struct link *link, int end);

/* The time that a link's errors come from. */
int64_t exposure_of(const struct evidence *evidence, const struct link *link);
/* For how much of a stretch of time it was up and read, and its counters could count. */
int64_t time_watched(const struct evidence *evidence, const struct link *link,
		     int64_t from, int64_t to);
/* When its cable was first in sight, or 0. */
int64_t first_seen(const struct evidence *e, const struct link *link);
/* The same, as far as the window reaches. */
int64_t watched_since(const struct evidence *e, const struct link *link);

/* Whether a switch's port is up, and what is behind it has never answered. */
bool has_unknown_peer(const struct evidence *evidence, const struct port *port);

/* Some amounts, summed. */
struct tally {
	uint64_t sum;
	int64_t first, last;
	unsigned int flags;
};

struct tally tally_of(const struct rises *rises, counter_set set);

static inline bool switch_is_dead(const struct evidence *e,
				  const struct node *node)
{
	return loss_of(&e->lost, node) == IS_DEAD;
}

#endif
